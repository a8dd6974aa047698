"""The pytest plugin that measures graph edge coverage."""
