evaluators:
  - name: says-expected
    description: Each reply holds the phrase that its turn expects.
    type: contains
  - name: right-tools
    description: The agent calls the expected tools in order, and no others.
    type: tool-calls
    severity: gate
  - name: finishes
    description: The conversation ends in an answer, not at a pause or a limit.
    type: completion
