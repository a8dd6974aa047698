"""LangChain's `create_agent` and its middleware, and LangGraph's earlier `create_react_agent`."""

from agentme_tools.workflow.libraries.api import Api

NODE_HOOKS = ("before_agent", "before_model", "after_model", "after_agent")
"""Each becomes a node. With an `a` before it, a hook is the async one."""
WRAP_HOOKS = ("wrap_model_call", "wrap_tool_call")
HOOKS = (*NODE_HOOKS, *WRAP_HOOKS)
DYNAMIC_PROMPT = "dynamic_prompt"
JUMP_TARGETS = ("end", "model", "tools")
DECISIONS = ("approve", "edit", "reject", "respond")
PII_TYPES = ("email", "credit_card", "ip", "mac_address", "url")
SIZE_KINDS = ("fraction", "tokens", "messages")

AGENT_STATE = "messages jump_to structured_response"
REACT_STATE = "messages remaining_steps is_last_step"
STATES = {
    "langgraph.MessagesState": "messages",
    "langgraph.AgentState": REACT_STATE,
    "langchain.AgentState": AGENT_STATE,
    "langchain.PlanningState": f"{AGENT_STATE} todos",
}
"""The keys of the state classes that a project can extend."""

_OLD_PROMPTS = ("state_modifier", "messages_modifier")
_BIND_THE_LIMIT = "Call `.with_config(recursion_limit=...)` on the agent."

CREATE_AGENT = Api(
    "langchain.agents.create_agent",
    "langchain",
    "model tools * system_prompt middleware response_format state_schema context_schema checkpointer store "
    "interrupt_before interrupt_after debug name cache transformers",
    required=1,
    instead={
        "pre_model_hook": "Pass a `@before_model` function in `middleware`.",
        "post_model_hook": "Pass an `@after_model` function in `middleware`.",
        "interrupt_on": "Pass `HumanInTheLoopMiddleware(interrupt_on=...)` in `middleware`.",
        "max_iterations": "Pass `ModelCallLimitMiddleware(run_limit=...)` in `middleware`.",
        "recursion_limit": _BIND_THE_LIMIT,
    },
    renamed={
        **dict.fromkeys(("prompt", "instructions", "system_message", *_OLD_PROMPTS), "system_prompt"),
        "llm": "model",
        "config_schema": "context_schema",
        "memory": "checkpointer",
        "verbose": "debug",
    },
)
CREATE_REACT_AGENT = Api(
    "langgraph.prebuilt.create_react_agent",
    "langgraph",
    "model tools * prompt response_format pre_model_hook post_model_hook state_schema context_schema checkpointer "
    "store interrupt_before interrupt_after debug version name config_schema",
    required=2,
    removed={"state_modifier": (0, 5), "messages_modifier": (0, 5)},
    added={"context_schema": (0, 6)},
    instead={"middleware": "Use LangChain's `create_agent`.", "recursion_limit": _BIND_THE_LIMIT},
    renamed={
        **dict.fromkeys(("system_prompt", "instructions", "system_message", *_OLD_PROMPTS), "prompt"),
        "llm": "model",
        "memory": "checkpointer",
        "verbose": "debug",
    },
    choices={"version": ("v1", "v2")},
)

_IN = "langchain.agents.middleware."
_JUMPS = {"can_jump_to": JUMP_TARGETS}
_BACKOFF = "retry_on on_failure backoff_factor initial_delay max_delay jitter"

HOOK_CONFIG = Api(f"{_IN}hook_config", "langchain", "* can_jump_to", choices=_JUMPS)
HOOK_DECORATORS = (
    *(
        Api(_IN + name, "langchain", "func * state_schema tools can_jump_to name", choices=_JUMPS)
        for name in NODE_HOOKS
    ),
    *(Api(_IN + name, "langchain", "func * state_schema tools name") for name in WRAP_HOOKS),
    Api(_IN + DYNAMIC_PROMPT, "langchain", "func"),
)
HUMAN_IN_THE_LOOP = Api(
    f"{_IN}HumanInTheLoopMiddleware",
    "langchain",
    "interrupt_on * description_prefix edit_notice interrupt_mode",
    required=1,
    renamed={"tool_configs": "interrupt_on"},
    choices={"interrupt_mode": ("batched", "per_call")},
    state="hitl_edited_tool_calls",
    names_tools="interrupt_on",
)
MIDDLEWARE = (
    HUMAN_IN_THE_LOOP,
    Api(
        f"{_IN}ContextEditingMiddleware",
        "langchain",
        "* edits token_count_method token_counter",
        choices={"token_count_method": ("approximate", "model")},
    ),
    Api(
        f"{_IN}FilesystemFileSearchMiddleware",
        "langchain",
        "* root_path use_ripgrep max_file_size_mb",
        tools="glob_search grep_search",
    ),
    Api(f"{_IN}LLMToolEmulator", "langchain", "* tools model", names_tools="tools"),
    Api(
        f"{_IN}LLMToolSelectorMiddleware",
        "langchain",
        "* model system_prompt max_tools always_include max_retries on_parsing_failure",
        names_tools="always_include",
    ),
    Api(
        f"{_IN}ModelCallLimitMiddleware",
        "langchain",
        "* thread_limit run_limit exit_behavior",
        choices={"exit_behavior": ("end", "error")},
        state="thread_model_call_count run_model_call_count",
    ),
    Api(f"{_IN}ModelFallbackMiddleware", "langchain", "first_model *rest fallback_on", required=1),
    Api(f"{_IN}ModelRetryMiddleware", "langchain", f"* max_retries {_BACKOFF}"),
    Api(
        f"{_IN}PIIMiddleware",
        "langchain",
        "pii_type * strategy detector apply_to_input apply_to_output apply_to_tool_results",
        required=1,
        choices={"strategy": ("block", "redact", "mask", "hash")},
        state="pii_input_fingerprints",
        named_by="pii_type",
    ),
    Api(
        f"{_IN}ShellToolMiddleware",
        "langchain",
        "workspace_root * startup_commands shutdown_commands execution_policy redaction_rules tool_description "
        "tool_name shell_command env",
        state="shell_session_resources",
        tools="shell",
    ),
    Api(
        f"{_IN}SummarizationMiddleware",
        "langchain",
        "model * trigger keep token_counter summary_prompt trim_tokens_to_summarize summarizer "
        "max_tokens_before_summary messages_to_keep **",
        required=1,
        removed={"summary_prefix": (1, 1)},
        added={"trigger": (1, 1), "keep": (1, 1)},
        instead={"max_tokens": 'Write `trigger=("tokens", ...)`.'},
    ),
    Api(
        f"{_IN}TodoListMiddleware", "langchain", "* system_prompt tool_description", state="todos", tools="write_todos"
    ),
    Api(
        f"{_IN}ToolCallLimitMiddleware",
        "langchain",
        "* tool_name thread_limit run_limit exit_behavior",
        choices={"exit_behavior": ("continue", "error", "end")},
        state="thread_tool_call_count run_tool_call_count",
        names_tools="tool_name",
        named_by="tool_name",
    ),
    Api(f"{_IN}ToolErrorMiddleware", "langchain", "on_error * aon_error tools", names_tools="tools"),
    Api(f"{_IN}ToolRetryMiddleware", "langchain", f"* max_retries tools {_BACKOFF}", names_tools="tools"),
    Api(
        "langchain_anthropic.middleware.AnthropicPromptCachingMiddleware",
        "langchain-anthropic",
        "type ttl min_messages_to_cache unsupported_model_behavior",
        choices={"ttl": ("5m", "1h"), "unsupported_model_behavior": ("ignore", "warn", "raise")},
    ),
)
OTHERS = (
    Api(
        "langchain.agents.structured_output.ToolStrategy",
        "langchain",
        "schema * tool_message_content handle_errors",
        required=1,
    ),
    Api("langchain.agents.structured_output.ProviderStrategy", "langchain", "schema * strict", required=1),
)

_RUN = "context store stream_writer execution_info server_info"
ATTRIBUTES = {
    "Runtime": f"{_RUN} previous control drain_reason drain_requested heartbeat merge override patch_execution_info",
    "ToolRuntime": f"{_RUN} state config tool_call_id tools emit_output_delta",
    "ModelRequest": "model messages system_message system_prompt tool_choice tools response_format state runtime "
    "model_settings override",
    "ToolCallRequest": "tool_call tool state runtime override",
    "ModelResponse": "result structured_response",
}
"""What each object has that LangChain hands to a hook or a tool."""
