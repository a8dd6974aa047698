"""Saving every call and score as it finishes, for `--resume` and `--rescore`."""
