from collections.abc import Iterator

from agentme_tools.errors import did_you_mean
from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, a_kind, behaviours, called_at, plain_kind
from agentme_tools.workflow.model.effects import spread_out
from agentme_tools.workflow.model.known import CONFIG_KEYS, OPTION_CHOICES
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Invocation

_LIMITS = ("recursion_limit", "max_concurrency")


@subject_rule(
    INVOCATIONS,
    severity="error",
    summary="An option of a graph's call stands where LangGraph doesn't look for it, or has an unknown value.",
    explanation="""
        `recursion_limit` and `max_concurrency` belong at the top of the config: inside `configurable` they are taken
        for keys of your own. A config's keys, passed as keywords of `invoke`, are ignored too, and so is a misspelt
        `stream_mode`, for which the stream is empty. The config itself must be a dict.

        The rule is silent where a node may read the key from `configurable` itself.
    """,
    bad="""
        graph = StateGraph(order_state).add_sequence([load_step, ship_step]).add_edge(START, "load_step").compile()
        assert list(graph.stream({}, stream_mode="update"))
    """,
    good="""
        graph = StateGraph(order_state).add_sequence([load_step, ship_step]).add_edge(START, "load_step").compile()
        assert list(graph.stream({}, stream_mode="updates"))
    """,
    preamble=PREAMBLE,
)
def check(invocation: Invocation, context: Context) -> Iterator[Finding]:
    call = invocation.use
    if (config := invocation.config) and (kind := plain_kind(config)) in ("text", "number"):
        yield Finding(
            call.place,
            f"The config is {a_kind(kind)}, not a dict, so `{call.name}` raises AttributeError.",
            'Pass a dict, such as `{"configurable": {"thread_id": ...}}`.',
        )
    if call.name not in INVOKING_METHODS:
        return
    for name in (name for name in call.keywords if name in (*CONFIG_KEYS, "configurable", "thread_id")):
        yield Finding(
            call.keyword_place(name),
            f"`{call.name}` has no option `{name}`, and ignores it silently.",
            f'Pass it in the config: `config={{"{name}": ...}}`.',
        )
    for name, choices in OPTION_CHOICES.items():
        for value, _ in spread_out(call.keywords[name]) if name in call.keywords else ():
            if value.text is not None and value.text not in choices:
                yield Finding(
                    call.argument_place(None, name),
                    f"`{value.text}` is no `{name}` that LangGraph knows, and it raises no error for that.",
                    did_you_mean(value.text, choices).strip() or f"Use one of {', '.join(choices)}.",
                )
    yield from _misplaced_limits(invocation)


def _misplaced_limits(invocation: Invocation) -> Iterator[Finding]:
    configs = [option for config in invocation.configs for option in config.options]
    for key, _ in (entry for config in configs if (own := config.get("configurable")) for entry in own.entries):
        if key.text not in _LIMITS or any(config.get(str(key.text)) or not config.complete for config in configs):
            continue
        if not any(behaviour.may_read(str(key.text)) for _, behaviour in behaviours(invocation.outline)):
            yield Finding(
                key.place,
                f"Inside `configurable`, `{key.text}` is just a key of your own, so the limit isn't applied.",
                "Move it to the top of the config, beside `configurable`.",
                called_at(invocation, key.place),
            )
