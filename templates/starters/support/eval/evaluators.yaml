evaluators:
  - name: right-action
    description: The shop takes the action that its policy prescribes.
    type: exact-diff
    severity: gate
  - name: reply-approved
    description: The workflow's own judge accepted the final reply.
    type: verdict
    config: {node: evaluate_reply, level: INFO}
