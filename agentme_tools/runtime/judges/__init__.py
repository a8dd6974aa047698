"""Writing judges: the decorator, and asking a model."""
