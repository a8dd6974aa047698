"""The command line of `make bench`."""

import os
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.benchmarks.eval_rows import EvalRows
from tests.benchmarks.lint_rows import LintRows
from tests.benchmarks.measuring import BenchmarkError, Job, measure_in_turn
from tests.benchmarks.report import render, write_into
from tests.benchmarks.rows import LimitRow, Row
from tests.benchmarks.workspace import CACHE, ROOT, Workspace, compile_our_bytecode

BENCHMARKS = {
    "small": (LintRows, LintRows.small_file),
    "applications": (LintRows, LintRows.applications),
    "editor": (LintRows, LintRows.editor),
    "corpus": (LintRows, LintRows.corpus),
    "fixes": (LintRows, LintRows.fixes),
    "eval": (EvalRows, EvalRows.thousand_rows),
    "conversations": (EvalRows, EvalRows.conversations),
    "tracing": (EvalRows, EvalRows.tracing),
    "verdict": (EvalRows, EvalRows.verdict),
    "service": (EvalRows, EvalRows.service),
    "hanging-store": (EvalRows, EvalRows.hanging_store),
    "10x-lines": (LintRows, LintRows.ten_corpora),
    "10x-nodes": (LintRows, LintRows.large_graph),
    "10x-parallel": (LintRows, LintRows.parallel_graph),
    "10x-rows": (EvalRows, EvalRows.many_rows),
}


@click.command(epilog='\b\nExample:\n  make bench ARGS="small verdict --runs 5"')
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--runs", type=click.IntRange(min=1), help="Runs of each program. By default 1 to 11, by its length.")
@click.option("--inspect-ai", is_flag=True, help="Run the eval in inspect-ai too, which is slow.")
@click.option("--write", is_flag=True, help="Also put the results in docs/benchmarks.md.")
def main(names: tuple[str, ...], runs: int | None, inspect_ai: bool, write: bool) -> None:
    """Measure agentme-tools beside its peers, and print the results as Markdown.

    Exit status: 0 every target holds, 1 one is missed, 2 a program failed or gave a wrong result.
    """
    if write and names:
        raise click.UsageError("--write replaces all of the page's results, so it needs every benchmark.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the running program is ended too
    load = os.getloadavg()[0]
    CACHE.mkdir(parents=True, exist_ok=True)
    try:
        compile_our_bytecode()
        with TemporaryDirectory(dir=CACHE, prefix="run-") as scratch:
            rows, jobs = _measure(names, runs, Workspace(Path(scratch), _tell), inspect_ai)
        click.echo(results := render(rows, jobs, load), nl=False)
        if faults := [f"{job.name}: {job.fault}" for job in jobs if job.fault]:
            raise BenchmarkError("\n".join(faults))
        if write:
            write_into(ROOT / "docs" / "benchmarks.md", results)
    except BenchmarkError as error:
        _tell(f"error: {error}")
        sys.exit(2)
    sys.exit(0 if all(row.holds for row in rows) else 1)


def _measure(
    names: tuple[str, ...], runs: int | None, workspace: Workspace, with_inspect: bool
) -> tuple[list[Row | LimitRow], list[Job]]:
    families = {LintRows: LintRows(workspace), EvalRows: EvalRows(workspace, with_inspect=with_inspect)}
    groups = [make(families[kind]) for name, (kind, make) in BENCHMARKS.items() if name in names or not names]
    jobs: list[Job] = []
    for group in groups:
        fresh = list(dict.fromkeys(job for row in group for job in row.jobs if job not in jobs))
        measure_in_turn(fresh, runs, _tell)
        jobs += fresh
    return [row for group in groups for row in group], jobs


def _tell(message: str) -> None:
    click.echo(message, err=True)


if __name__ == "__main__":
    main(prog_name="python -m tests.benchmarks")
