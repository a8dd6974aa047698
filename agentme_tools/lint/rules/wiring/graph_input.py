from collections.abc import Iterator

from agentme_tools.errors import did_you_mean, typo_of
from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, a_kind, called_at, definition_of, plain_kind
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.schema import Schema
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import UPDATING_METHODS, Invocation


@subject_rule(
    INVOCATIONS,
    severity="error",
    summary="A graph or an agent is given an input that doesn't fit its state.",
    explanation="""
        The input is a dict of the state's keys, or of those of `input_schema`. For a string or a list, LangGraph raises
        InvalidUpdateError. A key that the schema lacks is dropped without a word, also by `update_state`: an agent
        that is given `{"input": ...}` calls its model with no messages.

        A spare key is a warning, unless it looks like a slip for one that is left out or is all that is given.
    """,
    bad="""
        graph = StateGraph(order_state).add_node(ship_step).add_edge(START, "ship_step").compile()
        assert graph.invoke({"totl": 40}).get("total") == 40
    """,
    good="""
        graph = StateGraph(order_state).add_node(ship_step).add_edge(START, "ship_step").compile()
        assert graph.invoke({"total": 40}).get("total") == 40
    """,
    preamble=PREAMBLE,
)
def check(invocation: Invocation, context: Context) -> Iterator[Finding]:
    given = invocation.input
    if given is None or invocation.method.endswith("batch"):
        return
    hint = given.so_far.annotation
    is_declared_text = hint is not None and hint.raw.place.text == "str"
    if given.so_far.kind == "unknown" and not is_declared_text:
        return
    workflow, is_update = invocation.outline, invocation.method in UPDATING_METHODS
    schema = (None if is_update else workflow.schema_of("input_schema")) or workflow.schema
    if schema is None or not schema.fields:
        return
    kind = "text" if is_declared_text else plain_kind(given)
    if kind in ("text", "list", "message", "number") and not (is_update and kind == "list"):
        key = "messages" if "messages" in schema.fields else next(iter(schema.fields))
        effect = "drops it" if kind == "message" else "raises InvalidUpdateError"
        yield Finding(
            invocation.input_place,
            f"The input is {a_kind(kind)}, not a dict of the state's keys. LangGraph {effect}.",
            f'Put it under a key, such as `{{"{key}": ...}}`.',
        )
    channels = context.shared(Channels, workflow)
    for option in given.options if (channels.complete if is_update else schema.complete) else ():
        yield from _dropped_keys(invocation, option, schema, set(channels.fields if is_update else schema.fields))


def _dropped_keys(invocation: Invocation, given: Shape, schema: Schema, known: set[str]) -> Iterator[Finding]:
    keys = {key.text: key.place for key, _ in given.entries if key.text}
    is_all_dropped = given.complete and known.isdisjoint(keys)
    for key, place in keys.items():
        if key in known:
            continue
        guess = did_you_mean(key, sorted(known - keys.keys()))
        cure = f"Declare it in `{schema.name}`, or leave it out.{guess}" if schema.owner else f"Leave it out.{guess}"
        if key == "thread_id":
            cure = 'Pass it in the config: `{"configurable": {"thread_id": ...}}`.'
        elif is_all_dropped and "messages" in known:
            cure = 'Pass the conversation as `{"messages": [...]}`.'
        elif not (schema.owner or guess):
            cure = "Declare it in a state schema of your own, or pass it as `context`."
        yield Finding(
            place,
            f"The input has `{key}`, which `{schema.name}` doesn't declare. LangGraph drops it silently.",
            cure,
            [*called_at(invocation, place), *definition_of(schema)],
            None if is_all_dropped or typo_of(key, sorted(known - keys.keys())) else "warning",
        )
