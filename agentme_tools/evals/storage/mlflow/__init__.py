"""Logging a run in MLflow, and reading it back."""
