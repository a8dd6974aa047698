"""What a verdict is, how it is found in a node's update, and the metrics that it stands for."""
