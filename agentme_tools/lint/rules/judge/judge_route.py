import re
from collections.abc import Iterator

from agentme_tools.conventions import LEVELS
from agentme_tools.files.text import Place
from agentme_tools.lint.clauses import judge_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.judge_examples import PREAMBLE
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.activity import CONSOLE_METHODS
from agentme_tools.workflow.analysis.judges import Judge, judges_of
from agentme_tools.workflow.analysis.verdicts import level_advice, level_named
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Behaviour, Branch, Workflow

_LEVEL_READ = re.compile(r"""\.verdict\b|case \w+\(verdict|["']verdict["']""")
_EXAMPLE = """
    def route_after_judging(state):
        return "revise" if {} else "accept"

    builder = StateGraph(review_workflow_state)
    builder.add_node("evaluate_draft", lambda state: {{}})
    builder.add_conditional_edges("evaluate_draft", route_after_judging)
"""


@workflow_rule(
    severity="error",
    summary="The router after a judge doesn't decide by the verdict's level.",
    explanation="""
        Findings are prose, for people and for the node that revises the work. A router reads only `.verdict`, and
        compares it with `OK`, `INFO`, `WARNING` or `ERROR`: any other string is never equal, so a branch is never
        taken. It may read other state too, such as a count of attempts.

        A router further on is checked for its comparisons only. One that hands the state to code that can't be
        followed is taken to read the verdict there.
    """,
    bad=_EXAMPLE.format('state["evaluate_draft_result"].verdict == "FAIL"'),
    good=_EXAMPLE.format('state["evaluate_draft_result"].verdict == "ERROR"'),
    preamble=PREAMBLE,
    enforces=judge_clause("03-a-router-must-decide-by-the-verdict-level"),
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    judges = context.shared(judges_of, workflow, context.settings.standard.verdict_suffix)
    if not judges:
        return
    keys = {key for judge in judges for key in judge.keys}
    for branch in workflow.branches:
        faults = [*_wrong_levels(branch.router, keys), *_wrong_labels(branch, keys)]
        if judge := next((each for each in judges if each.node.name == branch.source.name), None):
            faults += [*_other_parts(branch.router, judge), *_searched_text(branch.router, judge)]
            faults = faults or list(_ignored(branch, judge, keys))
        yield from faults


def _is_level(path: tuple[str, ...] | None, keys: set[str]) -> bool:
    return bool(path and path[0] in keys and path[1:] in (("verdict",), ("verdict", "value"), ("verdict", "name")))


def _is_stray(shape: Shape) -> bool:
    return shape.text is not None and level_named(shape) is None


def _wrong_levels(router: Behaviour, keys: set[str]) -> Iterator[Finding]:
    for path, other, place in router.comparisons:
        for option in other.options if _is_level(path, keys) else ():
            is_substring_test = " in " in place.text and any(level in (option.text or "").split() for level in LEVELS)
            if _is_stray(option) and not is_substring_test and not _stands_for_no_verdict(option, place):
                message = f'The verdict is compared with `"{option.text}"`, which is no level, so they are never equal.'
                yield Finding(
                    option.place if place.contains(option.place) else place, message, level_advice(option.text or "")
                )


def _stands_for_no_verdict(other: Shape, comparison: Place) -> bool:
    """As `"NONE"` does after `level = result.verdict if result else "NONE"`."""
    fallback = rf"""(?:\.verdict if .* else|\.verdict or|["']verdict["'],) *["']{re.escape(other.text or "")}["']"""
    return bool(re.search(fallback, comparison.file.text))


def _wrong_labels(branch: Branch, keys: set[str]) -> Iterator[Finding]:
    """A router that returns the level leaves the comparing to its path map."""
    if branch.has_labels and all(_is_level(each.shape.path, keys) for each in branch.router.returns):
        for label, _ in branch.path_map or ():
            if _is_stray(label):
                message = f'The router returns the verdict\'s level, which is never `"{label.text}"`.'
                yield Finding(label.place, message, level_advice(label.text or ""))


def _other_parts(router: Behaviour, judge: Judge) -> Iterator[Finding]:
    for read in router.reads:
        if len(read.path) == 2 and read.path[0] in judge.keys and read.path[1] != "verdict":
            # Several verdicts may be kept in a dict by name.
            is_container = read.style != "attribute" and read.path[0] != judge.key and read.path[1] != "findings"
            if not is_container:
                message = f"The router after `{judge.node.name}` reads `{read.path[1]}` of the verdict."
                advice = "Decide by `.verdict` alone, and let the judge give its findings the level that they call for."
                yield Finding(read.place, message, advice)


def _searched_text(router: Behaviour, judge: Judge) -> Iterator[Finding]:
    for call in router.calls(("str", "repr"), hints=()):
        is_searched = call.place.file.text.endswith(" in ", 0, call.place.start)
        if is_searched and any(each.path == (judge.key,) for each in call.positional):
            message = f"The router after `{judge.node.name}` searches the verdict's text, which holds its findings too."
            yield Finding(call.place, message, f'Decide by `state["{judge.key}"].verdict`.')


def _ignored(branch: Branch, judge: Judge, keys: set[str]) -> Iterator[Finding]:
    router, name = branch.router, judge.node.name
    if not router.followed or judge.never_has_verdict or _hands_on_verdict(router, keys):
        return
    advice = f'Decide by `state["{judge.key}"].verdict`.'
    for path, other, place in router.comparisons:
        if path == (judge.key,) and other.text is not None:
            yield Finding(place, "The whole verdict is compared with a string, so they are never equal.", advice)
            return
    if _may_read_level(router, judge):
        return
    definition = router.definition
    place = definition.place if definition else branch.place
    related = (
        [] if place.line_text == branch.place.line_text else [Related(branch.place, "it routes after the judge here")]
    )
    yield Finding(place, f"The router after `{name}` ignores the verdict's level.", advice, related)


def _hands_on_verdict(router: Behaviour, keys: set[str]) -> bool:
    """To code that can't be followed. A logger decides nothing."""
    logged = [call.place for call in router.calls(CONSOLE_METHODS, hints=())]
    escapes = (place for path, place in router.escapes if not path or path[0] in keys)
    return any(not any(each.contains(place) for each in logged) for place in escapes)


def _may_read_level(router: Behaviour, judge: Judge) -> bool:
    reads = [read for read in router.reads if read.path[0] in judge.keys]
    if any(read.path[1:] for read in reads):
        return True
    is_anywhere = any(each.kind == "unknown" for each in judge.outcomes)
    if not (reads or (is_anywhere and any(judge.may_keep_verdict(read.path[0]) for read in router.reads))):
        return False
    # It may be read from a list of verdicts, or by a helper that wasn't followed.
    texts = {each.place.file.text for each in (router.definition, *router.reads) if each}
    return any(map(_LEVEL_READ.search, texts)) or not all(each.shape.text for each in router.returns)
