"""From scores to a case's outcome, and from outcomes to the figures and result of a run."""
