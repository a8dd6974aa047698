"""What follows from the model: supersteps, channels, data flow and roles."""
