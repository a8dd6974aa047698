"""The objects that LangChain hands to a hook or a tool."""

from agentme_tools.files.text import Place
from agentme_tools.interpret import stand_ins
from agentme_tools.interpret.context import Context
from agentme_tools.interpret.objects import LibraryObject
from agentme_tools.interpret.values import NO_ARGUMENTS, Argument, Arguments, Method, Pending, Value
from agentme_tools.workflow.libraries.langchain_agents import ATTRIBUTES


class Handed(LibraryObject):
    """A `Runtime`, a `ModelRequest` or the like. `known` holds the attributes that have a value."""

    noun = "handed"
    is_built_in_steps = True

    def __init__(self, context: Context, class_name: str, known: dict[str, Value], place: Place) -> None:
        super().__init__(context, None, NO_ARGUMENTS, place)
        self.class_name, self.known = class_name, known
        self.changes: list[tuple[str, Argument]] = []
        """The new values of its attributes, by `override` or by assignment."""

    def attribute(self, context: Context, name: str, place: Place) -> Value | None:
        return Method(self, name, place) if name == "override" else self.known.get(name)

    def call_method(self, context: Context, name: str, arguments: Arguments, place: Place) -> Value:
        self.changes += (change for change in arguments.keywords.items() if change[0] != "**")
        kept = {name: part for name, part in self.known.items() if name not in arguments.keywords}
        copy = Handed(context, self.class_name, kept, place)
        copy.changes = self.changes
        return copy

    def store_attribute(self, context: Context, name: str, value: Value, place: Place) -> None:
        self.known[name] = value
        if name in ATTRIBUTES[self.class_name].split():
            self.changes.append((name, Argument(value, place)))

    def escape(self, context: Context, callee: Value, passed: Value, place: Place) -> None:
        if "state" in self.known:
            stand_ins.note_escape(self.known["state"], place)


class NextHandler(LibraryObject):
    """The `handler` by which a wrapping hook calls the model or the tool."""

    def __init__(self, context: Context, result: Value, place: Place, *, is_async: bool) -> None:
        super().__init__(context, None, NO_ARGUMENTS, place)
        self._result, self._is_async = result, is_async

    def call(self, context: Context, arguments: Arguments, place: Place) -> Value:
        return Pending("await", self._result, place) if self._is_async else self._result
