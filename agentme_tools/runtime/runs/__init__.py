"""MLflow runs: which one a verdict belongs to, and writing to its store without holding up the workflow."""
