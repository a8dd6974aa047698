"""`create_deep_agent`, with its middleware, subagents and backends."""

from agentme_tools.workflow.libraries.api import Api
from agentme_tools.workflow.libraries.langchain_agents import AGENT_STATE

SYSTEM_PROMPT_SINCE = (0, 1)
"""Before it, a subagent's instructions were its `prompt`."""
OPTIONAL_PROMPT_SINCE = (0, 7)
BACKEND_INSTANCES_SINCE = (0, 7)
REPLACES_MIDDLEWARE_SINCE = (0, 7)
"""Before it, a middleware with the name of a built-in one was a duplicate."""

_IN = "deepagents.middleware."
_FILES = Api(
    f"{_IN}FilesystemMiddleware",
    "deepagents",
    "* backend system_prompt custom_tool_descriptions tool_token_limit_before_evict "
    "human_message_token_limit_before_evict max_execute_timeout grep_max_count tools offload_binary_content "
    "permissions _permissions",
    state="files _blob_payloads",
    tools="ls read_file write_file edit_file delete glob grep execute",
)
_SKILLS_STATE = "pinned_skills skills_metadata skills_load_errors _skill_tools_disclosed"
_SUMMARY_STATE = "_summarization_event _summarization_session_id"
MIDDLEWARE = (
    _FILES,
    Api(
        f"{_IN}AsyncSubAgentMiddleware",
        "deepagents",
        "* async_subagents system_prompt",
        state="async_tasks",
        tools="start_async_task check_async_task update_async_task cancel_async_task list_async_tasks",
    ),
    Api(
        f"{_IN}MemoryMiddleware",
        "deepagents",
        "* backend sources add_cache_control system_prompt",
        state="memory_contents",
    ),
    Api(f"{_IN}patch_tool_calls.PatchToolCallsMiddleware", "deepagents", ""),
    Api(
        f"{_IN}SkillsMiddleware",
        "deepagents",
        "* backend sources system_prompt tools",
        state=_SKILLS_STATE,
    ),
    Api(
        f"{_IN}SubAgentMiddleware",
        "deepagents",
        "* backend subagents system_prompt task_description private_state_keys state_schema",
        removed=dict.fromkeys(
            "default_model default_tools default_middleware default_interrupt_on general_purpose_agent".split(), (0, 5)
        ),
        tools="task",
    ),
    Api(
        f"{_IN}SummarizationMiddleware",
        "deepagents",
        "model * backend trigger keep token_counter summary_prompt trim_tokens_to_summarize truncate_args_settings "
        "summarizer **",
        required=1,
        removed={"history_path_prefix": (0, 7)},
        state=_SUMMARY_STATE,
    ),
    Api(
        f"{_IN}SummarizationToolMiddleware",
        "deepagents",
        "summarization * system_prompt",
        required=1,
        state=_SUMMARY_STATE,
        tools="compact_conversation",
    ),
)

CREATE_DEEP_AGENT = Api(
    "deepagents.create_deep_agent",
    "deepagents",
    "model tools * system_prompt middleware subagents skills memory permissions backend interrupt_on response_format "
    "state_schema context_schema checkpointer store debug name cache",
    removed={
        **dict.fromkeys("instructions tool_configs interrupt_config builtin_tools post_model_hook".split(), (0, 1)),
        "config_schema": (0, 1),
        "use_longterm_memory": (0, 2),
    },
    added={"backend": (0, 2), "skills": (0, 3), "memory": (0, 3), "permissions": (0, 5)},
    instead={
        **dict.fromkeys(("interrupt_config", "interrupt_before"), "Name the tools in `interrupt_on`."),
        "use_longterm_memory": "Pass a `backend` that routes a folder to a `StoreBackend`.",
    },
    renamed={
        **dict.fromkeys(("instructions", "prompt"), "system_prompt"),
        "tool_configs": "interrupt_on",
        "config_schema": "context_schema",
        "sub_agents": "subagents",
        "llm": "model",
    },
    # Options and releases differ in which of these they add, and any of them counts.
    state=" ".join([AGENT_STATE, "todos hitl_edited_tool_calls", *(api.state for api in MIDDLEWARE)]),
    tools=" ".join(["write_todos", *(api.tools for api in MIDDLEWARE)]),
    names_tools="interrupt_on",
)
DEEP_MIDDLEWARE = (*(api.name for api in MIDDLEWARE), "HumanInTheLoopMiddleware", "AnthropicPromptCachingMiddleware")
"""A deep agent may have these itself, and then takes the last one of the name that it is given."""
EARLY_MIDDLEWARE = (
    "TodoListMiddleware",
    "FilesystemMiddleware",
    "SubAgentMiddleware",
    "PatchToolCallsMiddleware",
    "AnthropicPromptCachingMiddleware",
)

OTHERS = (
    Api(
        "deepagents.backends.StateBackend", "deepagents", "", removed=dict.fromkeys(("runtime", "file_format"), (0, 7))
    ),
    Api(
        "deepagents.backends.StoreBackend",
        "deepagents",
        "* namespace store",
        removed=dict.fromkeys(("runtime", "file_format"), (0, 7)),
    ),
    Api("deepagents.backends.CompositeBackend", "deepagents", "default routes * artifacts_root", required=2),
)

STATES = {
    "deepagents.DeepAgentState": AGENT_STATE,
    "deepagents.FilesystemState": f"{AGENT_STATE} files",
    "deepagents.SkillsState": f"{AGENT_STATE} {_SKILLS_STATE}",
}

SUBAGENT_KEYS = {
    "SubAgent": "name description system_prompt tools model middleware interrupt_on skills permissions "
    "response_format mode",
    "CompiledSubAgent": "name description runnable mode",
    "AsyncSubAgent": "name description graph_id url headers webhook mode update_strategy notify_parent",
}
SUBAGENT_MISTAKES = {
    **dict.fromkeys(("prompt", "instructions", "system_message", "system"), "system_prompt"),
    **dict.fromkeys(("graph", "agent"), "runnable"),
    "llm": "model",
}
