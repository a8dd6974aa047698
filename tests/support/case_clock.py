"""A clock for the runner that moves only when a test says so. With it, no deadline depends on the machine's speed."""

from collections import Counter
from types import SimpleNamespace

import pytest

from agentme_tools.evals.running import calling, scheduler
from agentme_tools.evals.scorers import scorer_set

TIMEOUT = 0.02
"""The `timeout` to run with. The runner looks at its clock this often."""


class CaseClock:
    """Each case has a time of its own."""

    def __init__(self):
        self._times, self._watched = Counter(), 0
        self.is_loop_blocked = False
        """While this is set, time passes for the watch on the event loop."""

    def pass_time(self, seconds=1000, case=None):
        """For the case whose code calls this, unless another is given."""
        self._times[_key(case or scheduler._running_case.get())] += seconds

    def case_time(self):
        return self._times[_key(scheduler._running_case.get())]

    def watch_time(self):
        self._watched += self.is_loop_blocked
        return self._watched


def _key(case):
    return case and case.key


@pytest.fixture
def clock(monkeypatch):
    clock, give_up = CaseClock(), calling.CaseRunner.give_up

    def give_up_and_stop(runner, case):
        clock.is_loop_blocked = False
        return give_up(runner, case)

    for module, read in ((calling, clock.case_time), (scorer_set, clock.case_time), (scheduler, clock.watch_time)):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=read))
    monkeypatch.setattr(calling.CaseRunner, "give_up", give_up_and_stop)
    return clock
