"""The plain records of an eval: rows, cases, observations and results. They do no I/O."""
