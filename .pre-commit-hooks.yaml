- id: agentme-lint
  name: agentme lint
  description: Check the project's LangGraph workflows for wiring bugs and against the standard.
  entry: agentme lint
  language: python
  # A change to one file, or its deletion, can break a workflow in another, so the whole project is checked.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
