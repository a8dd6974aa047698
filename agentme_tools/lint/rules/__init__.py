"""One rule a file, in `<group>/<rule_name>.py`. Files that start with `_` are helpers."""
