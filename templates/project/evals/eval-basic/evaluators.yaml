# yaml-language-server: $schema=../evaluators.schema.json
evaluators:
  - name: right-action
    description: The shop takes the action that its policy prescribes.
    type: exact-diff
    severity: gate
  - name: reply-approved
    description: The workflow's own judge accepted the final reply.
    type: verdict
    config: {node: evaluate_reply, level: INFO}

# To fail the eval when a change makes it worse, even above its thresholds:
# metrics:
#   - {name: accuracy, value: $accuracy, baseline: best, tolerance: 0.05, gate: true}
