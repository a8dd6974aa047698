"""Recognising a project's own reducer as one that only adds the new value to the old."""

from agentme_tools.source import syntax


def is_plain_sum(function: syntax.Function) -> bool:
    """`return old + new`, and nothing else."""
    result = _result(function)
    is_sum = isinstance(result, syntax.Operation) and all(isinstance(each, syntax.Name) for each in result.operands)
    return is_sum and len(function.body) == 1 and always_appends(function)


def always_appends(function: syntax.Function) -> bool:
    """It ends in `old + new` or `[*old, *new]`, and before that at most provides for a missing `old`."""
    names = [each.name.id for each in function.parameters]
    if len(names) != 2 or [_name_behind(each) for each in _summands(_result(function))] != names:
        return False
    return all(_tests_only(statement, names[0]) for statement in function.body[:-1])


def _result(function: syntax.Function) -> syntax.Expr | None:
    last = function.body[-1] if function.body else None
    return last.value if isinstance(last, syntax.Jump) and last.kind == "return" else None


def _summands(result: syntax.Expr | None) -> list[syntax.Expr]:
    if isinstance(result, syntax.Operation) and result.operators == ["Add"]:
        return result.operands
    if isinstance(result, syntax.Display) and result.kind == "list":
        spread = [each.value for each in result.items if isinstance(each, syntax.Starred)]
        return spread if len(spread) == len(result.items) else []
    return []


def _name_behind(operand: syntax.Expr) -> str | None:
    """The `x` of `x` or of `x or []`."""
    if isinstance(operand, syntax.Boolean) and operand.operator == "or":
        operand = operand.operands[0]
    return operand.id if isinstance(operand, syntax.Name) else None


def _tests_only(statement: syntax.Statement, name: str) -> bool:
    """`if not name:` or `if name is None:`."""
    test = statement.arms[0].test if isinstance(statement, syntax.If) and len(statement.arms) == 1 else None
    if isinstance(test, syntax.Comparison) and test.operators == ["Is"]:
        return _name_behind(test.operands[0]) == name
    return isinstance(test, syntax.Unary) and test.operator == "Not" and _name_behind(test.value) == name
