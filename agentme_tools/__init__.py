"""Tools for teams that ship LangGraph workflows."""

__version__ = "0.1.0"
