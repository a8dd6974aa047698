"""Verdicts, judges and their way into MLflow. The public names are those of `agentme_tools`."""
