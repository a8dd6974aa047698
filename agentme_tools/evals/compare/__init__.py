"""Two runs of an eval, side by side."""
