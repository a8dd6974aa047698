"""The results as Markdown, padded so that it reads well in a terminal too."""

import os
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from importlib.metadata import version
from pathlib import Path

import psutil

from tests.benchmarks.measuring import Job, require
from tests.benchmarks.rows import LimitRow, Row
from tests.benchmarks.workspace import PEERS

_RESULTS = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- /results -->)", re.DOTALL)


def render(rows: Sequence[Row | LimitRow], jobs: Sequence[Job], load: float) -> str:
    targets = _table(["Work", "Ours", "Against", "Ratio", "Target", "Holds"], [_row_cells(row) for row in rows])
    costs = _table(["Program", "Runs", "Wall", "Range", "CPU", "Peak memory"], [_job_cells(job) for job in jobs])
    return f"{targets}\n{costs}\n{_conditions(load)}\n"


def write_into(page: Path, results: str) -> None:
    text, found = _RESULTS.subn(lambda _: results, page.read_text(encoding="utf-8"))
    require(found, f"{page} has no <!-- results --> and <!-- /results --> to write between")
    page.write_text(text, encoding="utf-8")


def _row_cells(row: Row | LimitRow) -> list[str]:
    if isinstance(row, LimitRow):
        counts = ", ".join(f"{count} {name}" for name, count in row.counts.items())
        return [
            row.work,
            counts,
            "",
            "",
            f"{row.limit}{' each' * (len(row.counts) > 1)}",
            "yes" if row.holds else "**no**",
        ]
    target = "none" if row.target is None else f"{row.target:g}" + (f", {row.megabytes} MB" if row.megabytes else "")
    if row.failed:
        return [row.work, "", "", "", target, "**failed**"]
    ours, against = _time(row.ours.cost.wall), _time(row.against.cost.wall)
    if row.megabytes or row.scaling:
        ours += f", {row.ours.cost.megabytes:,.0f} MB"
    if row.scaling:
        against += f", {row.against.cost.megabytes:,.0f} MB"
        ratio = "wall {:.1f}, CPU {:.1f}, memory {:.1f}".format(*row.ratios)
    else:
        against += (
            f" ({row.against.name.split(', ')[0]})" if row.target and not row.against.name.startswith("agentme") else ""
        )
        ratio = f"{row.ratios[0]:.{2 if row.ratios[0] >= 0.05 else 3}f}"
    return [row.work, ours, against, ratio, target, "" if row.target is None else "yes" if row.holds else "**no**"]


def _job_cells(job: Job) -> list[str]:
    if job.fault:
        return [job.name, "", "**failed**", "", "", ""]
    walls, (wall, cpu, megabytes) = [cost.wall for cost in job.costs], job.cost
    spread = f"{_time(min(walls))} to {_time(max(walls))}" if len(walls) > 1 else ""
    whole_process = ["", ""] if cpu is None else [_time(cpu), f"{megabytes:,.0f} MB"]
    return [job.name, str(len(walls)), _time(wall), spread, *whole_process]


def _time(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.05 else f"{seconds * 1000:.2g} ms"


def _table(header: list[str], body: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    lines = [header, ["-" * width for width in widths], *body]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def _conditions(load: float) -> str:
    processor = platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[0]
    ours = [f"{name} {version(name)}" for name in ("agentme-tools", "libcst", "langgraph", "mlflow")]
    return (
        f"Measured on {date.today()}: {processor}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, Python {platform.python_version()}, "
        f"load average {load:.1f} at the start.\n"
        f"Versions: {', '.join([*ours, *(pin.replace('==', ' ') for pin in PEERS)])}."
    )
