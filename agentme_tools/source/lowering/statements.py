"""Lowering statements."""

from collections.abc import Callable, Mapping
from typing import Any

import libcst as cst

from agentme_tools.source import syntax
from agentme_tools.source.lowering.expressions import ExpressionLowering, MakeBody
from agentme_tools.source.scanning import Span, docstring_of
from agentme_tools.source.syntax import Expr, Statement


class StatementLowering(ExpressionLowering):
    def __init__(
        self,
        text: str,
        position: int,
        make_body: MakeBody,
        left_out: Mapping[int, Span],
        signatures: Mapping[int, Callable[[], syntax.Signature]],
    ) -> None:
        """The bodies and the signatures that the tree lacks are given by the position of their definition's name."""
        super().__init__(text, position, make_body)
        self._left_out, self._signatures = left_out, signatures

    def signature(self, node: Any) -> syntax.Signature:
        return self.parameters(node.params), self.annotation(node.returns)

    def _body(self, name: syntax.Name, node: cst.BaseSuite) -> syntax.Body:
        if span := self._left_out.get(name.start):
            self.position = span.end
            return self.make_body(span, None)
        start, statements = self.position, self.block(node)
        return self.make_body(Span(start, self.position), statements)

    def block(self, node: Any) -> list[Statement]:
        return [lowered for statement in node.body for lowered in self.method_for(statement)(statement)]

    _lower_SimpleStatementLine = block

    def _clause(self, keyword: str, node: Any) -> list[Statement]:
        if node is None:
            return []
        self.take(keyword)
        return self.block(node.body)

    def _lower_Expr(self, node: cst.Expr) -> list[Statement]:
        value = self.expression(node.value)
        return [] if isinstance(value, syntax.Constant | syntax.Opaque) else [syntax.Evaluate(value)]

    def _lower_Pass(self, node: cst.Pass) -> list[Statement]:
        self.take("pass")
        return []

    def _lower_Assign(self, node: cst.Assign) -> list[Statement]:
        return [
            syntax.Assign(
                [self.expression(target.target) for target in node.targets], None, self.expression(node.value)
            )
        ]

    def _lower_AnnAssign(self, node: cst.AnnAssign) -> list[Statement]:
        return [
            syntax.Assign([self.expression(node.target)], self.annotation(node.annotation), self.optional(node.value))
        ]

    def _lower_AugAssign(self, node: cst.AugAssign) -> list[Statement]:
        operator = type(node.operator).__name__.removesuffix("Assign")
        return [syntax.AugmentedAssign(self.expression(node.target), operator, self.expression(node.value))]

    def _lower_TypeAlias(self, node: cst.TypeAlias) -> list[Statement]:
        self.take("type")
        name = self.name(node.name)
        self._skip_type_parameters(node.type_parameters)
        # LangGraph doesn't look inside a `type` alias, so its value must not be taken for the annotation.
        return [syntax.Assign([name], None, syntax.Opaque(self.expression(node.value).start, self.position))]

    def _lower_Del(self, node: cst.Del) -> list[Statement]:
        return [syntax.Delete(self.after("del", node.target))]

    def _lower_Assert(self, node: cst.Assert) -> list[Statement]:
        test = self.after("assert", node.test)
        self.optional(node.msg)
        return [syntax.Evaluate(test)]

    def _lower_Return(self, node: cst.Return) -> list[Statement]:
        start, value = self.take("return"), self.optional(node.value)
        return [syntax.Jump("return", start, self.position, value)]

    def _lower_Raise(self, node: cst.Raise) -> list[Statement]:
        start, value = self.take("raise"), self.optional(node.exc)
        if node.cause:
            self.after("from", node.cause.item)
        return [syntax.Jump("raise", start, self.position, value)]

    def _lower_Break(self, node: cst.Break | cst.Continue) -> list[Statement]:
        keyword = type(node).__name__.lower()
        return [syntax.Jump(keyword, self.take(keyword), self.position, None)]

    _lower_Continue = _lower_Break

    def _lower_Global(self, node: cst.Global | cst.Nonlocal) -> list[Statement]:
        self.take(type(node).__name__.lower())
        return [syntax.Declare([self.name(item.name).id for item in node.names])]

    _lower_Nonlocal = _lower_Global

    def _dotted(self, node: Any) -> str:
        attributes = []
        while isinstance(node, cst.Attribute):
            attributes.append(node.attr)
            node = node.value
        return ".".join(self.name(part).id for part in (node, *reversed(attributes)))

    def _as_name(self, node: cst.AsName | None) -> str | None:
        return None if node is None else getattr(self.after("as", node.name), "id", None)

    def _lower_Import(self, node: cst.Import) -> list[Statement]:
        if not isinstance(node, cst.Import):
            self.take("lazy")
        self.take("import")
        return [syntax.Import(self._dotted(alias.name), 0, None, self._as_name(alias.asname)) for alias in node.names]

    def _lower_ImportFrom(self, node: cst.ImportFrom) -> list[Statement]:
        if not isinstance(node, cst.ImportFrom):
            self.take("lazy")
        self.take("from")
        module, level = self._dotted(node.module) if node.module else "", len(node.relative)
        self.take("import")
        if isinstance(node.names, cst.ImportStar):
            return [syntax.Import(module, level, "*", None)]
        imports: list[Statement] = [
            syntax.Import(module, level, self._dotted(alias.name), self._as_name(alias.asname)) for alias in node.names
        ]
        if node.rpar:
            self.take(")")
        return imports

    _lower_LazyImport, _lower_LazyImportFrom = _lower_Import, _lower_ImportFrom

    def _lower_If(self, node: Any) -> list[Statement]:
        arms: list[syntax.Arm] = []
        while isinstance(node, cst.If):
            arms.append(syntax.Arm(self.after("elif" if arms else "if", node.test), self.block(node.body)))
            node = node.orelse
        if node is not None:
            arms.append(syntax.Arm(None, self._clause("else", node)))
        return [syntax.If(arms)]

    def _skip_async(self, node: cst.For | cst.With | cst.FunctionDef) -> None:
        if node.asynchronous:
            self.take("async")

    def _lower_For(self, node: cst.For) -> list[Statement]:
        self._skip_async(node)
        target, subject = self.after("for", node.target), self.after("in", node.iter)
        return [syntax.Loop(target, subject, self.block(node.body), self._clause("else", node.orelse))]

    def _lower_While(self, node: cst.While) -> list[Statement]:
        test = self.after("while", node.test)
        return [syntax.Loop(None, test, self.block(node.body), self._clause("else", node.orelse))]

    def _lower_With(self, node: cst.With) -> list[Statement]:
        self._skip_async(node)
        self.take("with")
        managers, targets = [], []
        for item in node.items:
            managers.append(self.expression(item.item))
            targets.append(self.after("as", item.asname.name) if item.asname else None)
        return [syntax.With(managers, targets, self.block(node.body))]

    def _lower_Try(self, node: cst.Try | cst.TryStar) -> list[Statement]:
        body, handlers = self._clause("try", node), []
        for handler in node.handlers:
            start, caught = self.take("except"), self.optional(handler.type)
            end = self.position
            handlers.append(syntax.Handler(start, end, caught, self._as_name(handler.name), self.block(handler.body)))
        return [syntax.Try(body, handlers, self._clause("else", node.orelse), self._clause("finally", node.finalbody))]

    _lower_TryStar = _lower_Try

    def _lower_Match(self, node: cst.Match) -> list[Statement]:
        subject, cases = self.after("match", node.subject), []
        for case in node.cases:
            self.take("case")
            captures: list[str] = []
            values = self._pattern(case.pattern, captures)
            guard = self.after("if", case.guard) if case.guard else None
            cases.append(syntax.Case(values, captures, guard, self.block(case.body)))
        return [syntax.Match(subject, cases)]

    def _pattern(self, node: cst.CSTNode, captures: list[str]) -> list[Expr] | None:
        if isinstance(node, cst.MatchValue | cst.MatchSingleton):
            return [self.expression(node.value)]
        if isinstance(node, cst.MatchOr):
            options = [self._pattern(option.pattern, captures) for option in node.patterns]
            return [value for option in options for value in option or ()] if all(options) else None
        if isinstance(node, cst.MatchAs | cst.MatchStar):
            inner = getattr(node, "pattern", None)
            values = self._pattern(inner, captures) if inner else []
            if inner:
                self.take("as")
            if node.name:
                captures.append(self.name(node.name).id)
            else:
                self.take("_")
            return values
        for child in node.children:
            if isinstance(child, cst.BaseExpression):
                lowered = self.expression(child)
                if isinstance(node, cst.MatchMapping) and isinstance(lowered, syntax.Name):
                    captures.append(lowered.id)
            elif type(child).__name__.startswith("Match"):
                self._pattern(child, captures)
        return None

    def _skip_type_parameters(self, node: cst.TypeParameters | None) -> None:
        for parameter in node.params if node else ():
            self.name(parameter.param.name)
            self.optional(getattr(parameter.param, "bound", None))
            self.optional(parameter.default)

    def _lower_FunctionDef(self, node: cst.FunctionDef) -> list[Statement]:
        decorators = [self.expression(decorator.decorator) for decorator in node.decorators]
        self._skip_async(node)
        self.take("def")
        name = self.name(node.name)
        self._skip_type_parameters(node.type_parameters)
        signature = self._signatures.get(name.start) or self.signature(node)
        header = (name.id, signature, decorators, node.asynchronous is not None)
        body = self._body(name, node.body)
        docstring = docstring_of(body.text) if name.start in self._left_out else node.get_docstring(clean=False)
        return [syntax.FunctionDef(syntax.Function(name.start, name.end, *header, body, docstring))]

    def _lower_ClassDef(self, node: cst.ClassDef) -> list[Statement]:
        decorators = [self.expression(decorator.decorator) for decorator in node.decorators]
        self.take("class")
        name = self.name(node.name)
        self._skip_type_parameters(node.type_parameters)
        bases = self.arguments([*node.bases, *node.keywords])
        return [syntax.ClassDef(name, bases, decorators, self._body(name, node.body))]
