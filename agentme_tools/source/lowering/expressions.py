"""Lowering expressions."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from agentme_tools.source import syntax
from agentme_tools.source.limits import MAX_EXPRESSION_DEPTH, check_nesting, too_deep
from agentme_tools.source.lowering.cursor import Cursor
from agentme_tools.source.scanning import Span
from agentme_tools.source.syntax import Expr

_KEYWORD_CONSTANTS = {"True": True, "False": False, "None": None}
_COMPARISON_WORDS = {"In": ("in",), "NotIn": ("not", "in"), "Is": ("is",), "IsNot": ("is", "not")}
_COMPREHENSIONS = {
    "ListComp": ("list", "[", "]"),
    "SetComp": ("set", "{", "}"),
    "DictComp": ("dict", "{", "}"),
    "StarredDictComp": ("dict", "{", "}"),
    "GeneratorExp": ("generator", "", ""),
}
_LONGEST_NUMBER = 30

MakeBody = Callable[[Span, list[syntax.Statement] | None], syntax.Body]
"""Given a body's place, and its statements if they are parsed already."""


class ExpressionLowering(Cursor):
    """Has one `_lower_<libcst class>` method for each kind of node."""

    def __init__(self, text: str, position: int, make_body: MakeBody) -> None:
        super().__init__(text, position)
        self.make_body = make_body
        self._depth = 0
        self._methods: dict[type, Callable[[Any], Any]] = {}

    def method_for(self, node: object) -> Callable[[Any], Any]:
        kind = type(node)
        if kind not in self._methods:
            self._methods[kind] = getattr(self, f"_lower_{kind.__name__}")
        return self._methods[kind]

    def expression(self, node: Any) -> Expr:
        for _ in node.lpar:
            self.take("(")
        self._depth += 1
        if self._depth > MAX_EXPRESSION_DEPTH:
            raise too_deep(f"expressions nested more than {MAX_EXPRESSION_DEPTH} deep", self.text, self.position)
        lowered: Expr = (self._methods.get(type(node)) or self.method_for(node))(node)
        self._depth -= 1
        for _ in node.rpar:
            self.take(")")
        return lowered

    def optional(self, node: cst.BaseExpression | None) -> Expr | None:
        return None if node is None else self.expression(node)

    def name(self, node: cst.Name) -> syntax.Name:
        return syntax.Name(self.take(node.value), self.position, node.value)

    def annotation(self, node: cst.Annotation | None) -> Expr | None:
        if node is None:
            return None
        lowered = self.expression(node.annotation)
        if not (isinstance(lowered, syntax.Constant) and isinstance(lowered.value, str)):
            return lowered
        try:
            check_nesting(lowered.value)
            start = self.text.index(lowered.value, lowered.start, lowered.end)
            inner = ExpressionLowering(self.text, start, self.make_body)
            return syntax.Quoted(lowered.start, lowered.end, inner.expression(cst.parse_expression(lowered.value)))
        except Exception:  # Any text is a legal annotation.
            return syntax.Opaque(lowered.start, lowered.end)

    def arguments(self, arguments: Sequence[cst.Arg]) -> list[syntax.Argument]:
        return [
            syntax.Argument(
                self.name(argument.keyword).id if argument.keyword else None,
                argument.star,
                self.expression(argument.value),
            )
            for argument in arguments
        ]

    def parameters(self, node: cst.Parameters) -> list[syntax.Parameter]:
        groups = (
            ("positional", (*node.posonly_params, *node.params)),
            ("*", (node.star_arg,)),
            ("keyword", node.kwonly_params),
            ("**", (node.star_kwarg,)),
        )
        return [
            syntax.Parameter(
                self.name(parameter.name), kind, self.annotation(parameter.annotation), self.optional(parameter.default)
            )
            for kind, group in groups
            for parameter in group
            if isinstance(parameter, cst.Param)
        ]

    def _lower_Name(self, node: cst.Name) -> Expr:
        word = node.value
        if word in _KEYWORD_CONSTANTS:
            return syntax.Constant(self.take(word), self.position, _KEYWORD_CONSTANTS[word])
        return syntax.Name(self.take(word), self.position, word)

    def _lower_Integer(self, node: cst.Integer | cst.Float) -> Expr:
        start = self.take(node.value)
        if len(node.value) > _LONGEST_NUMBER:
            return syntax.Opaque(start, self.position)
        value = int(node.value, 0) if isinstance(node, cst.Integer) else float(node.value)
        return syntax.Constant(start, self.position, value)

    _lower_Float = _lower_Integer

    def _lower_Imaginary(self, node: cst.Imaginary) -> Expr:
        return syntax.Opaque(self.take(node.value), self.position)

    def _lower_Ellipsis(self, node: cst.Ellipsis) -> Expr:
        return syntax.Opaque(self.take("..."), self.position)

    def _lower_SimpleString(self, node: cst.SimpleString) -> Expr:
        start = self.take(node.value)
        if "b" in node.prefix:
            return syntax.Opaque(start, self.position)
        return syntax.Constant(start, self.position, _unescape(node.raw_value, node.prefix))

    def _lower_ConcatenatedString(self, node: cst.BaseExpression) -> Expr:
        pieces = []
        while isinstance(node, cst.ConcatenatedString):
            pieces.append(self.expression(node.left))
            node = node.right
        pieces.append(self.expression(node))
        texts = [str(piece.value) for piece in pieces if isinstance(piece, syntax.Constant)]
        if len(texts) == len(pieces):
            return syntax.Constant(pieces[0].start, self.position, "".join(texts))
        return syntax.FString(pieces[0].start, self.position, list(pieces))

    def _lower_FormattedString(self, node: Any) -> Expr:
        start = self.take(node.start)
        parts = self._formatted_parts(node.parts, node.start.lower())
        self.take(node.end)
        return syntax.FString(start, self.position, parts)

    def _lower_TemplatedString(self, node: Any) -> Expr:
        return syntax.Opaque(self._lower_FormattedString(node).start, self.position)

    def _formatted_parts(self, nodes: Sequence[Any], prefix: str) -> list[str | Expr]:
        parts: list[str | Expr] = []
        for part in nodes:
            if not hasattr(part, "expression"):
                self.position = self.text.index(part.value, self.position) + len(part.value)
                parts.append(_unescape(part.value.replace("{{", "{").replace("}}", "}"), prefix))
                continue
            start = self.take("{")
            parts.append(self.expression(part.expression))
            if part.conversion:
                self.take(part.conversion)
            if part.format_spec is not None:
                self.take(":")
                self._formatted_parts(part.format_spec, prefix)
            self.take("}")
            if part.conversion or part.format_spec or part.equal:
                parts.append(syntax.Opaque(start, self.position))
        return parts

    def _lower_Attribute(self, node: Any) -> Expr:
        trailers: list[cst.Attribute | cst.Call | cst.Subscript] = []
        while isinstance(node, cst.Attribute | cst.Call | cst.Subscript) and not (trailers and node.lpar):
            trailers.append(node)
            node = node.func if isinstance(node, cst.Call) else node.value
        base = self.expression(node)
        start = self.text.rindex("(", 0, base.start + 1) if node.lpar else base.start
        links: list[syntax.Attribute | syntax.Call | syntax.Subscript] = []
        for trailer in reversed(trailers):
            if isinstance(trailer, cst.Attribute):
                links.append(syntax.Attribute(self.take(trailer.attr.value), self.position, trailer.attr.value))
            elif isinstance(trailer, cst.Call):
                opening, arguments = self.take("("), self.arguments(trailer.args)
                links.append(syntax.Call(opening, self.take(")") + 1, arguments))
            else:
                opening, index = self.take("["), self._index(trailer)
                links.append(syntax.Subscript(opening, self.take("]") + 1, index))
        return syntax.Chain(start, self.position, base, links)

    _lower_Call = _lower_Subscript = _lower_Attribute

    def _index(self, node: cst.Subscript) -> Expr:
        start = self.position
        items: list[Expr] = []
        for element in node.slice:
            part: Any = element.slice
            if isinstance(part, cst.Index):
                items.append(self.expression(part.value))
            else:
                bounds = [self.optional(bound) for bound in (part.lower, part.upper, part.step)]
                items.append(syntax.Slice(start, self.position, bounds))
        return items[0] if len(items) == 1 else syntax.Display(start, self.position, "tuple", items)

    def _elements(self, elements: Sequence[cst.BaseElement]) -> list[Expr]:
        return [
            self.expression(element if isinstance(element, cst.StarredElement) else element.value)
            for element in elements
        ]

    def _lower_StarredElement(self, node: cst.StarredElement) -> Expr:
        start, value = self.take("*"), self.expression(node.value)
        return syntax.Starred(start, self.position, value)

    def _lower_Tuple(self, node: cst.Tuple) -> Expr:
        start, items = self.position, self._elements(node.elements)
        return syntax.Display(items[0].start if items else start, self.position, "tuple", items)

    def _lower_List(self, node: cst.List) -> Expr:
        start, items = self.take("["), self._elements(node.elements)
        return syntax.Display(start, self.take("]") + 1, "list", items)

    def _lower_Set(self, node: cst.Set) -> Expr:
        start, items = self.take("{"), self._elements(node.elements)
        return syntax.Display(start, self.take("}") + 1, "set", items)

    def _lower_Dict(self, node: cst.Dict) -> Expr:
        start = self.take("{")
        keys, values = [], []
        for element in node.elements:
            keys.append(self.expression(element.key) if isinstance(element, cst.DictElement) else None)
            values.append(self.expression(element.value))
        return syntax.DictDisplay(start, self.take("}") + 1, keys, values)

    def _lower_ListComp(self, node: Any) -> Expr:
        kind, opening, closing = _COMPREHENSIONS[type(node).__name__]
        start = self.take(opening) if opening else None
        key = self.optional(getattr(node, "key", None))
        element = self.expression(node.elt if hasattr(node, "elt") else node.value)
        clauses, clause = [], node.for_in
        while clause is not None:
            if clause.asynchronous:
                self.take("async")
            target, iterable = self.after("for", clause.target), self.after("in", clause.iter)
            clauses.append(
                syntax.Clause(target, iterable, [self.after("if", condition.test) for condition in clause.ifs])
            )
            clause = clause.inner_for_in
        if closing:
            self.take(closing)
        return syntax.Comprehension(
            element.start if start is None else start, self.position, kind, key, element, clauses
        )

    _lower_SetComp = _lower_GeneratorExp = _lower_DictComp = _lower_StarredDictComp = _lower_ListComp

    def after(self, keyword: str, node: cst.BaseExpression) -> Expr:
        self.take(keyword)
        return self.expression(node)

    def _lower_IfExp(self, node: cst.IfExp) -> Expr:
        body, test, orelse = self.expression(node.body), self.after("if", node.test), self.after("else", node.orelse)
        return syntax.Conditional(body.start, self.position, test, body, orelse)

    def _lower_BinaryOperation(self, node: Any) -> Expr:
        steps: list[cst.BinaryOperation] = []
        while isinstance(node, cst.BinaryOperation) and not (steps and node.lpar):
            steps.append(node)
            node = node.left
        operands = [self.expression(node), *(self.expression(step.right) for step in reversed(steps))]
        operators = [type(step.operator).__name__ for step in reversed(steps)]
        return syntax.Operation(operands[0].start, self.position, operands, operators)

    def _lower_BooleanOperation(self, node: Any) -> Expr:
        kind = type(node.operator)
        rights: list[cst.BaseExpression] = []
        while isinstance(node, cst.BooleanOperation) and type(node.operator) is kind and not (rights and node.lpar):
            rights.append(node.right)
            node = node.left
        word = kind.__name__.lower()
        operands = [self.expression(node), *(self.after(word, right) for right in reversed(rights))]
        return syntax.Boolean(operands[0].start, self.position, word, operands)

    def _lower_Comparison(self, node: cst.Comparison) -> Expr:
        operands, operators = [self.expression(node.left)], []
        for target in node.comparisons:
            operators.append(type(target.operator).__name__)
            for word in _COMPARISON_WORDS.get(operators[-1], ()):
                self.take(word)
            operands.append(self.expression(target.comparator))
        return syntax.Comparison(operands[0].start, self.position, operands, operators)

    def _lower_UnaryOperation(self, node: cst.UnaryOperation) -> Expr:
        operator = type(node.operator).__name__
        start = self.take({"Not": "not", "Minus": "-", "Plus": "+", "BitInvert": "~"}[operator])
        value = self.expression(node.expression)
        return syntax.Unary(start, self.position, operator, value)

    def _lower_Await(self, node: cst.Await) -> Expr:
        start, value = self.take("await"), self.expression(node.expression)
        return syntax.Unary(start, self.position, "Await", value)

    def _lower_Yield(self, node: cst.Yield) -> Expr:
        start = self.take("yield")
        value = self.after("from", node.value.item) if isinstance(node.value, cst.From) else self.optional(node.value)
        return syntax.Unary(start, self.position, "Yield", value or syntax.Constant(start, self.position, None))

    def _lower_NamedExpr(self, node: cst.NamedExpr) -> Expr:
        target, value = self.expression(node.target), self.expression(node.value)
        return syntax.Walrus(target.start, self.position, getattr(target, "id", ""), value)

    def _lower_Lambda(self, node: cst.Lambda) -> Expr:
        start, end = self.take("lambda"), self.position
        parameters = self.parameters(node.params)
        value = self.expression(node.body)
        body = self.make_body(Span(value.start, self.position), [syntax.Jump("return", value.start, value.end, value)])
        return syntax.Function(start, end, "<lambda>", (parameters, None), [], False, body, None)


def _unescape(raw: str, prefix: str) -> str:
    if "\\" not in raw or "r" in prefix:
        return raw
    try:
        with warnings.catch_warnings(action="ignore"):  # unknown escapes in the user's strings
            return raw.encode("latin-1", "backslashreplace").decode("unicode_escape")
    except UnicodeError:
        return raw
