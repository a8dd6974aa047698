"""What is known about the checked code, as rules see it."""
