"""The facts about agents' libraries that rules quote."""

from agentme_tools.workflow.libraries.deepagents import (
    BACKEND_INSTANCES_SINCE,
    BUILT_IN_BEFORE_REPLACING,
    DEEP_MIDDLEWARE,
    OPTIONAL_PROMPT_SINCE,
    REPLACES_MIDDLEWARE_SINCE,
    SUBAGENT_KEYS,
    SUBAGENT_MISTAKES,
    SYSTEM_PROMPT_SINCE,
)
from agentme_tools.workflow.libraries.langchain_agents import (
    ATTRIBUTES,
    DECISIONS,
    DYNAMIC_PROMPT,
    HOOKS,
    JUMP_TARGETS,
    PII_TYPES,
    SIZE_KINDS,
)

__all__ = [
    "ATTRIBUTES",
    "BACKEND_INSTANCES_SINCE",
    "BUILT_IN_BEFORE_REPLACING",
    "DECISIONS",
    "DEEP_MIDDLEWARE",
    "DYNAMIC_PROMPT",
    "HOOKS",
    "JUMP_TARGETS",
    "OPTIONAL_PROMPT_SINCE",
    "PII_TYPES",
    "REPLACES_MIDDLEWARE_SINCE",
    "SIZE_KINDS",
    "SUBAGENT_KEYS",
    "SUBAGENT_MISTAKES",
    "SYSTEM_PROMPT_SINCE",
]
