"""Whether a name says anything, and the name that the standard would give a node, a state or a workflow."""

import re

from agentme_tools.conventions import JUDGE_PREFIX, ROLE_SUFFIXES, SNAKE_CASE, Role, name_words, pascal_case, role_of

_FILLER = frozenset(
    """bar baz default do dummy exec execute first fn foo func function generic handle handler main misc my new one
    process processor run runner second stuff temp the thing third three tmp two""".split()
)
_NODE_FILLER = _FILLER | {"node", "call", "invoke", "task", "work", "evaluate", *ROLE_SUFFIXES}
_MAKERS = frozenset("build compile construct create define get init initialize make setup".split())
_GRAPH_WORDS = frozenset("app builder compiled flow graph langgraph state subgraph wf workflow".split())
_WORKFLOW_FILLER = _FILLER | _MAKERS | _GRAPH_WORDS | {"agent", "test"}
_MACHINERY = frozenset(
    "base controller engine factory helper impl lang manager orchestrator service system util utils wrapper".split()
)
"""They pass in a name that has been chosen, but a name that is made of them alone is no good advice."""
_AGENT_FILLER = _FILLER | {"agent", "deep", "ai", "llm", "custom"}
_JUDGING_WORDS = frozenset(
    "assess check critique eval evaluate evaluator grade grader judge review score validate verify".split()
)
_PLACEHOLDER = re.compile(r"[a-z]|[abcfnvxyz]?\d+")
"""`a`, `n1` and `v2`, but not `s3`."""
_INNER_CAPITAL = re.compile(r"(?<![A-Za-z])[A-Z]{2}(?=[a-z])|(?<=\d)[A-Z](?![a-z])")
"""Capitals that start no word, as in `MLflow` and `H2O`."""
_WORKFLOW_ENDING = re.compile(r"(?:_workflow|Workflow|_WORKFLOW)$")


def _says_something(words: list[str], filler: frozenset[str]) -> bool:
    return any(re.sub(r"\d", "", word) not in filler and not _PLACEHOLDER.fullmatch(word) for word in words)


def is_descriptive_node_name(name: str) -> bool:
    return _says_something(name_words(name), _NODE_FILLER)


def is_descriptive_workflow_name(name: str) -> bool:
    return _says_something(name_words(name), _WORKFLOW_FILLER)


def is_workflow_name(name: str) -> bool:
    return bool(_WORKFLOW_ENDING.search(name)) and is_descriptive_workflow_name(name)


def is_descriptive_agent_name(name: str) -> bool:
    return _says_something(name_words(name), _AGENT_FILLER)


def is_standard_node_name(name: str) -> bool:
    return bool(SNAKE_CASE.fullmatch(name) and role_of(name))


def name_pattern(role: Role, subject: str = "<subject>") -> str:
    return JUDGE_PREFIX + subject if role == "judge" else subject + ROLE_SUFFIXES[role]


def node_name(old: str, role: Role) -> str | None:
    """The subject of `old` with a role: `DraftNode` gives `draft_llm`. None if it has no usable subject."""
    words = [word for word in name_words(_INNER_CAPITAL.sub(lambda found: found[0].lower(), old)) if word != "node"]
    while words and words[0].isdigit():
        del words[0]
    if role == "tool":
        words = [word for word in words if word != "tools"] or words
    while words and words[-1] in ROLE_SUFFIXES:
        del words[-1]
    if role == "judge":
        words = [word for word in words if word not in _JUDGING_WORDS] or words
    elif words[1:] and words[0] in (role, "evaluate"):
        words[:1] = ["assess"] if words[0] == "evaluate" else []
    name = name_pattern(role, "_".join(words))
    return name if SNAKE_CASE.fullmatch(name) and role_of(name) == role and is_descriptive_node_name(name) else None


def workflow_subject(*names: str) -> str | None:
    """The purpose in the first of these names that has one: `build_order_graph` gives `order`."""
    for name in names:
        words = [word for word in name_words(name) if word not in _GRAPH_WORDS]
        words = words[1:] if words and words[0] in _MAKERS else words
        words = words[:-1] if words and words[-1] in _MACHINERY else words
        if _says_something(words, _WORKFLOW_FILLER | _MACHINERY) and SNAKE_CASE.fullmatch(subject := "_".join(words)):
            return subject
    return None


def state_name(subject: str, *, pascal: bool) -> str:
    name = f"{subject}_state" if subject.endswith("_agent") else f"{subject}_workflow_state"
    return pascal_case(name) if pascal else name
