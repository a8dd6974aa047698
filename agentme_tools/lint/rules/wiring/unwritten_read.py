from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    behaviours,
    may_have_checkpointer,
    subject,
)
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.analysis.data_flow import DataFlow, EarlyRead, strict_reads
from agentme_tools.workflow.analysis.supersteps import Supersteps
from agentme_tools.workflow.model.effects import is_command
from agentme_tools.workflow.model.workflow import UPDATING_METHODS, Invocation, Node, Workflow


@workflow_rule(
    severity="error",
    summary="A key is read on a path where no node has written it, and no caller passes it.",
    explanation="""
        Declaring a key doesn't give it a value, so `state["key"]` raises KeyError until the input or a node supplies
        one. A pydantic or dataclass state needs each field without a default before its first node. A subgraph's input
        is its parent's state. In a `StateGraph(dict)`, what a node returns replaces the whole state.

        It is a warning where a router or a condition stands before the read, or a checkpointer may hold the key from
        an earlier run. The rule is silent where no caller is found, or a node before the read may write any key.
    """,
    bad="""
        def report_step(state):
            return {"log": [state["status"]]}

        builder = StateGraph(order_state)
        builder.add_sequence([load_step, report_step])
        builder.add_edge(START, "load_step")
        builder.compile().invoke({"total": 40})
    """,
    good="""
        def report_step(state):
            return {"log": [state.get("status", "new")]}

        builder = StateGraph(order_state)
        builder.add_sequence([load_step, report_step])
        builder.add_edge(START, "load_step")
        builder.compile().invoke({"total": 40})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    if channels.is_one_dict:
        yield from _dropped_by_a_node(workflow)
    if not any(name.startswith(("interrupt_", "**")) for made in workflow.compilations for name in made.options):
        for read in _early_reads(workflow, context):
            yield from _not_passed(read, workflow)
    for node in workflow.nodes:
        given = channels.input_of(node.behaviour, node.name) if node.name not in channels.sent_to else None
        subgraph = node.behaviour.subgraph if given and given.complete else None
        if given and subgraph and subgraph.schema and subgraph.schema.fields.keys() - given.fields.keys():
            for read in _early_reads(subgraph, context):
                if read.key not in given.fields:
                    cause = Related(node.place, "it runs as a subgraph here")
                    yield _finding(read, f"the parent's `{given.name}` doesn't have it", cause, read.is_certain)


def _early_reads(workflow: Workflow, context: Context) -> list[EarlyRead]:
    """One for each key, a certain one if there is any."""
    flow = DataFlow(workflow, context.shared(Channels, workflow), context.shared(Supersteps, workflow))
    first: dict[str, EarlyRead] = {}
    for read in sorted(flow.early_reads, key=lambda read: not read.is_certain):
        first.setdefault(read.key, read)
    return list(first.values())


def _not_passed(read: EarlyRead, workflow: Workflow) -> Iterator[Finding]:
    accepted = workflow.schema_of("input_schema")
    is_sure = read.is_certain and not may_have_checkpointer(workflow)
    if accepted and accepted.complete and read.key not in accepted.fields:
        why, cause = f"the input schema `{accepted.name}` keeps it out", Related(accepted.place, "the input schema")
    else:
        answers = [(call, _passes(call, read.key)) for call in workflow.invocations]
        if all(answer is not False for _, answer in answers):
            return  # To tell which graph a call runs takes following all of its nodes.
        answers = [(call, answer) for call, answer in answers if call.workflow is workflow]
        lacking = next((call for call, answer in answers if answer is False), None)
        if lacking is None or (any(answer for _, answer in answers) and not is_sure):
            return
        why, cause = "the input doesn't have it", Related(lacking.place, "it isn't passed here")
    if not workflow.find_invocations(UPDATING_METHODS):
        yield _finding(read, why, cause, is_sure)


def _passes(call: Invocation, key: str) -> bool | None:
    """Whether a call may supply a key. None for one that only resumes a run."""
    inputs = call.input.options if call.input else []
    fresh = [given.argument(None, "update", "**") if is_command(given) else given for given in inputs]
    known = [given for given in fresh if given and given.constant is not None]
    may_have_it = any(
        given.kind != "dict" or given.carries_state or not given.complete or given.get(key) for given in known
    )
    return may_have_it if may_have_it or (known and not any(map(is_command, inputs))) else None


def _finding(read: EarlyRead, why: str, cause: Related, is_sure: bool) -> Finding:
    who = subject(read.node_name, read.behaviour)
    when = "on a path where no node has written it" if read.shortcut else "before any node writes it"
    is_read = any(found.place == read.place for found in read.behaviour.reads)
    return Finding(
        read.place,
        f"{who} {'reads' if is_read else 'needs'} `{read.key}` {when}, and {why}. "
        f"{'That raises KeyError.' if is_read else 'Making its state object fails.'}",
        "Pass it in, write it earlier, or "
        + (f'read it with `state.get("{read.key}")`.' if is_read else "give it a default."),
        [cause, *([Related(read.shortcut.place, "this way leads past its writers")] if read.shortcut else [])],
        None if is_sure else "warning",
    )


def _dropped_by_a_node(workflow: Workflow) -> Iterator[Finding]:
    for name, behaviour in behaviours(workflow):
        edges = [edge for edge in workflow.incoming.get(name, ()) if edge.kind != "send"]
        earlier = [name] if behaviour.is_router else [edge.source for edge in edges]
        nodes = [node for source in earlier for node in workflow.by_name.get(source, ())]
        for read in strict_reads(behaviour):
            dropping = [node for node in nodes if _drops(node, read.path[0])]
            if dropping and (read.guard <= behaviour.shape.guard or len(dropping) == len(earlier)):
                is_static = behaviour.is_router or all(edge.kind == "static" for edge in edges)
                yield Finding(
                    read.place,
                    f"{subject(name, behaviour)} reads `{read.path[0]}`, but the state is a plain `dict`, which "
                    f"`{dropping[0].name}` replaces with one that lacks it. That raises KeyError.",
                    "Build the graph on a `TypedDict`, so that a node's keys are merged into the state.",
                    [Related(dropping[0].behaviour.returns[0].place, "this replaces the state")],
                    None if is_static and read.guard <= behaviour.shape.guard else "warning",
                )


def _drops(node: Node, key: str) -> bool:
    returned = [found.shape for found in node.behaviour.returns]
    return bool(returned) and all(
        shape.kind == "dict" and shape.complete and not shape.carries_state and not shape.get(key) for shape in returned
    )
