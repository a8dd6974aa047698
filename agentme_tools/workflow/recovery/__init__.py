"""From a project to its workflows: where to start evaluating, and what the recorded builder calls amount to."""
