"""How a file's text shows that it may make an agent, a tool or a middleware, or call something of a library's."""

from agentme_tools.source.searching import after
from agentme_tools.workflow.libraries.agent_objects import AGENT_FACTORIES, DESCRIBED
from agentme_tools.workflow.libraries.langchain_agents import HOOKS
from agentme_tools.workflow.libraries.langchain_core import BINDING_METHODS, FORMATTING_METHODS, TEMPLATE_MAKERS
from agentme_tools.workflow.libraries.langgraph import GRAPH_METHODS
from agentme_tools.workflow.libraries.running import BLOCKING_CALLS
from agentme_tools.workflow.libraries.threads import THREAD_CALLS, THREADED_METHODS

AGENT_NAMES = tuple(api.name for api in AGENT_FACTORIES)
_API_NAMES = tuple(dict.fromkeys(api.name.partition(".")[0] for api in DESCRIBED))
_HOOK_NAMES = (*HOOKS, *(f"a{hook}" for hook in HOOKS))
NAMES = (*_API_NAMES, *_HOOK_NAMES, "AgentMiddleware", "BaseTool", "_run", "_arun")
"""Such a file has one of these names."""

MIDDLEWARE_CLASS = after([f"def {hook}" for hook in _HOOK_NAMES], "(") + r"|\((?:[\w.]+, )*(?:\w+\.)*AgentMiddleware\b"
TOOL_CLASS = r"class [^\s(]+\([^()\n]*Tool\b"
_CALLED = [name for name in _API_NAMES if name not in ("tool", "Tool")]
AGENT_PARTIAL = rf"partial\(\s*(?:\w+\.)*(?:{'|'.join(AGENT_NAMES)})\b"
PATTERN = "|".join(
    [
        AGENT_PARTIAL,
        after(_CALLED, "(", unless_after=["def ", r"\w"]),
        after(["tool", "Tool"], "(", unless_after=["def ", r"[\w.]"]),
        r"\.from_function",
        after([f"{name} " for name in _API_NAMES], "as "),
        rf"@(?:\w+\.)*(?:{'|'.join(_CALLED)}|(?<![a-z]\.)tool|tools\.tool)\b",
        MIDDLEWARE_CLASS,
        TOOL_CLASS,
        r"= \w+Middleware\(",
    ]
)
"""And it matches this, as does the body of each function that makes one."""

CALLS = GRAPH_METHODS | FORMATTING_METHODS | TEMPLATE_MAKERS | {*BINDING_METHODS, *THREAD_CALLS, "with_config"}
"""A function that calls one of these is looked at for how it calls graphs, models and prompts."""
RUNS_GRAPH = rf"\.(?:{'|'.join(sorted(GRAPH_METHODS))})[(,]"
_PLAIN_CALL = after(CALLS - {"format", "with_config", *THREAD_CALLS}, "(") + rf"|\.(?:{'|'.join(THREADED_METHODS)}),"
CALL_PATTERN = rf"{_PLAIN_CALL}|\.format\(\s*(?:\w+\s*=|\*\*|\))|\.with_config\([^()]*configurable"
"""And it matches this, which leaves out what is formatted only by position."""
BLOCKS = after([*BLOCKING_CALLS, "sleep", "urlopen"], "(", unless_after=[r"[\w.]"])
"""Code that matches this may hold the event loop."""
CALL_NAMES = (*sorted(CALLS - THREAD_CALLS), "StateGraph", "entrypoint")
