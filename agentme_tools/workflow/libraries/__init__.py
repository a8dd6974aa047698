"""What LangGraph, LangChain and deepagents do: one module a library."""
