"""A file's facts, parsed piece by piece: the top level at once, and each function's or class's body on first use."""

import re
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from agentme_tools.files.text import SourceError, SourceFile
from agentme_tools.source import limits, scanning, syntax
from agentme_tools.source.parsing import with_tree
from agentme_tools.source.scanning import Span

if TYPE_CHECKING:
    import libcst

_SHORT_FILE = 3_000
"""Up to this many characters, a file is parsed in one piece."""
_BATCH = 30_000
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
        batches = scanning.batches_in(self.structure, span, _BATCH) if self.is_lazy else [span]
        try:
            return [statement for batch in batches for statement in self._parse_batch(batch, span.start > 0)]
        except SourceError:
            # Rare syntax can mislead the scan, such as an f-string with its own quotes inside.
            if span.start or not self.is_lazy or len(self.file.text) > limits.MAX_STATEMENT_SIZE:
                raise
            self.is_lazy = False
            return self.parse(span)

    def _parse_batch(self, batch: Span, is_indented: bool) -> list[syntax.Statement]:
        text = self.file.text
        suites = list(scanning.suites_in(self.structure, batch)) if self.is_lazy else []
        pieces, position, size = ["if 1:\n"] if is_indented else [], batch.start, batch.end - batch.start
        for suite in suites:
            pieces += (text[position : suite.span.start], f"{suite.indent} pass\n")
            position, size = suite.span.end, size - (suite.span.end - suite.span.start)
        pieces.append(text[position : batch.end])
        if size > limits.MAX_STATEMENT_SIZE and self._is_dense(batch):
            return self._unread_data(batch)

        def lower(tree: "libcst.Module") -> list[syntax.Statement]:
            from agentme_tools.source.lowering.statements import StatementLowering

            left_out = {suite.name_start: suite.span for suite in suites}
            lowering = StatementLowering(text, batch.start, self._make_body, left_out)
            with warnings.catch_warnings(action="ignore"):  # unknown escapes in the user's strings
                return lowering.block(tree.body[0].body if is_indented else tree)

        try:
            return with_tree("".join(pieces), lower)
        except SourceError as fault:
            fault.line = self._line_in_file(fault.line - is_indented, batch, suites)
            raise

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

    def _make_body(self, span: Span, statements: list[syntax.Statement] | None) -> syntax.Body:
        return _Body(self, span, statements)


class _Body:
    def __init__(self, module: Module, span: Span, statements: list[syntax.Statement] | None) -> None:
        self._module, self._span, self._statements = module, span, statements
        self._fault: SourceError | None = None

    @property
    def statements(self) -> list[syntax.Statement]:
        if self._statements is None:
            try:
                self._statements = self._module.parse(self._span)
            except SourceError as fault:
                self._fault = fault
                self._statements = [syntax.Jump("return", *self._span, syntax.Opaque(*self._span))]
        if self._fault:
            self._module.report(self._fault)
        return self._statements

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
                part if isinstance(part, list) else vars(part).values() if isinstance(part, syntax.Record) else ()
            )
        return False
