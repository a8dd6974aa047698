"""A file's facts, parsed piece by piece: the top level at once, and each function's or class's body on first use."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from agentme_tools.files.text import Place, SourceError, SourceFile
from agentme_tools.source import limits, scanning, syntax
from agentme_tools.source.parsing import with_tree
from agentme_tools.source.scanning import Span

if TYPE_CHECKING:
    from agentme_tools.source.lowering.statements import StatementLowering

_Part = TypeVar("_Part")
_SHORT_FILE = 3_000
"""Up to this many characters, a file is parsed in one piece."""
BATCH = 30_000
"""libcst needs up to 4 kB of memory for each character, so long blocks are parsed in batches."""
_ASSIGNMENT = re.compile(r"\s*(\w+)[ \t]*(?::[^=\n]*)?=(?!=)")


class Module:
    def __init__(self, file: SourceFile, report: Callable[[SourceError], None] = lambda fault: None) -> None:
        """Raises `SourceError` if the top level doesn't parse. `report` is told at each use of a body that doesn't."""
        self.file, self.report = file, report
        self.structure = scanning.structure_of(file.text)
        self.is_lazy = len(file.text) > _SHORT_FILE and "\f" not in self.structure
        body = self.parse(Span(0, len(file.text)))
        self.facts = syntax.ModuleFacts(body, scanning.outer_names(self.structure))

    def parse_every_body(self) -> None:
        for _ in syntax.walk(self.facts) if self.is_lazy else ():
            pass

    def parse(self, span: Span) -> list[syntax.Statement]:
        """The statements of the top level or of a body. Raises `SourceError`."""
        batches = scanning.batches_in(self.structure, span, BATCH) if self.is_lazy else [span]
        try:
            return [statement for batch in batches for statement in self._parse_batch(batch, span.start > 0)]
        except SourceError:
            # Rare syntax can mislead the scan, such as an f-string with its own quotes inside.
            if span.start or not self.is_lazy or len(self.file.text) > limits.MAX_STATEMENT_SIZE:
                raise
            self.is_lazy = False
            return self.parse(span)

    def _parse_batch(self, batch: Span, is_indented: bool) -> list[syntax.Statement]:
        suites = list(scanning.suites_in(self.structure, batch)) if self.is_lazy else []
        size = batch.end - batch.start - sum(end - start for _, _, (start, end), _ in suites)
        if size > limits.MAX_STATEMENT_SIZE and self._is_dense(batch):
            return self._unread_data(batch)
        if self.is_lazy:
            # What is wrong, and where, shows only in the text as it is written.
            with suppress(SourceError, ValueError):
                return self._lower(batch, suites, is_indented, condensed=True)
        try:
            return self._lower(batch, suites, is_indented, condensed=False)
        except SourceError as fault:
            fault.line = self._line_in_file(fault.line - is_indented, batch, suites)
            raise

    def _lower(
        self, batch: Span, suites: list[scanning.Suite], is_indented: bool, *, condensed: bool
    ) -> list[syntax.Statement]:
        signatures: dict[int, _Lazily[syntax.Signature]] = {}
        bodies, stand_ins = {}, []
        for name_start, indent, body, signature in suites:
            if signature and condensed:
                signatures[name_start] = _Lazily(self, partial(self._parse_signature, signature), ([], None))
                stand_ins.append((signature, "()"))
            bodies[name_start] = body
            stand_ins.append((body, f"{indent} pass\n"))
        header = "if 1:\n" if is_indented else ""
        text = header + scanning.replaced(self.file.text, batch, stand_ins)
        if condensed:
            text = scanning.without_layout(text, header + scanning.replaced(self.structure, batch, stand_ins))
        lowering = self._lowering(batch.start, bodies, signatures)
        return with_tree(text, lambda tree: lowering.block(tree.body[0].body if is_indented else tree))

    def _parse_signature(self, span: Span) -> syntax.Signature:
        text, lowering = f"def _{self.file.text[span.start : span.end]}: pass", self._lowering(span.start, {}, {})
        try:
            return with_tree(text, lambda tree: lowering.signature(tree.body[0]))
        except SourceError as fault:
            start = Place(self.file, *span)
            fault.column += start.column - len("def _(") if fault.line == 1 else 0
            fault.line += self.file.line_index(span.start)
            raise

    def _lowering(self, position: int, bodies: dict[int, Span], signatures: dict[int, Any]) -> "StatementLowering":
        from agentme_tools.source.lowering.statements import StatementLowering

        return StatementLowering(self.file.text, position, partial(_Body, self), bodies, signatures)

    def _line_in_file(self, line: int, batch: Span, suites: list[scanning.Suite]) -> int:
        line += self.file.line_index(batch.start)
        for suite in suites:
            first, after = map(self.file.line_index, suite.span)
            line += after - first - 1 if line > first + 1 else 0
        return line

    def _is_dense(self, batch: Span) -> bool:
        """Whether it is code that makes it long, and not strings, comments or indentation."""
        code = self.structure[batch.start : batch.end]
        return len(code) - code.count("_") - code.count(" ") > limits.MAX_STATEMENT_SIZE

    def _unread_data(self, batch: Span) -> list[syntax.Statement]:
        """A huge table that is assigned to a name becomes an unknown value."""
        limits.check_nesting(self.file.text[batch.start : batch.end])
        if not (assignment := _ASSIGNMENT.match(self.structure, *batch)):
            limit = f"{limits.MAX_STATEMENT_SIZE:,} characters of code"
            message = f"it has a statement that is past the limit of {limit}. Split it, or exclude it."
            raise SourceError(message, self.file.line_index(batch.start) + 1)
        name = syntax.Name(*assignment.span(1), assignment[1])
        return [syntax.Assign([name], None, syntax.Opaque(assignment.end(), batch.end))]


class _Lazily(Generic[_Part]):
    """A part that is parsed on first use. One that doesn't parse is reported at each use, and gives `otherwise`."""

    def __init__(self, module: Module, parse: Callable[[], _Part], otherwise: _Part) -> None:
        self._module, self._part = module, otherwise
        self._parse: Callable[[], _Part] | None = parse
        self._fault: SourceError | None = None

    def __call__(self) -> _Part:
        if self._parse:
            try:
                self._part = self._parse()
            except SourceError as fault:
                self._fault = fault
            self._parse = None
        if self._fault:
            self._module.report(self._fault)
        return self._part


class _Body:
    def __init__(self, module: Module, span: Span, statements: list[syntax.Statement] | None) -> None:
        self._module, self._span, self._known = module, span, statements

    @cached_property
    def _parsed(self) -> _Lazily[list[syntax.Statement]]:
        unknown = syntax.Jump("return", *self._span, syntax.Opaque(*self._span))
        return _Lazily(self._module, partial(self._module.parse, self._span), [unknown])

    @property
    def statements(self) -> list[syntax.Statement]:
        return self._parsed() if self._known is None else self._known

    @property
    def text(self) -> str:
        return self._module.file.text[self._span.start : self._span.end]

    @cached_property
    def calls(self) -> list[str]:
        return scanning.called_names(self._module.file.text, self._module.structure, self._span)

    @cached_property
    def stores(self) -> list[str]:
        return scanning.stored_attributes(self._module.structure, self._span)

    @cached_property
    def yields(self) -> bool:
        pending: list[object] = [self.statements] if self._module.structure.find("yield", *self._span) >= 0 else []
        while pending:
            part = pending.pop()
            if isinstance(part, syntax.Unary) and part.operator == "Yield":
                return True
            pending += (
                part
                if isinstance(part, list | tuple)
                else vars(part).values()
                if isinstance(part, syntax.Record)
                else ()
            )
        return False
