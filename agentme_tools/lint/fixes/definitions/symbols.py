"""Every place of one name in one file, by the variable that it belongs to. This is libcst's scope analysis."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from agentme_tools.files.text import SourceFile
from agentme_tools.lint.fixes.outline import Outline
from agentme_tools.source import scanning
from agentme_tools.source.modules import BATCH
from agentme_tools.source.parsing import with_tree
from agentme_tools.source.searching import whole_word

if TYPE_CHECKING:
    import libcst

Span = tuple[int, int]
MODULE_SCOPE = 0
_GENERICS = ("Annotated", "Callable", "Dict", "List", "Optional", "Sequence", "Type", "Union", "dict", "list", "type")
"""Outside an annotation, a string in the brackets of anything else may be a key."""
_INNER_STRING = re.compile(r"""(['"]).*?\1""")


class ImportedName(NamedTuple):
    """The `name [as alias]` of a `from` import."""

    module: str
    level: int
    span: Span
    alias: str | None
    scope: int


class Symbols(NamedTuple):
    """Where one name stands."""

    variables: dict[int, list[Span]]
    """By the scope that holds it. An undefined name counts as the module's."""
    imports: list[ImportedName]
    attributes: list[Span]

    def scope_at(self, span: Span) -> int | None:
        return next((scope for scope, spans in self.variables.items() if span in spans), None)


def symbols_of(outline: Outline, name: str) -> Symbols:
    """The analysis is slow, and a statement without the name has no bearing on it, so only the others get it."""
    found, text, word = Symbols(defaultdict(list), [], []), outline.file.text, re.compile(whole_word(name))
    for batch in scanning.batches_in(outline.structure, scanning.Span(0, len(text)), BATCH):
        if not word.search(text, *batch):
            continue
        offset = batch.start
        needed = _pared_down(word, outline, batch) if outline.is_scanned_right else text[offset : batch.end]
        if own := _symbols_in(needed).get(name):
            for scope, spans in own.variables.items():
                found.variables[scope and scope + offset] += [_moved(span, offset) for span in spans]
            for line in own.imports:
                found.imports.append(
                    line._replace(span=_moved(line.span, offset), scope=line.scope and line.scope + offset)
                )
            found.attributes.extend(_moved(span, offset) for span in own.attributes)
    return found


def _moved(span: Span, offset: int) -> Span:
    return span[0] + offset, span[1] + offset


def _pared_down(word: re.Pattern[str], outline: Outline, block: scanning.Span) -> str:
    """A block's text, with a `pass` of the same length for each run of statements that lacks the word."""
    text, stand_ins = outline.file.text, []
    indent = scanning.INDENT.search(outline.structure, *block)
    stand_in = f"{indent[1] if indent else ''}pass #"
    statements = scanning.batches_in(outline.structure, block, 1)
    for has_word, group in groupby(statements, lambda statement: bool(word.search(text, *statement))):
        spans = list(group)
        start, end = run = scanning.Span(spans[0].start, spans[-1].end)
        for suite in scanning.suites_in(outline.structure, run) if has_word else ():
            stand_ins.append((suite.span, _pared_down(word, outline, suite.span)))
        if not has_word and end - start > len(stand_in):
            stand_ins.append((run, f"{stand_in.ljust(end - start - 1, '#')}\n"))
    return scanning.replaced(text, block, stand_ins)


@lru_cache(maxsize=64)
def _symbols_in(text: str) -> dict[str, Symbols]:
    return with_tree(text, lambda tree: _Reader(tree, text).read())


class _Reader:
    def __init__(self, tree: libcst.Module, text: str) -> None:
        from libcst import metadata

        wrapper = metadata.MetadataWrapper(tree, unsafe_skip_copy=True)
        self._tree = tree
        self._symbols: dict[str, Symbols] = defaultdict(lambda: Symbols(defaultdict(list), [], []))
        self._scopes: Any = wrapper.resolve(metadata.ScopeProvider)
        self._positions: Any = wrapper.resolve(metadata.PositionProvider)
        self._line_starts = SourceFile(None, text).line_starts  # type: ignore[arg-type]
        self._numbers: dict[Any, int] = {}
        scopes = {scope for scope in self._scopes.values() if scope}
        self._accesses = {access.node: access for scope in scopes for access in scope.accesses}

    def read(self) -> dict[str, Symbols]:
        import libcst as cst

        pending: list[tuple[Any, Any, bool]] = [(self._tree, self._scopes.get(self._tree), False)]
        while pending:
            node, scope, is_type = pending.pop()
            scope, children = self._scopes.get(node) or scope, node.children
            if isinstance(node, cst.Name):
                self._variable(node.value, self._span(node), scope, node)
            elif isinstance(node, cst.SimpleString) and is_type:
                self._quoted(node, scope)
            elif isinstance(node, cst.Attribute):
                self._symbols[node.attr.value].attributes.append(self._span(node.attr))
                children = [node.value]
            elif isinstance(node, cst.Import | cst.ImportFrom):
                self._import(node, scope)
                children = []
            elif isinstance(node, cst.Arg | cst.MatchKeywordElement):
                children = [node.value if isinstance(node, cst.Arg) else node.pattern]
            types = _type_parts(node, is_type)
            pending.extend((child, scope, child in types) for child in children)
        return self._symbols

    def _span(self, node: Any) -> Span:
        found = self._positions[node]
        start, end = (self._line_starts[position.line - 1] + position.column for position in (found.start, found.end))
        return start, end

    def _holder(self, name: str, scope: Any, node: Any = None) -> int:
        from libcst.metadata import BuiltinScope, ClassScope, GlobalScope

        access = self._accesses.get(node)
        # Only in a class body can a name mean the outer variable first and the class's own afterwards.
        bindings = access.referents if access and isinstance(scope, ClassScope) else scope[name]
        holder = next((binding.scope for binding in bindings), None)
        if holder is None or isinstance(holder, GlobalScope | BuiltinScope):
            return MODULE_SCOPE
        return self._numbers.setdefault(holder, len(self._numbers) + 1)

    def _variable(self, name: str, span: Span, scope: Any, node: Any = None) -> None:
        self._symbols[name].variables[self._holder(name, scope, node)].append(span)

    def _quoted(self, node: Any, scope: Any) -> None:
        start = self._span(node)[0] + len(node.prefix) + len(node.quote)
        code = _INNER_STRING.sub(lambda match: " " * len(match[0]), node.raw_value)
        for word in re.finditer(r"(\.\s*)?([^\W\d]\w*)", code):
            span = (start + word.start(2), start + word.end(2))
            if word[1]:
                self._symbols[word[2]].attributes.append(span)
            else:
                self._variable(word[2], span, scope)

    def _import(self, node: Any, scope: Any) -> None:
        from libcst import ImportFrom, ImportStar
        from libcst.helpers import get_full_name_for_node

        for alias in () if isinstance(node.names, ImportStar) else node.names:
            bound = alias.evaluated_alias or alias.evaluated_name.partition(".")[0]
            start = self._span(alias.asname.name if alias.asname else alias.name)[0]
            self._variable(bound, (start, start + len(bound)), scope)
            if isinstance(node, ImportFrom):
                module = (node.module and get_full_name_for_node(node.module)) or ""
                found = (module, len(node.relative), self._span(alias.name), alias.evaluated_alias)
                self._symbols[alias.evaluated_name].imports.append(ImportedName(*found, self._holder(bound, scope)))


def _type_parts(node: Any, is_type: bool) -> list[Any]:
    """The children of a node in which a string is a type's name."""
    import libcst as cst

    if isinstance(node, cst.Annotation):
        return [node.annotation]
    if isinstance(node, cst.TypeAlias):
        return [node.value]
    if isinstance(node, cst.Arg | cst.SubscriptElement | cst.Index | cst.List | cst.Element | cst.BinaryOperation):
        return list(node.children) if is_type else []
    head = node.func if isinstance(node, cst.Call) else node.value if isinstance(node, cst.Subscript) else None
    name = head.attr.value if isinstance(head, cst.Attribute) else head.value if isinstance(head, cst.Name) else ""
    if isinstance(node, cst.Call):
        bound = [argument for argument in node.args if argument.keyword and argument.keyword.value == "bound"]
        return list(node.args[:1]) if name in ("cast", "ForwardRef") else bound if name == "TypeVar" else []
    if isinstance(node, cst.Subscript) and name != "Literal" and (is_type or name in _GENERICS):
        return list(node.slice[:1] if name == "Annotated" else node.slice)
    return []
