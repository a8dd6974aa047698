"""What a `@task` does to its arguments."""

from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.interpret.context import Context
from agentme_tools.interpret.objects import StandIn, Usage
from agentme_tools.interpret.values import Argument, Arguments
from agentme_tools.workflow.libraries.functional import Task
from agentme_tools.workflow.model.body import Body
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.uses import Use


class _TaskBody(Body):
    def __init__(self, task: Task) -> None:
        super().__init__(Argument(task.function, task.place), task.made_in)
        self.usages = {
            parameter.name: Usage(parameter.place) for parameter in (self.signature and self.signature.parameters) or ()
        }

    def _arguments(self, context: Context) -> Arguments:
        given = {name: Argument(StandIn(usage, (), self.place), self.place) for name, usage in self.usages.items()}
        return Arguments([], given, complete=False)


def changed_arguments(call: Use) -> Iterator[tuple[str, Shape, Place]]:
    """For a call of a task: each parameter that it changes in place, what is passed for it, and the first change."""
    if not isinstance(task := call.subject.value, Task):
        return
    body = _TaskBody(task)
    for position, (name, usage) in enumerate(body.usages.items() if body.returns else ()):
        if usage.mutations and (given := call.argument(position, name)):
            yield name, given, usage.mutations[0].place
