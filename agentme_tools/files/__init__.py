"""Finding, reading and writing files, and the cache."""
