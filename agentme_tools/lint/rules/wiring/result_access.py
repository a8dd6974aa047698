from collections.abc import Iterator

from agentme_tools.lint.call_subjects import MISREADS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.misreads import Misread


@subject_rule(
    MISREADS,
    severity="error",
    summary="A graph's result or a chunk of its stream is read as something that it isn't.",
    explanation="""
        `invoke` gives a dict, even where the state is a pydantic model or a dataclass, and `get_state` a snapshot that
        holds that dict as `.values`.

        A chunk of `stream` is the mode's data alone. A list of modes makes it `(mode, data)`, and `subgraphs=True` puts
        the namespace before that. The data of the mode `messages` is a pair `(message, metadata)`.
    """,
    bad="""
        graph = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step").compile()
        for mode, data in graph.stream({}, stream_mode=["updates", "custom"], subgraphs=True):
            print(mode, data)
    """,
    good="""
        graph = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step").compile()
        for namespace, mode, data in graph.stream({}, stream_mode=["updates", "custom"], subgraphs=True):
            print(mode, data)
    """,
    preamble=PREAMBLE,
)
def check(misread: Misread, context: Context) -> Iterator[Finding]:
    if misread.cause == "type" and not misread.given.from_model:
        yield Finding(misread.place, f"This is {misread.given.noun}, so {misread.consequence}.", _cure(misread))


def _cure(misread: Misread) -> str:
    given, member = misread.given, misread.member
    if given.kind in ("stream", "async stream"):
        return "Loop over it."
    if given.kind == "list":
        return "Pick an item first, such as the first with `[0]`."
    if given.kind == "object":
        return f"Write `.{member}`." if member in given.members else "What it carries is its `.value`."
    if "values" in given.members and given.kind == "tuple":
        return f"Write `.{member}`." if member in given.members else "The state is in its `.values`."
    if given.kind == "tuple":
        return f"Unpack it into {len(given.parts)} names."
    if misread.use.style == "unpack":
        return "Take it whole: a chunk has its mode beside it only if `stream_mode` is a list."
    if member in given.members:
        return f'Write `["{member}"]`.'
    return 'The last message is `["messages"][-1]`.' if "messages" in given.members else "Read one of its keys."
