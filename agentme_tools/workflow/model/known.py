"""The facts about the libraries that rules quote."""

from agentme_tools.workflow.libraries.deepagents import (
    BACKEND_INSTANCES_SINCE,
    DEEP_MIDDLEWARE,
    EARLY_MIDDLEWARE,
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
from agentme_tools.workflow.libraries.langchain_core import (
    BINDING_METHODS,
    CONFIG_KEYS,
    MESSAGE_ATTRIBUTES,
    MESSAGE_CLASSES,
    MESSAGE_ROLES,
    RUNNING_METHODS,
    TEMPLATE_ROLES,
)
from agentme_tools.workflow.libraries.langgraph import GRAPH_METHODS
from agentme_tools.workflow.libraries.running import BLOCKING_CALLS, OPTION_CHOICES, THREAD_KEYS

__all__ = [
    "ATTRIBUTES",
    "BACKEND_INSTANCES_SINCE",
    "BINDING_METHODS",
    "BLOCKING_CALLS",
    "CONFIG_KEYS",
    "DECISIONS",
    "DEEP_MIDDLEWARE",
    "DYNAMIC_PROMPT",
    "EARLY_MIDDLEWARE",
    "GRAPH_METHODS",
    "HOOKS",
    "JUMP_TARGETS",
    "MESSAGE_ATTRIBUTES",
    "MESSAGE_CLASSES",
    "MESSAGE_ROLES",
    "OPTIONAL_PROMPT_SINCE",
    "OPTION_CHOICES",
    "PII_TYPES",
    "REPLACES_MIDDLEWARE_SINCE",
    "RUNNING_METHODS",
    "SIZE_KINDS",
    "SUBAGENT_KEYS",
    "SUBAGENT_MISTAKES",
    "SYSTEM_PROMPT_SINCE",
    "TEMPLATE_ROLES",
    "THREAD_KEYS",
]
