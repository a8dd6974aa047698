import sys
from collections.abc import Iterator

from agentme_tools.conventions import is_test_code, name_words, verdict_keys
from agentme_tools.lint.clauses import judge_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.judge_examples import PREAMBLE
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.activity import CONSOLE_METHODS
from agentme_tools.workflow.analysis.call_sites import CallSite, find_calls
from agentme_tools.workflow.analysis.judges import Judge, judges_of
from agentme_tools.workflow.analysis.verdicts import is_verdict
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.effects import Call
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Workflow

_LOGGING = frozenset(
    """log_artifact log_assessment log_batch log_dict log_feedback log_metric log_metrics log_param log_params log_table
    log_text log_verdict set_tag set_tags set_attribute set_attributes set_outputs update_current_trace""".split()
)
_LOGGERS = ("mlflow", "log_verdict")
_TRACKING = frozenset({"log", "metric", "metrics", "mlflow", "record", "report", "track", "tracker", "tracking"})
_SUFFIXES = verdict_keys("")
_HARMLESS_PACKAGES = ("agentme_tools", "langchain", "langgraph", "pydantic")
_EXAMPLE = """
    {}def evaluate_draft(state):
        verdict = JudgeVerdict.from_findings([JudgeFinding(level="OK", title="Complete")])
        return {{"evaluate_draft_result": verdict}}

    builder = StateGraph(review_workflow_state).add_node(evaluate_draft)
"""


@workflow_rule(
    severity="warning",
    summary="A judge's verdict never reaches MLflow.",
    explanation="""
        The counts of verdicts show how often work is sent back, and whether that is changing. `@judge` and
        `log_verdict` record them. The project's own MLflow call counts as well: in the judge, in a helper or a
        decorator, or wherever the verdict is read later.

        The rule is silent where the verdict is handed to something that can't be followed, such as an injected tracker.
    """,
    bad=_EXAMPLE.format(""),
    good=_EXAMPLE.format("@judge\n    "),
    preamble=PREAMBLE,
    enforces=judge_clause("04-a-verdict-should-be-logged-to-mlflow"),
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for judge in context.shared(judges_of, workflow, context.settings.standard.verdict_suffix):
        behaviour = judge.node.behaviour
        if judge.is_decorated or all(each.kind not in ("stored", "bare") for each in judge.outcomes):
            continue
        wrappers = (wrapper for wrapper in behaviour.decorators if not wrapper.is_from("mlflow", "trace", "trace()"))
        if any(map(_is_opaque, wrappers)):
            continue
        if any(_may_log(call, judge) for call in behaviour.calls(None)) or _is_logged_later(judge, workflow, context):
            continue
        place = (behaviour.definition or judge.node).place
        yield Finding(
            place,
            f"The verdict of `{judge.node.name}` isn't logged to MLflow.",
            f'Decorate the judge with `@judge`, or call `log_verdict("{judge.node.name}", verdict)`.',
            [] if place.path == judge.node.place.path else [Related(judge.node.place, "added as a judge here")],
        )


def _logs(call: Call) -> bool:
    return call.name in _LOGGING and any(each.kind != "function" for each in call.callee.options)


def _may_log(call: Call, judge: Judge) -> bool:
    if _logs(call):
        return True
    if call.name in CONSOLE_METHODS or call.name in INVOKING_METHODS or not any(map(_is_opaque, call.callee.options)):
        return False
    if not _TRACKING.isdisjoint(name_words(call.place.text.partition("(")[0])):
        return True
    stored = {each.value for outcome in judge.outcomes for write in outcome.writes for each in write.value.options}
    given = (option for each in (*call.positional, *call.keywords.values()) for option in each.options)
    return any(is_verdict(each) or not stored.isdisjoint(part.value for part in each.ancestry()) for each in given)


def _is_opaque(callee: Shape) -> bool:
    if callee.kind == "external":
        package = (callee.name or "").partition(".")[0]
        return package not in sys.stdlib_module_names and not package.startswith(_HARMLESS_PACKAGES)
    *_, root = callee.ancestry()
    return root.kind in ("unknown", "object")


def _is_logged_later(judge: Judge, workflow: Workflow, context: Context) -> bool:
    others = [node.behaviour for node in workflow.nodes if node.role != "judge"]
    for behaviour in (*others, *(branch.router for branch in workflow.branches)):
        if any(read.path[0] in judge.keys for read in behaviour.reads) and any(map(_logs, behaviour.calls(_LOGGING))):
            return True
    inside = context.shared(_judge_functions, context)
    return any(
        _concerns(site, judge)
        for site in context.shared(_logging_sites, context)
        if site.block.definition not in inside
    )


def _concerns(site: CallSite, judge: Judge) -> bool:
    """Whether code outside the graph logs this verdict, or every one."""
    if site.block.definition is None:
        given = [site.argument(0, "node", "key"), site.argument(1, "verdict", "value")]
        return any(word in each[1].text for each in given if each for word in (judge.node.name, *_SUFFIXES))
    return not site.block.words.isdisjoint({*judge.keys, judge.node.name, *_SUFFIXES, "evaluate_"})


def _judge_functions(context: Context) -> set[Definition]:
    return {
        found
        for each in context.workflows
        for node in each.nodes
        if node.role == "judge" and (found := node.behaviour.definition)
    }


def _logging_sites(context: Context) -> list[CallSite]:
    """The calls that log, and the calls of the functions that hold those."""
    project, world = context.project, context.unit.world
    # The code that logs may be handed the graph or its result, and so need not import anything of it.
    paths = [path for path in project.files if not is_test_code(path, context.root)]
    direct = list(find_calls(world, (path for path in paths if project.uses_name(path, _LOGGERS)), _LOGGING))
    helpers = {site.block.definition.name for site in direct if site.block.definition}
    helpers = {name for name in helpers if not _TRACKING.isdisjoint(name_words(name))}
    return [*direct, *find_calls(world, paths, helpers)]
