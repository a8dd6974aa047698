import re
from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, dotted, one_of, releases
from agentme_tools.lint.rules.wiring._shared import plain_kind
from agentme_tools.lint.subjects import SETUPS
from agentme_tools.workflow.model import known
from agentme_tools.workflow.model.agents import AGENT_NODES
from agentme_tools.workflow.model.effects import spread_out
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.setups import Given, Setup

_SIZE = f'a pair such as `("tokens", 4000)`, which starts with {one_of(known.SIZE_KINDS)}'


@subject_rule(
    SETUPS,
    severity="error",
    summary="An option of an agent, a middleware or a tool has a value that the library refuses or ignores.",
    explanation="""
        Many options take one of a few words, or one kind of object, and look like an option of an earlier release
        that took another: a template as `create_agent`'s `system_prompt`, a function as a deep agent's `backend`,
        `"accept"` among the `allowed_decisions`.

        A `backend` function is reported unless the lock file or the requirements allow a release before 0.7.
    """,
    bad="""
        limit = ModelCallLimitMiddleware(run_limit=5, exit_behavior="stop")
        agent = create_agent(model, middleware=[limit])
    """,
    good="""
        limit = ModelCallLimitMiddleware(run_limit=5, exit_behavior="end")
        agent = create_agent(model, middleware=[limit])
    """,
    preamble=PREAMBLE,
)
def check(setup: Setup, context: Context) -> Iterator[Finding]:
    for name, option in setup.options.items():
        if name in setup.api.choices:
            yield from _outside_of(setup.api.choices[name], name, option)
        is_checked = name in _CHECKS and name in setup.api.keywords and _is_worth_reading(name, option, context)
        for value in option.alternatives() if is_checked else ():
            yield from _CHECKS[name](setup, value, context)
    limits = [setup.options.get(name) for name in ("thread_limit", "run_limit")]
    if "run_limit" in setup.api.keywords and setup.complete and all(not limit or limit.is_none for limit in limits):
        yield Finding(
            setup.place, f"`{setup.api.name}` raises ValueError without a limit.", "Pass `run_limit` or `thread_limit`."
        )


def _is_worth_reading(name: str, option: Given, context: Context) -> bool:
    """Working out a prompt or a backend can take many files."""
    if name == "backend":
        return releases(context, "deepagents", option.place).all_from(known.BACKEND_INSTANCES_SINCE)
    return name != "system_prompt" or not option.shape.is_pending_call


def _outside_of(choices: tuple[str, ...], name: str, option: Given) -> Iterator[Finding]:
    for shape, _ in spread_out(option.shape):
        if shape.text is not None and shape.text not in choices:
            yield Finding(option.part(shape).place, f"`{name}` can't be `{shape.text}`.", f"Write {one_of(choices)}.")


def _system_prompt(setup: Setup, value: Given, context: Context) -> Iterator[Finding]:
    is_template = re.search(r"PromptTemplate(\.(from_\w+|partial)|\(\))*\(\)$", value.shape.name or "")
    if value.shape.kind == "function" or is_template:
        yield Finding(
            value.place,
            f"`system_prompt` must be text or a `SystemMessage`, not a {'template' if is_template else 'function'}.",
            "Format it first, or work it out for each call in a `@dynamic_prompt` middleware.",
        )


def _response_format(setup: Setup, value: Given, context: Context) -> Iterator[Finding]:
    if value.shape.kind == "tuple" and setup.api.name in ("create_agent", "create_deep_agent"):
        yield Finding(
            value.place,
            f"`{setup.api.name}` raises ValueError for a pair of a prompt and a schema.",
            "Pass the schema alone, and put the instruction in `system_prompt`.",
        )


def _backend(setup: Setup, value: Given, context: Context) -> Iterator[Finding]:
    is_class = value.shape.kind == "class" or re.fullmatch(r"deepagents\.[\w.]*Backend", value.shape.name or "")
    if value.shape.kind == "function" or is_class:
        yield Finding(
            value.place,
            f"Since deepagents {dotted(known.BACKEND_INSTANCES_SINCE)}, `backend` must be an instance: "
            f"a {'class' if is_class else 'function'} raises TypeError.",
            "Make the backend here, as in `backend=StateBackend()`.",
            severity=None if releases(context, "deepagents", value.place).is_declared else "warning",
        )


def _state_schema(setup: Setup, value: Given, context: Context) -> Iterator[Finding]:
    schema = schema_of(value.shape)
    if (
        not (schema and schema.complete and setup.api.name in AGENT_NODES and setup.complete)
        or "middleware" in setup.options
    ):
        return
    needed = ["messages"]
    if setup.api.name == "create_react_agent":
        needed += [] if "is_last_step" in schema.fields else ["remaining_steps"]
        form = setup.options.get("response_format")
        needed += ["structured_response"] if form and form.shape.kind in ("class", "tuple", "dict") else []
    for key in [key for key in needed if key not in schema.fields][:1]:
        yield Finding(
            value.place,
            f"`{setup.api.name}` needs the key `{key}` in its state, and `{schema.name}` lacks it.",
            "Declare the key." if key == "structured_response" else "Let the class extend `AgentState`.",
        )


def _breakpoints(setup: Setup, value: Given, context: Context) -> Iterator[Finding]:
    nodes = AGENT_NODES.get(setup.api.name, ())
    for entry in value.entries()[0]:
        if (name := entry.shape.text) and nodes and name not in (*nodes, "*") and "." not in name:
            yield Finding(
                entry.place,
                f"The agent has no node `{name}` to pause at, so `{setup.api.name}` raises ValueError.",
                f"Name {one_of(nodes[:2])}. To approve one tool, use `HumanInTheLoopMiddleware`.",
            )


def _approvals(setup: Setup, value: Given, context: Context) -> Iterator[Finding]:
    if value.shape.kind in ("list", "tuple", "set") and value.shape.elements:
        yield Finding(value.place, "`interrupt_on` must be a dict.", 'Write `{"tool_name": True}`.')
    for key, config in value.shape.entries:
        if decisions := config.get("allowed_decisions"):
            yield from _outside_of(known.DECISIONS, "allowed_decisions", value.part(decisions))
        elif config.kind in ("dict", "list") and config.complete and key.text:
            yield Finding(
                value.part(config).place,
                f"The approval of `{key.text}` has no `allowed_decisions`, so it is refused or ignored.",
                'Write `True`, or `{"allowed_decisions": ["approve", "reject"]}`.',
            )


def _pii_type(setup: Setup, value: Given, context: Context) -> Iterator[Finding]:
    kind = value.shape.text
    if kind and kind not in known.PII_TYPES and setup.complete and "detector" not in setup.options:
        yield Finding(
            value.place,
            f"`PIIMiddleware` can't detect `{kind}` by itself, and raises ValueError.",
            f"Pass a `detector`, or name {one_of(known.PII_TYPES)}.",
        )


def _size(setup: Setup, value: Given, context: Context) -> Iterator[Finding]:
    kind = value.shape.elements[0].shape.text if value.shape.kind == "tuple" and value.shape.elements else None
    if plain_kind(value.shape) == "number" or (kind and kind not in known.SIZE_KINDS):
        yield Finding(value.place, f"`{setup.api.name}` can't tell what this size counts.", f"Write {_SIZE}.")


def _paths(setup: Setup, value: Given, context: Context) -> Iterator[Finding]:
    if plain_kind(value.shape) == "text":
        yield Finding(value.place, "This must be a list of paths: each letter is taken for one.", "Put it in a list.")


_CHECKS = {
    "system_prompt": _system_prompt,
    "response_format": _response_format,
    "backend": _backend,
    "state_schema": _state_schema,
    "interrupt_on": _approvals,
    "pii_type": _pii_type,
    **dict.fromkeys(("interrupt_before", "interrupt_after"), _breakpoints),
    **dict.fromkeys(("trigger", "keep"), _size),
    **dict.fromkeys(("skills", "memory", "sources"), _paths),
}
