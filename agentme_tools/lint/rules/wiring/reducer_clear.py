from collections.abc import Iterator

from agentme_tools.conventions import name_words
from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, declaration
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.effects import Write
from agentme_tools.workflow.model.workflow import Workflow

_CLEARING = frozenset(
    {"clear", "clears", "reset", "resets", "wipe", "flush", "purge", "forget", "empty", "erase", "discard"}
)


@subject_rule(
    WITH_NODES,
    severity="warning",
    summary="A node returns `[]` to clear a key that has a reducer.",
    explanation="""
        The reducer adds the empty list to what is there, so nothing is cleared. Returning `[]` is also the ordinary
        way to add nothing, so the rule fires only where the node's name, or a comment at that line, speaks of
        clearing or resetting.
    """,
    bad="""
        def clear_log_step(state):
            return {"log": []}

        builder = StateGraph(order_state)
        builder.add_node(clear_log_step)
        builder.add_edge(START, "clear_log_step")
        assert builder.compile().invoke({"log": ["old"]})["log"] == []
    """,
    good="""
        def clear_log_step(state):
            return {"log": Overwrite([])}

        builder = StateGraph(order_state)
        builder.add_node(clear_log_step)
        builder.add_edge(START, "clear_log_step")
        assert builder.compile().invoke({"log": ["old"]})["log"] == []
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    for node in workflow.nodes:
        writes = node.behaviour.writes
        is_named_so = not _CLEARING.isdisjoint(name_words(f"{node.name} {node.behaviour.name or ''}"))
        for write in writes:
            if not (is_named_so or _comment_says_so(write.place)) or not _is_empty(write):
                continue
            field = channels.field(write.key)
            is_meant = _comment_says_so(write.place) or all(_is_empty(each) for each in writes if each.key == write.key)
            if field and field.reducer in ("add", "add_messages") and is_meant:
                yield Finding(
                    write.place,
                    f"`{node.name}` returns `[]` for `{write.key}`, but its reducer adds that to the old list. "
                    f"Nothing is cleared.",
                    "Return `Overwrite([])`, from `langgraph.types`.",
                    declaration(field, "it has a reducer"),
                )


def _is_empty(write: Write) -> bool:
    return write.value.kind == "list" and not write.value.elements


def _comment_says_so(place: Place) -> bool:
    above = place.file.line_text(max(0, place.start - place.column)).strip()
    comments = f"{place.line_text.partition('#')[2]} {above if above.startswith('#') else ''}"
    words = name_words(comments)
    return not _CLEARING.isdisjoint(set(words) - {"empty"}) and {"not", "no", "t"}.isdisjoint(words)
