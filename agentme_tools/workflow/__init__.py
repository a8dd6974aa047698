"""The model of a LangGraph workflow, and its recovery from source."""
