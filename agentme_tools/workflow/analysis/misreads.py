"""Following a value of a known type through what code does with it, to find where it is taken for another."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret.guards import Condition
from agentme_tools.workflow.analysis.result_types import Type
from agentme_tools.workflow.model.effects import spread_out
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.uses import Use

_PROBES = frozenset("isinstance hasattr getattr type iscoroutine isawaitable is_dataclass callable".split())
_CHANGES = ("append", "extend", "insert", "setdefault", "update")
_KEEP_ITEMS = ("list", "reversed")
_AWAITABLE_ATTRIBUTES = frozenset(
    "add_done_callback cancel cancelled close done exception result running send throw".split()
)
_BUILT_IN = {"dict": dict, "list": list, "tuple": tuple, "text": str}
_RECORD_METHODS = ("copy", "dict", "json", "schema", "schema_json")
_NOT_OF_OBJECTS = {*dir(dict), *dir(str), "role"} - {"copy"}
_Path = tuple[str, ...]


class Misread(NamedTuple):
    cause: Literal["type", "member", "await"]
    """It is used as another type; a key or attribute that it lacks is read; or it is awaited wrongly or not at all."""
    use: Use
    given: Type
    member: str | None = None
    """The key or attribute that is read, if it is known."""
    raises: bool = True

    @property
    def place(self) -> Place:
        return self.use.place

    @property
    def consequence(self) -> str:
        """What the use is and what it raises, to end a sentence."""
        style, name = self.use.style, self.use.name
        if style == "attribute":
            return f"`.{name}` raises AttributeError"
        if style == "item":
            key = f'`["{self.member}"]`' if self.member else "this subscript"
            return f"{key} raises {'KeyError' if self.given.kind == 'dict' else 'TypeError'}"
        if style == "unpack":
            return f"unpacking it into {len(self.use.positional)} names raises an error"
        if style == "call":
            return f"`{name}` raises TypeError for it" if self.use.is_passed else "calling it raises TypeError"
        return {"await": "`await`", "loop": "this loop"}.get(style, "this operation") + " raises TypeError"


def misreads_of(start: Use, values: Iterable[Shape], given: Type | None) -> list[Misread]:
    """Those in the run of `start`. A part that the code changes or tests for its type is left out, with all in it."""
    walk = _Walk(start)
    for value in values:
        walk.visit(value, given, ())
    return [
        misread
        for path, misread in walk.found.values()
        if not any(path[: len(probed)] == probed for probed in walk.probed) and not _is_tested(misread)
        # A helper may serve several graphs, and look for the keys of each.
        if misread.raises or len(misread.use.functions) <= len(start.functions)
    ]


def _is_tested(misread: Misread) -> bool:
    """Whether the code provides for the fault: by a handler, or by a test for the key or for `None`."""
    if misread.use.expects_error:
        return True
    subjects = [condition.subject for condition in misread.use.guard]
    if misread.given.kind == "none":
        own = misread.use.subject.value.subject
        return any(subject == own or (isinstance(subject, tuple) and own in subject) for subject in subjects)
    if misread.use.style in ("contains", "compare"):
        return False
    key = ("constant", misread.member)
    return misread.cause == "member" and any(isinstance(subject, tuple) and key in subject for subject in subjects)


class _Walk:
    def __init__(self, start: Use) -> None:
        self._start = start
        self.found: dict[Place, tuple[_Path, Misread]] = {}
        self.probed: set[_Path] = set()
        self._seen: set[tuple[object, _Path]] = set()

    def visit(self, value: Shape, given: Type | None, path: _Path, when: Condition | None = None) -> None:
        """Only the uses under the condition `when` count."""
        if given is None or (value.raw, path) in self._seen:
            return
        self._seen.add((value.raw, path))
        uses: list[Use] = []
        # Following a helper that is given the value brings more of its uses to light.
        while len(more := self._start.of(value)) > len(uses):
            uses = more
            for call in (use for use in uses if use.is_passed):
                self._passed(call, given, path)
        if given.kind != "none" and any(
            use.style in ("store", "match") or (use.style == "attribute" and use.name in _CHANGES) for use in uses
        ):
            self.probed.add(path)
        for use in (use for use in uses if when is None or when in use.guard):
            if use.style == "unpack" and given.data_by_mode and len(use.positional) == len(given.parts):
                *_, mode, data = use.positional
                for name, data_type in given.data_by_mode.items():
                    self.visit(data, data_type, (*path, name), Condition(mode.raw.subject, name, True))
            for outcome in () if use.is_passed else _outcomes(use, given):
                if isinstance(outcome, Misread):
                    self.found[outcome.place] = (path, outcome)
                else:
                    step, part, part_type = outcome
                    self.visit(part, part_type, (*path, step) if step else path)

    def _passed(self, call: Use, given: Type, path: _Path) -> None:
        if call.name in _PROBES or (call.name == "len" and given.kind in ("tuple", "dict")):
            self.probed.add(path)
        elif call.name in _KEEP_ITEMS and given.kind in ("list", "stream"):
            self.visit(call.result, given._replace(kind="list", noun="a list"), path)
        elif call.name == "run" and call.subject.name == "asyncio.run" and given.kind == "coroutine":
            self.visit(call.result, given.parts[0], (*path, "await"))
        elif call.name == "loads" and call.subject.name == "json.loads" and given.kind in ("object", "dict"):
            self.found[call.place] = (path, Misread("type", call, given))
        elif given.kind not in ("coroutine", "future"):
            call.follow()


_Outcome = Misread | tuple[str, Shape, Type | None]
"""A fault, or a step to a part of the value and that part's type."""


def _outcomes(use: Use, given: Type) -> Iterator[_Outcome]:
    if given.kind in ("coroutine", "future"):
        yield from _of_awaitable(use, given)
    elif use.style == "await":
        yield Misread("await", use, given)
    elif given.kind in ("stream", "async stream"):
        yield from _of_stream(use, given)
    elif given.kind == "none":
        yield from [Misread("type", use, given)] if use.style in ("attribute", "item") else []
    elif use.style == "attribute":
        yield from _of_attribute(use, given)
    elif use.style in ("item", "contains") and (key := use.argument(0)):
        yield from _of_item(use, given, key)
    elif use.style == "loop" and (given.kind == "list" or given.has_node_keys):
        yield "[]", use.result, given.parts[0] if given.parts else _key_type(given)
    elif use.style == "compare" and given.kind == "text" and given.has_node_keys:
        for name, _ in spread_out(use.positional[0].so_far):
            yield from _of_key(use, given, name.text)
    elif use.style == "unpack":
        yield from _of_unpacking(use, given)
    elif use.style == "call" or (use.style == "operand" and given.kind == "object" and _adds_text(use)):
        yield Misread("type", use, given)


def _key_type(given: Type) -> Type:
    return given._replace(kind="text", noun="the name of a node")


def _adds_text(use: Use) -> bool:
    return use.name == "Add" and any(other.kind == "text" or other.text is not None for other in use.positional)


def _of_awaitable(use: Use, given: Type) -> Iterator[_Outcome]:
    if use.style == "await":
        yield "await", use.result, given.parts[0]
    elif use.style == "attribute" and (use.name in _AWAITABLE_ATTRIBUTES or use.name.startswith(("_", "cr_"))):
        return
    elif use.style not in ("exit", "discard", "call", "compare") or (
        use.style == "discard" and given.kind == "coroutine"
    ):
        yield Misread("await", use, given)


def _of_stream(use: Use, given: Type) -> Iterator[_Outcome]:
    if use.style == "loop" and use.is_async_loop == (given.kind == "async stream"):
        yield "[]", use.result, given.parts[0]
    elif use.style in ("loop", "discard"):
        yield Misread("await", use, given)
    elif use.style == "item" or (use.style == "attribute" and use.name in ("content", "get", "items")):
        yield Misread("type", use, given)


def _of_attribute(use: Use, given: Type) -> Iterator[_Outcome]:
    name = use.name
    if given.kind == "dict" and given.has_node_keys and name == "items":
        pairs = Type("list", "a view of pairs", (Type("tuple", "a pair `(node, update)`", (_key_type(given), None)),))
        yield from (("items", call.result, pairs) for call in use.of(use.result) if call.style == "call")
    elif given.kind in ("object", "tuple") and name in given.members:
        yield name, use.result, given.members[name]
    elif given.kind == "dict" and name == "get":
        for call in (call for call in use.of(use.result) if call.style == "call"):
            yield from _of_key(call, given, call.positional[0].text if call.positional else None)
    elif name.startswith(("_", "model_")) or (given.schema and given.kind == "object" and given.schema.defines(name)):
        return
    elif given.kind != "object":
        yield from [] if hasattr(_BUILT_IN[given.kind], name) else [Misread("type", use, given, name)]
    elif name in _NOT_OF_OBJECTS and (given.is_closed or given.schema is None):
        yield Misread("type", use, given, name)
    elif given.is_closed and name not in _RECORD_METHODS:
        yield Misread("member", use, given, name)


def _of_item(use: Use, given: Type, key: Shape) -> Iterator[_Outcome]:
    index = key.constant
    if use.style == "contains":
        yield from _of_key(use, given, key.text) if given.has_node_keys and given.kind == "dict" else ()
    elif given.kind == "dict" and not isinstance(index, int):
        yield from _of_key(use, given, key.text)
    elif given.kind in ("dict", "object") or key.text is not None:
        yield Misread("type", use, given, key.text)
    elif given.kind == "list" and (isinstance(index, int) or use.result.is_slice):
        yield ("[]", use.result, given.parts[0]) if isinstance(index, int) else ("", use.result, given)
    elif given.kind == "tuple" and isinstance(index, int) and -len(given.parts) <= index < len(given.parts):
        yield str(index % len(given.parts)), use.result, given.parts[index]


def _of_key(use: Use, given: Type, key: str | None) -> Iterator[_Outcome]:
    if key is not None and key in given.members:
        yield key, use.result, given.members[key]
    elif key is not None and given.is_closed and not key.startswith("__") and "." not in key:
        yield Misread("member", use, given, key, raises=use.style == "item")


def _of_unpacking(use: Use, given: Type) -> Iterator[_Outcome]:
    if use.name == "*" or given.kind not in ("tuple", "dict"):
        return
    if given.kind == "dict" and len(use.positional) == 1:
        return
    if len(use.positional) != len(given.parts):
        yield Misread("type", use, given)
        return
    for index, part in enumerate(use.positional):
        yield str(index), part, given.parts[index]
