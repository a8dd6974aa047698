"""A history's numbers and events as text, for the terminal and the reports."""

from agentme_tools.evals.history.entry import Entry
from agentme_tools.evals.history.rules import Rule, deltas
from agentme_tools.evals.wording.values import MISSING, one_line


def number(value: float | None, unit: str | None = None, digits: int = 4) -> str:
    """That many significant digits, but every digit before the point."""
    if value is None:
        return MISSING
    text = f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e15 else f"{value + 0.0:,.{digits}g}"
    return f"{text} {one_line(unit, 32)}" if unit else text


def value_and_baseline(run: Entry) -> tuple[str, str]:
    """With as many digits as it takes to tell a regressed value from its baseline."""
    apart = (digits for digits in range(4, 17) if number(run.value, None, digits) != number(run.baseline, None, digits))
    digits = next(apart, 4) if run.regressed else 4
    return number(run.value, run.unit, digits), number(run.baseline, run.unit, digits)


def change(value: float | None, baseline: float | None) -> str:
    delta, share = (None, None) if value is None else deltas(value, baseline)
    if not delta:
        return number(delta)
    return f"{'+' if delta > 0 else ''}{number(delta, digits=3)}" + (f" ({share:+,.1%})" if share else "")


def status(run: Entry) -> str:
    if run.accepted:
        return "accepted"
    if run.regressed:
        return "regressed"
    return "neutral" if run.rule.direction == "neutral" else "first run" if run.baseline is None else "ok"


def _strategy(rule: Rule) -> str:
    names = {"last": "the last good value", "best": "the best value", "pinned": "a pinned value"}
    return names.get(rule.strategy, f"the mean of the last {rule.window} good values")


def describe_rule(rule: Rule) -> str:
    if rule.direction == "neutral":
        return "Tracked only: it never regresses."
    tolerances = [number(rule.tolerance)] if rule.tolerance else []
    tolerances += [f"{number(rule.tolerance_pct * 100)}%"] if rule.tolerance_pct else []
    tolerance = f"a tolerance of {' or '.join(tolerances)}" if tolerances else "no tolerance"
    gate = " A regression fails the eval." if rule.gate else ""
    return f"{rule.direction.replace('_', ' ').capitalize()}. Compared with {_strategy(rule)}, with {tolerance}.{gate}"


def describe_regression(run: Entry) -> str:
    value, baseline = value_and_baseline(run)
    allowance = run.rule.allowance(run.baseline or 0)
    beyond = f", beyond the tolerance of {number(allowance, run.unit)}" if allowance else ""
    return f"{run.name} regressed: {value} against a baseline of {baseline}{beyond}."
