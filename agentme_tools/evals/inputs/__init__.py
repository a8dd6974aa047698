"""What the user wrote: the script's settings, the dataset and `evaluators.yaml`."""
