"""The values of each metric over the runs of an eval, in files that are committed. Nothing here imports MLflow."""
