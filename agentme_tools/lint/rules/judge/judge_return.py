from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.lint.clauses import judge_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.judge_examples import PREAMBLE
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.judges import Judge, Outcome, judges_of
from agentme_tools.workflow.model.effects import is_command
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Workflow

_KINDS = {"text": "a string", "number": "a number", "bool": "a bool", "list": "a list", "tuple": "a tuple"}


@workflow_rule(
    severity="error",
    summary="On some path, a judge leaves no verdict in the state.",
    explanation="""
        The router after a judge reads `state["<node>_result"].verdict`. It fails, or acts on an earlier verdict, if
        the judge returns something else on some path: a string, a bool, an update without a verdict, or nothing.

        LangGraph also drops, without an error, a verdict that is returned bare and a key that the state doesn't
        declare. So a judge is decorated with `@judge`, or returns the verdict inside its update.

        A project's own `JudgeVerdict` with `verdict` and `findings` counts. A value of unknown type is taken for one.
        The key may be `<node>_verdict` as well.
    """,
    bad="""
        def evaluate_draft(state):
            return JudgeVerdict.from_findings([JudgeFinding(level="OK", title="Complete")])

        builder = StateGraph(review_workflow_state).add_node(evaluate_draft)
    """,
    good="""
        @judge
        def evaluate_draft(state):
            return JudgeVerdict.from_findings([JudgeFinding(level="OK", title="Complete")])

        builder = StateGraph(review_workflow_state).add_node(evaluate_draft)
    """,
    preamble=PREAMBLE,
    enforces=judge_clause("01-a-judge-must-store-a-verdict-on-every-path"),
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for judge in context.shared(judges_of, workflow, context.settings.standard.verdict_suffix):
        node = judge.node
        added = [] if node.place.path == _home(judge).path else [Related(node.place, "added as a judge here")]
        for outcome in judge.outcomes:
            if outcome.kind == "bare":
                message = f"The judge `{node.name}` returns its verdict bare, so LangGraph drops it."
                advice = f'Decorate it with `@judge`, or return `{{"{judge.key}": verdict}}`.'
                if not node.behaviour.followed:
                    advice = "Invoke the model in a function that is decorated with `@judge`, and add that as the node."
                yield Finding(outcome.returned.place, message, advice, added)
            elif outcome.kind == "none":
                yield Finding(outcome.returned.place, _no_verdict(judge, outcome), _cure(judge), added)
            else:
                yield from _undeclared(judge, outcome, workflow)


def _home(judge: Judge) -> Place:
    return (judge.node.behaviour.definition or judge.node).place


def _no_verdict(judge: Judge, outcome: Outcome) -> str:
    start, shape = f"The judge `{judge.node.name}`", outcome.returned.shape
    if outcome.returned.implicit:
        return f"{start} can reach its end without returning a verdict."
    if shape.kind == "dict" or is_command(shape) or outcome.instead is None:
        if outcome.instead is None:
            return f"{start} returns an update that holds no verdict."
        return f"{start} stores {_described(outcome.instead)} as `{judge.key}`, not a verdict."
    return f"{start} returns {_described(outcome.instead)}, not a verdict."


def _described(shape: Shape) -> str:
    if shape.kind == "constant":
        value = shape.constant
        return "`None`" if value is None else {str: "a string", bool: "a bool"}.get(type(value), "a constant")
    if shape.path:
        return f"the state's `{shape.path[0]}`"
    if shape.class_name:
        return f"a `{shape.class_name}`"
    return _KINDS.get(shape.kind) or ("a dict" if shape.kind == "dict" else "another kind of value")


def _cure(judge: Judge) -> str:
    if judge.is_decorated:
        return "Return a `JudgeVerdict` on every path; a failure is a finding of level ERROR."
    return f'On every path, return `{{"{judge.key}": verdict}}` with a `JudgeVerdict`, or use `@judge` and return that.'


def _undeclared(judge: Judge, outcome: Outcome, workflow: Workflow) -> Iterator[Finding]:
    keys = [write.key for write in outcome.writes]
    if judge.is_decorated:
        keys.append(judge.key)
    schema = workflow.schema
    if not (outcome.writes and schema and schema.complete and schema.fields) or any(
        each in schema.fields for each in keys
    ):
        return
    # Every schema that the graph is told of adds its keys.
    others = [workflow.schema_of(name) for name in workflow.schema_arguments]
    behaviours = [*(node.behaviour for node in workflow.nodes), *(branch.router for branch in workflow.branches)]
    others += filter(None, (each.own_input for each in behaviours))
    if any(each is None or not each.complete or not each.fields.keys().isdisjoint(keys) for each in others):
        return
    write = outcome.writes[0]
    advice = f"Add `{judge.key}: JudgeVerdict` to the state."
    if write.key != judge.key:
        advice = f"Store it as `{judge.key}`" + ("." if judge.key in schema.fields else ", and add that to the state.")
    yield Finding(
        write.place,
        f"The verdict of `{judge.node.name}` is stored as `{write.key}`, which the state lacks, so it is dropped.",
        advice,
        [Related(schema.place, "the state")] if schema.kind != "library" else [],
    )
