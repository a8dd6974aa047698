"""How a file's text shows that it may make an agent, a tool or a middleware."""

from agentme_tools.workflow.libraries.agent_objects import AGENT_FACTORIES, DESCRIBED
from agentme_tools.workflow.libraries.langchain_agents import HOOKS

AGENT_NAMES = tuple(api.name for api in AGENT_FACTORIES)
_API_NAMES = tuple(dict.fromkeys(api.name.partition(".")[0] for api in DESCRIBED))
_HOOK_NAMES = (*HOOKS, *(f"a{hook}" for hook in HOOKS))
NAMES = (*_API_NAMES, *_HOOK_NAMES, "AgentMiddleware", "BaseTool", "_run", "_arun")
"""Such a file has one of these names."""

MIDDLEWARE_CLASS = rf"\bdef (?:{'|'.join(_HOOK_NAMES)})\(|\bAgentMiddleware\b[^\n]*:\s*$|\(AgentMiddleware\b"
TOOL_CLASS = r"\bclass \w+\([\w., ]*Tool\b"
_CALLED = "|".join(name for name in _API_NAMES if name not in ("tool", "Tool"))
PATTERN = (
    rf"(?<!def )\b(?:{_CALLED})(?:\(|\.from_function| as )|(?<![\w.])(?<!def )[Tt]ool(?:\(|\.from_function| as )"
    rf"|@(?:\w+\.)*(?:{_CALLED}|(?<![a-z]\.)tool|tools\.tool)\b|{MIDDLEWARE_CLASS}|{TOOL_CLASS}|= \w+Middleware\("
)
"""And it matches this, as does the body of each function that makes one."""
