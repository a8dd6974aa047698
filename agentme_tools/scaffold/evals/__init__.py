"""`new-eval` and `add-rows`: finding a target, bringing in rows, and writing an eval in the layout of its version."""
