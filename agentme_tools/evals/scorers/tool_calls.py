"""`tool-calls`: the tools that were called, and their arguments, are those of the row's `expected_tools`."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from agentme_tools.evals.inputs.config.models import ToolCallsConfig
from agentme_tools.evals.model.faults import shorten, show
from agentme_tools.evals.model.observation import Observation, ToolCall
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import Result, Score, Unavailable
from agentme_tools.evals.scorers.exact_diff.comparison import Comparison
from agentme_tools.evals.scorers.exact_diff.matching import maximum_matching
from agentme_tools.evals.scorers.exact_diff.rule_tree import Plan

_EXACT_DIFF = Plan(selected=True)


class _Expected(NamedTuple):
    name: str
    arguments: Mapping[str, Any] | None

    def argument_difference(self, call: ToolCall) -> str | None:
        found = Comparison().differences(self.arguments, call.arguments, _EXACT_DIFF, ()) if self.arguments else ()
        return next(map(str, found), None)

    def fits(self, call: ToolCall) -> bool:
        return call.name == self.name and self.argument_difference(call) is None


def measure(config: ToolCallsConfig, row: Row, observation: Observation, deadline: float | None) -> Result:
    calls = [call for call in observation.tools if config.include_subagents or not call.by_subagent]
    details: dict[str, Any] = {"actual": [{"name": call.name, "args": call.arguments} for call in calls]}
    for number, call in enumerate(calls, 1):
        if call.name in config.forbidden:
            return Score(0, f"Call {number} is `{call.name}`, which is forbidden.", details)
    if row.expected_tools is None:
        if config.forbidden:
            return Score(1, "No forbidden tool was called.")
        return Unavailable("The row has no `expected_tools`. Add it; [] means that none are expected.")
    expected = [_Expected(*entry) for entry in zip_longest(row.expected_tools, row.expected_arguments)]
    if config.order == "any":
        difference = _difference_in_any_order(expected, calls, allow_extra=config.allow_extra)
    elif not config.allow_extra:
        difference = _difference_by_position(expected, calls)
    else:
        difference = (_difference_in_order if config.order == "in-order" else _difference_in_a_row)(expected, calls)
    if difference is None:
        return Score(
            1, f"The tools were as expected: {shorten(', '.join(call.name for call in calls), 200) or 'none'}."
        )
    wanted = [{"name": name, "args": arguments} if arguments else name for name, arguments in expected]
    return Score(0, difference, {"expected": wanted, **details})


def _difference_by_position(expected: Sequence[_Expected], calls: Sequence[ToolCall], first: int = 1) -> str | None:
    for number, (wanted, call) in enumerate(zip_longest(expected, calls), first):
        if call is None:
            return _missing(wanted, f" as call {number}" if number > 1 else "")
        if wanted is None:
            return _unexpected(number, call)
        if not wanted.fits(call):
            return _mismatch(number, wanted, call)
    return None


def _difference_in_a_row(expected: Sequence[_Expected], calls: Sequence[ToolCall]) -> str | None:
    """Other calls may come before and after. The difference is that of the stretch that fits for longest."""

    def fitting_length(start: int) -> int:
        pairs = list(zip(expected, calls[start:], strict=False))
        return next((index for index, (wanted, call) in enumerate(pairs) if not wanted.fits(call)), len(pairs))

    starts = [index for index, call in enumerate(calls) if expected and call.name == expected[0].name]
    if not starts:
        return _missing(expected[0]) if expected else None
    start = max(starts, key=fitting_length)
    return _difference_by_position(expected, calls[start : start + len(expected)], start + 1)


def _difference_in_order(expected: Sequence[_Expected], calls: Sequence[ToolCall]) -> str | None:
    start = 0
    for wanted in expected:
        rest = range(start, len(calls))
        if (found := next((index for index in rest if wanted.fits(calls[index])), None)) is None:
            return _nearest(wanted, calls, rest, f" after call {start}, `{calls[start - 1].name}`" if start else "")
        start = found + 1
    return None


def _difference_in_any_order(
    expected: Sequence[_Expected], calls: Sequence[ToolCall], *, allow_extra: bool
) -> str | None:
    pairs = maximum_matching(
        len(expected), len(calls), lambda wanted, call: expected[wanted].fits(calls[call]), lambda _: None
    )
    spare = sorted(set(range(len(calls))) - set(pairs.values()))
    for index, wanted in enumerate(expected):
        if index not in pairs:
            return _nearest(wanted, calls, spare, " again" if any(wanted.fits(call) for call in calls) else "")
    return _unexpected(spare[0] + 1, calls[spare[0]]) if spare and not allow_extra else None


def _nearest(wanted: _Expected, calls: Sequence[ToolCall], candidates: Sequence[int], when: str) -> str:
    """For an expected call that nothing fits: the wrong argument of a call to that tool, if there is one."""
    index = next((index for index in candidates if calls[index].name == wanted.name), None)
    return _missing(wanted, when) if index is None else _mismatch(index + 1, wanted, calls[index])


def _mismatch(number: int, wanted: _Expected, call: ToolCall) -> str:
    if call.name != wanted.name:
        return f"Call {number} is `{call.name}`, where `{wanted.name}` was expected."
    return f"Call {number}, `{call.name}`, has a wrong argument. {wanted.argument_difference(call)}."


def _missing(wanted: _Expected, when: str = "") -> str:
    return f"`{wanted.name}` was not called{when}."


def _unexpected(number: int, call: ToolCall) -> str:
    return f"Call {number}, `{call.name}` with {show(call.arguments)}, was not expected."
