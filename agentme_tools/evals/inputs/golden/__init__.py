"""Golden datasets, which have one JSON file for each entry, and the settings of the evals that run them."""
