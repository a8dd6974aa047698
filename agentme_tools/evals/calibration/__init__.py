"""`agentme calibrate`: how well the judges of a saved run agree with a person."""
