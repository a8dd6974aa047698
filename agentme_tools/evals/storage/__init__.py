"""Where a run is kept: the journal while it runs, and MLflow for good."""
