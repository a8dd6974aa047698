"""LangChain's prompt templates, messages and runnables."""

FORMATTING_METHODS = frozenset(
    "format format_map format_messages format_prompt aformat aformat_messages aformat_prompt".split()
)
RUNNING_METHODS = frozenset({"invoke", "ainvoke", "stream", "astream"})
"""Each takes one input."""
BINDING_METHODS = ("bind_tools", "with_structured_output")
TEMPLATE_MAKERS = frozenset({"from_template", "from_messages", "PromptTemplate", "ChatPromptTemplate"})
CONFIGURING_METHODS = frozenset(
    "bind configurable_alternatives configurable_fields with_config with_listeners with_retry with_types".split()
)
"""Each gives a runnable with the same input and output."""

TEMPLATE_ROLES = ("human", "user", "ai", "assistant", "system", "placeholder")
MESSAGE_ROLES = ("human", "user", "ai", "assistant", "system", "developer", "tool", "function", "remove")
MESSAGE_CLASSES = ("HumanMessage", "AIMessage", "SystemMessage", "ToolMessage")
MESSAGE_ATTRIBUTES = frozenset(
    "additional_kwargs artifact content content_blocks id invalid_tool_calls name response_metadata status text "
    "tool_call_id tool_calls type usage_metadata".split()
)
CONFIG_KEYS = ("recursion_limit", "max_concurrency", "callbacks", "tags", "metadata", "run_name", "run_id")
"""Those that a `RunnableConfig` has beside `configurable`."""
