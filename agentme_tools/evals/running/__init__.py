"""Calling the target and the scorers on every case."""
