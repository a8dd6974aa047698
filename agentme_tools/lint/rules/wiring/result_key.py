from collections.abc import Iterator

from agentme_tools.errors import did_you_mean
from agentme_tools.lint.call_subjects import MISREADS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, definition_of
from agentme_tools.workflow.analysis.misreads import Misread

_KEYS_SHOWN = 6


@subject_rule(
    MISREADS,
    severity="error",
    summary="A result is read by a key or a field that it can't have.",
    explanation="""
        A graph's result has the keys of its state, or only those of its `output_schema`. The same goes for
        `get_state(...).values`, and for the fields of a model's structured answer. By default `stream` gives updates,
        whose keys are the names of nodes and not those of the state.

        `.get()` and `in` raise nothing but never find the key: that is a warning. So is comparing the name of a
        streamed node with one that the graph lacks, such as `agent` for the `model` of `create_agent`.
    """,
    bad="""
        graph = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step").compile()
        print(graph.invoke({})["sum"])
    """,
    good="""
        graph = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step").compile()
        print(graph.invoke({})["total"])
    """,
    preamble=PREAMBLE,
)
def check(misread: Misread, context: Context) -> Iterator[Finding]:
    if misread.cause != "member":
        return
    given, member = misread.given, str(misread.member)
    known = [key for key in given.members if not key.startswith("__")]
    shown = ", ".join(f"`{key}`" for key in known[:_KEYS_SHOWN]) + (" and others" if known[_KEYS_SHOWN:] else "")
    cure = did_you_mean(member, known).strip() or f"It has {shown}."
    if given.kind == "text":
        yield Finding(misread.place, f"No node is called `{member}`, so this never matches.", cure, severity="warning")
        return
    if given.has_node_keys:
        cure += ' For the whole state, pass `stream_mode="values"`.'
    error = "KeyError" if given.kind == "dict" else "AttributeError"
    effect = f"That raises {error}." if misread.raises else "It is never found."
    yield Finding(
        misread.place,
        f"This is {given.noun}, which has no `{member}`. {effect}",
        cure,
        definition_of(given.schema),
        None if misread.raises else "warning",
    )
