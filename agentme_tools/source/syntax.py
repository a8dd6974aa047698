"""The facts of a module: a small tree of plain records.

Chains, operators and `elif`s are flat, so that the tree is only as deep as the source's brackets and indents.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, dataclass_transform

Scalar = str | int | float | bool | None


@dataclass_transform(eq_default=False)
class Record:
    """Positional fields from annotations. `dataclass` would add a tenth to the start-up time of a cached run."""

    fields: ClassVar[tuple[str, ...]] = ()

    if TYPE_CHECKING:

        def __init__(self, *values: Any) -> None: ...

        def __bool__(self) -> Literal[True]: ...

    def __init_subclass__(cls) -> None:
        cls.fields = (*cls.fields, *cls.__annotations__)
        # Plain assignments let all records of a kind share their keys, which halves their size and their cost.
        assignments = "".join(f"\n self.{field} = {field}" for field in cls.fields)
        made: dict[str, Any] = {}
        exec(f"def __init__(self, {', '.join(cls.fields)}):\n pass{assignments}", made)
        cls.__init__ = made["__init__"]  # type: ignore[method-assign]


class Expr(Record):
    start: int
    end: int


class Name(Expr):
    id: str


class Constant(Expr):
    value: Scalar


class Opaque(Expr):
    """Bytes, an ellipsis and the like."""


class Quoted(Expr):
    """An annotation written as a string."""

    value: Expr


class FString(Expr):
    parts: list[str | Expr]


class Argument(Record):
    keyword: str | None
    star: str
    value: Expr


class Attribute(Expr):
    """A link of a `Chain`; its span is the name's."""

    name: str


class Call(Expr):
    """A link of a `Chain`; its span is the brackets'."""

    arguments: list[Argument]


class Subscript(Expr):
    """A link of a `Chain`; its span is the brackets'."""

    index: Expr


class Chain(Expr):
    base: Expr
    links: list[Attribute | Call | Subscript]


class Slice(Expr):
    bounds: list[Expr | None]


class Starred(Expr):
    value: Expr


class Display(Expr):
    kind: str
    items: list[Expr]


class DictDisplay(Expr):
    keys: list[Expr | None]
    values: list[Expr]


class Clause(Record):
    target: Expr
    iterable: Expr
    conditions: list[Expr]


class Comprehension(Expr):
    kind: str
    key: Expr | None
    element: Expr
    clauses: list[Clause]


class Conditional(Expr):
    test: Expr
    body: Expr
    orelse: Expr


class Operation(Expr):
    """Binary operators, applied from left to right."""

    operands: list[Expr]
    operators: list[str]


class Comparison(Expr):
    operands: list[Expr]
    operators: list[str]


class Boolean(Expr):
    operator: str
    operands: list[Expr]


class Unary(Expr):
    """`Not`, `Minus`, `Plus`, `BitInvert`, `Await` or `Yield`."""

    operator: str
    value: Expr


class Walrus(Expr):
    name: str
    value: Expr


class Statement(Record):
    pass


class Body(Protocol):
    """The body of a function or a class. Only `statements` and `yields` may cost a parse."""

    @property
    def statements(self) -> list[Statement]: ...

    @property
    def text(self) -> str: ...

    @property
    def calls(self) -> list[str]: ...

    @property
    def stores(self) -> list[str]: ...

    @property
    def yields(self) -> bool: ...


class Parameter(Record):
    name: Name
    kind: str
    """`positional`, `keyword`, `*` or `**`."""
    annotation: Expr | None
    default: Expr | None


Signature = tuple[list[Parameter], Expr | None]
"""The parameters, and the annotation of what is returned."""


class Function(Expr):
    """A `def` or a lambda; its span is the name's."""

    name: str
    signature: Signature | Callable[[], Signature]
    """One with only literal defaults may be left to parse on first use, since most functions are never entered."""
    decorators: list[Expr]
    is_async: bool
    lazy_body: Body
    docstring: str | None

    @property
    def parameters(self) -> list[Parameter]:
        return (self.signature() if callable(self.signature) else self.signature)[0]

    @property
    def returns(self) -> Expr | None:
        return (self.signature() if callable(self.signature) else self.signature)[1]

    @property
    def body(self) -> list[Statement]:
        """Parsed on first use, and most bodies are never used."""
        return self.lazy_body.statements

    @property
    def is_generator(self) -> bool:
        return self.lazy_body.yields

    @property
    def calls(self) -> list[str]:
        """The last name of everything that it calls, in nested functions too."""
        return self.lazy_body.calls

    @property
    def stores(self) -> list[str]:
        """The attributes of `self` that it assigns or adds to."""
        return self.lazy_body.stores


class FunctionDef(Statement):
    function: Function


class ClassDef(Statement):
    name: Name
    bases: list[Argument]
    decorators: list[Expr]
    lazy_body: Body

    @property
    def body(self) -> list[Statement]:
        """Parsed on first use."""
        return self.lazy_body.statements


class Evaluate(Statement):
    value: Expr


class Assign(Statement):
    targets: list[Expr]
    annotation: Expr | None
    value: Expr | None


class AugmentedAssign(Statement):
    target: Expr
    operator: str
    value: Expr


class Delete(Statement):
    target: Expr


class Import(Statement):
    """`import module [as alias]` where `name` is None, else `from module import name [as alias]`."""

    module: str
    level: int
    name: str | None
    alias: str | None


class Jump(Statement):
    kind: str
    """`return`, `raise`, `break` or `continue`."""
    start: int
    end: int
    value: Expr | None


class Declare(Statement):
    """`global` or `nonlocal`."""

    names: list[str]


class Arm(Record):
    test: Expr | None
    body: list[Statement]


class If(Statement):
    arms: list[Arm]


class Loop(Statement):
    """A `for`, or a `while` where there is no target."""

    target: Expr | None
    subject: Expr
    body: list[Statement]
    orelse: list[Statement]


class Handler(Record):
    start: int
    end: int
    caught: Expr | None
    name: str | None
    body: list[Statement]


class Try(Statement):
    body: list[Statement]
    handlers: list[Handler]
    orelse: list[Statement]
    final: list[Statement]


class With(Statement):
    managers: list[Expr]
    targets: list[Expr | None]
    body: list[Statement]


class Case(Record):
    values: list[Expr] | None
    """What the subject is compared with. Empty matches anything; None is a pattern that isn't modelled."""
    captures: list[str]
    guard: Expr | None
    body: list[Statement]


class Match(Statement):
    subject: Expr
    cases: list[Case]


class ModuleFacts(Record):
    body: list[Statement]
    rebound: list[str]
    """Names that a function declares `global` or `nonlocal`."""


def walk(part: object) -> Iterator[Record]:
    """Every record within a record or a list of them."""
    pending = [part]
    while pending:
        part = pending.pop()
        if isinstance(part, Record):
            yield part
            pending.extend([part.body] if isinstance(part, Function | ClassDef) else ())
            pending.extend([part.parameters, part.returns] if isinstance(part, Function) else ())
            pending.extend(vars(part).values())
        elif isinstance(part, list):
            pending.extend(part)
