"""`exact-diff`: a deep comparison of the output with `expected`."""

from collections.abc import Awaitable
from functools import partial
from typing import Any

from agentme_tools.evals.inputs.config.exact_diff import ExactDiffConfig
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.resilience.threads import in_thread
from agentme_tools.evals.scorers.base import Result, Score, Unavailable
from agentme_tools.evals.scorers.exact_diff.comparison import Comparison, UnmeasurableError
from agentme_tools.evals.scorers.exact_diff.rule_tree import plan_of

MAX_LISTED = 100
_IN_REASON = 3
_SAME = Score(1, "Nothing differs from the expected value.")


class ExactDiff:
    def __init__(self, config: ExactDiffConfig) -> None:
        self._plan = plan_of(config)
        self._may_be_slow = self._plan.searches_for_pairs()

    def __call__(self, row: Row, observation: Observation, deadline: float | None) -> Result | Awaitable[Result]:
        if self._may_be_slow:
            return in_thread(partial(self.compare, row.expected, observation.output))
        return self.compare(row.expected, observation.output)

    def compare(self, expected: Any, actual: Any) -> Result:
        if not self._plan.selects(expected):
            return Unavailable("The rules select nothing in the expected value. Check their paths.")
        try:
            found = list(Comparison().differences(expected, actual, self._plan, ()))
        except UnmeasurableError as error:
            return Unavailable(str(error))
        if not found:
            return _SAME
        more = f"; and {len(found) - _IN_REASON} more" if len(found) > _IN_REASON else ""
        details = {"count": len(found), "differences": [difference.to_json() for difference in found[:MAX_LISTED]]}
        return Score(0, f"{'; '.join(map(str, found[:_IN_REASON]))}{more}.", details)
