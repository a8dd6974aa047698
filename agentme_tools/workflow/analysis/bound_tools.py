"""The tools that a model was bound to when it gave a reply."""

from collections.abc import Iterator

from agentme_tools.interpret.objects import Instance
from agentme_tools.workflow.analysis.chat_models import called_method, runnables_in
from agentme_tools.workflow.model.body import Body
from agentme_tools.workflow.model.setups import Given, given
from agentme_tools.workflow.model.shapes import Shape


def tools_bound_for(reply: Shape, body: Body) -> Iterator[Given]:
    """The list of each `bind_tools` call behind a value that is `model.invoke(...)`."""
    method = called_method(reply.awaited)
    if not (method and method.parent and method.step in ("invoke", "ainvoke")):
        return
    for link in (link for runnable in runnables_in(method.parent) for link in runnable.trail):
        tools, place = link.argument(0, "tools"), link.argument_place(0, "tools")
        if (made_by := called_method(link)) and made_by.step == "bind_tools" and tools and place:
            yield Given(tools, place)
        elif isinstance(model := link.value, Instance):
            # A model class of the project's own may give itself back.
            for use in (*model.made_in.run.uses, *body.uses):
                argument = use.arguments.get(0, "tools") if use.name == "bind_tools" else None
                if argument and Shape(use.result).value is model:
                    yield given(argument, use.context.guard)
