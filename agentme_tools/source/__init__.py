"""Finding and reading Python files, and turning them into plain facts."""
