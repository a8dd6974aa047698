"""What the rules about calls and prompts are run for."""

from collections.abc import Iterator
from pathlib import Path

from agentme_tools.files.text import SourceFile
from agentme_tools.lint.context import Context
from agentme_tools.lint.rule import Subjects
from agentme_tools.workflow.analysis import message_lists
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.analysis.message_lists import MessageList
from agentme_tools.workflow.analysis.misreads import Misread, misreads_of
from agentme_tools.workflow.analysis.prompt_calls import PromptCall, prompt_calls_in
from agentme_tools.workflow.analysis.result_types import (
    MESSAGES,
    call_type,
    holds_messages,
    invocation_type,
    may_have_type,
)
from agentme_tools.workflow.model import seeds
from agentme_tools.workflow.model.callbacks import handed_class
from agentme_tools.workflow.model.uses import Use
from agentme_tools.workflow.model.workflow import Invocation, Workflow

_NAMES = (*seeds.CALL_NAMES, *seeds.NAMES)


def _calls(context: Context) -> list[Use]:
    return context.unit.survey.calls


def _prompt_calls(context: Context) -> list[PromptCall]:
    def read(path: Path) -> SourceFile | None:
        """A finding quotes the text, so nothing outside the project is read."""
        return context.text_file(path) if path.is_relative_to(context.root) else None

    return list(prompt_calls_in([*_calls(context), *context.unit.survey.pipes], read))


def _misreads(context: Context) -> list[Misread]:
    survey, found = context.unit.survey, []
    invoked = {invocation.place for invocation in survey.invocations}
    for invocation in survey.invocations:
        if (call := invocation.use).of(call.result):
            given = invocation_type(invocation, context.shared(Channels, invocation.outline))
            found += misreads_of(call, [call.result], given)
    for call in survey.calls:
        if call.place not in invoked and may_have_type(call) and call.of(call.result):
            found += misreads_of(call, [call.result], call_type(call))
    for workflow in survey.workflows:
        found += _misread_messages(workflow, context.shared(Channels, workflow))
    return found


def _misread_messages(workflow: Workflow, channels: Channels) -> Iterator[Misread]:
    """Those of the messages that nodes and routers read from the state, and hooks from a model's request."""
    nodes = [node.behaviour for node in workflow.nodes if node.name not in channels.sent_to]
    for behaviour in (*nodes, *(branch.router for branch in workflow.branches)):
        keys = {read.path[0] for read in behaviour.reads} - {change.path[0] for change in behaviour.mutations}
        for key in sorted(key for key in keys if holds_messages(key, channels)):
            if reads := behaviour.log.giving_state((key,)):
                yield from misreads_of(reads[0], [read.result for read in reads], MESSAGES)
        reads = list(behaviour.log.named("attribute", ["messages"])) if behaviour.part == "wrapper" else []
        if reads := [read for read in reads if handed_class(read.subject.so_far) == "ModelRequest"]:
            yield from misreads_of(reads[0], [read.result for read in reads], MESSAGES)


def _message_lists(context: Context) -> list[MessageList]:
    survey = context.unit.survey
    found = [given for call in survey.calls for given in message_lists.given_to_call(call)]
    for invocation in survey.invocations:
        found += message_lists.given_to_graph(invocation, context.shared(Channels, invocation.outline))
    for workflow in survey.workflows:
        found += message_lists.written_by_nodes(workflow, context.shared(Channels, workflow))
    return found


CALLS: Subjects[Use] = Subjects(_NAMES, _calls)
"""Every call in a function that runs or fills something of a library's, and in a node, a tool or a hook."""
INVOCATIONS: Subjects[Invocation] = Subjects(_NAMES, lambda context: context.unit.survey.invocations)
"""The calls that run or inspect a graph, an agent or an entrypoint."""
PROMPT_CALLS: Subjects[PromptCall] = Subjects(_NAMES, _prompt_calls)
MESSAGE_LISTS: Subjects[MessageList] = Subjects(_NAMES, _message_lists)
MISREADS: Subjects[Misread] = Subjects(_NAMES, _misreads)
RUNNABLES: Subjects[Workflow] = Subjects(_NAMES, lambda context: context.unit.survey.workflows)
"""Graphs, agents and entrypoints, and the hooks and tools that are in none of these."""
