"""Walking the blocks of statements without evaluating them."""

from collections.abc import Iterator

from agentme_tools.source import syntax


def blocks_of(statement: syntax.Statement) -> list[list[syntax.Statement]]:
    """The blocks of a statement that belong to the same scope."""
    if isinstance(statement, syntax.If):
        return [arm.body for arm in statement.arms]
    if isinstance(statement, syntax.Match):
        return [case.body for case in statement.cases]
    if isinstance(statement, syntax.Try):
        return [statement.body, *(each.body for each in statement.handlers), statement.orelse, statement.final]
    if isinstance(statement, syntax.Loop):
        return [statement.body, statement.orelse]
    return [statement.body] if isinstance(statement, syntax.With) else []


def definitions_in(
    body: list[syntax.Statement], owner: str | None = None
) -> Iterator[tuple[syntax.Statement, str | None]]:
    """The statements outside functions, each with the class that it stands in."""
    for statement in body:
        yield statement, owner
        if isinstance(statement, syntax.ClassDef):
            yield from definitions_in(statement.body, statement.name.id)
        for block in blocks_of(statement):
            yield from definitions_in(block, owner)


def names_bound(statement: syntax.Statement) -> list[str]:
    """The names that a definition or a plain assignment binds."""
    if isinstance(statement, syntax.FunctionDef):
        return [statement.function.name]
    if isinstance(statement, syntax.ClassDef):
        return [statement.name.id]
    targets = statement.targets if isinstance(statement, syntax.Assign) and statement.value else []
    return [target.id for target in targets if isinstance(target, syntax.Name)]
