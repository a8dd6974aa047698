"""Running programs in turn, and what each run cost."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

PROGRAMS = Path(__file__).parent / "programs"
_TIMEOUT_SECONDS = 900
_SAMPLING_SECONDS = 0.1
_FOREIGN_SETTINGS = ("MLFLOW_", "LANGSMITH_", "LANGCHAIN_", "LOGFIRE_", "OTEL_", "PYTHON")


class BenchmarkError(Exception):
    """A program or the set-up didn't do its work, so there is no figure."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise BenchmarkError(fault)


class Cost(NamedTuple):
    wall: float
    cpu: float | None = None
    megabytes: float | None = None


@dataclass(eq=False)
class Job:
    """A program to measure. `check` gets its output, and returns seconds if the program timed itself."""

    name: str
    command: Sequence[str | Path]
    folder: Path
    check: Callable[[str], float | None]
    runs: int
    statuses: tuple[int, ...] = (0,)
    prepare: Callable[[], object] = lambda: None
    warm_up: bool = False
    costs: list[Cost] = field(default_factory=list)
    fault: str | None = None

    @property
    def cost(self) -> Cost:
        return Cost(*(None if None in values else median(values) for values in zip(*self.costs, strict=True)))

    def run(self) -> Cost:
        self.prepare()
        cost, status, output, errors = _run(self.command, self.folder)
        require(status in self.statuses, f"exit status {status}: {(errors or output).strip()[-300:]}")
        try:
            seconds = self.check(output)
        except (ValueError, LookupError, OSError) as error:
            raise BenchmarkError(f"unexpected result ({error!r}): {errors.strip()[-300:]}") from error
        return cost if seconds is None else Cost(seconds)


def measure_in_turn(jobs: Sequence[Job], runs: int | None, tell: Callable[[str], None]) -> None:
    """One run of each job after another, so that a busy minute slows them all alike."""
    for turn in range(runs or max(job.runs for job in jobs)):
        for job in jobs:
            if job.fault or turn >= (runs or job.runs):
                continue
            try:
                if job.warm_up and turn == 0:
                    job.run()
                job.costs.append(job.run())
                tell(f"{job.name}: {job.costs[-1].wall:.3g} s")
            except BenchmarkError as error:
                job.fault = str(error)
                tell(f"{job.name} FAILED: {error}")


def clean_environment() -> dict[str, str]:
    """Without the settings that would send a benchmark's runs to someone's real store or service."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN_SETTINGS)}
    return kept | {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}


def _run(command: Sequence[str | Path], folder: Path) -> tuple[Cost, int, str, str]:
    output, errors = folder.parent / "stdout", folder.parent / "stderr"
    launch = [sys.executable, "-I", "-S", PROGRAMS / "stopwatch.py", output, errors, *command]
    options = {"cwd": folder, "env": clean_environment(), "stdin": subprocess.DEVNULL, "start_new_session": True}
    with psutil.Popen(launch, stdout=subprocess.PIPE, **options) as stopwatch:
        try:
            sampled = _peak_of_descendants(stopwatch)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(stopwatch.pid, signal.SIGKILL)
            raise
        reading = stopwatch.stdout.read()
    require(reading, f"{command[0]} could not be started")
    wall, cpu, largest, status = json.loads(reading)
    cost = Cost(wall, cpu, max(largest, sampled) / 1e6)
    return cost, status, output.read_text(errors="replace"), errors.read_text(errors="replace")


def _peak_of_descendants(stopwatch: psutil.Popen) -> int:
    """The kernel reports only the largest process, so several at once must be sampled and summed."""
    peak = 0
    for _ in range(int(_TIMEOUT_SECONDS / _SAMPLING_SECONDS)):
        with suppress(psutil.TimeoutExpired):
            stopwatch.wait(_SAMPLING_SECONDS)
            return peak
        with suppress(psutil.Error):
            peak = max(peak, sum(child.memory_info().rss for child in stopwatch.children(recursive=True)))
    raise BenchmarkError(f"still running after {_TIMEOUT_SECONDS} s")
