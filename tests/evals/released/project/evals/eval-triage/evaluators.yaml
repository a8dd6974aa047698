# yaml-language-server: $schema=../evaluators.schema.json
evaluators:
  - name: matches-expected
    description: The output is what the row expects.
    type: exact-diff
    severity: gate

  # For free text, use a model's judgement instead. It needs `judge_model=` in the script.
  # - name: same-meaning
  #   type: llm-judge
  #   config:
  #     promptExtension: The output says what the expected answer says, and adds nothing false.

# To fail the eval when a change makes it worse, even above its thresholds:
# metrics:
#   - {name: accuracy, value: $accuracy, baseline: best, tolerance: 0.05, gate: true}
