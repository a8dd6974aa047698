passThreshold: 0.8
evaluators:
  - name: fields
    description: The reply and the total are right.
    type: exact-diff
    severity: gate
    config:
      rules:
        reply: {}
        total: &cents {numericTolerance: 1e-2}
  - name: tone
    type: llm-judge
    config:
      promptExtension: The reply is polite, and promises nothing.
      mode: discrete
      labels: {yes: 1, no: 0}
  - name: short
    type: custom-script
    config:
      function: |
        def score(expected, actual):
            return len(actual["reply"]) < 80
  - {name: path, type: trajectory}
  - {name: names-order, type: contains, config: {phrases: [order]}}
  - {name: finished, type: completion}
  - {name: few-steps, type: step-budget, config: {budget: 3}}
  - {name: reviewed, type: verdict, config: {node: evaluate_reply, level: WARNING}}
metrics:
  - {name: reply_tone, value: $judge.tone.score, baseline: rolling_mean, tolerance: 0.05, gate: true}
