"""The linter. `engine.lint` runs it."""
