"""`agentme lint`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agentme_tools.cli.analysis import repaired_roots, tell, without_garbage_collection
from agentme_tools.cli.base import agentme_command, wants_colour
from agentme_tools.errors import AgentmeError, ExitStatus
from agentme_tools.files.plain_text import counted, shown_path
from agentme_tools.lint.reporters import FORMATS, render

if TYPE_CHECKING:
    from agentme_tools.lint.engine import LintResult, RuleChoice

_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


@agentme_command("lint", example="agentme lint\nagentme lint src --select wiring --strict\nagentme lint --fix")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False, path_type=Path))
@click.option("--select", multiple=True, metavar="R,..", help="Run only these rules or groups.")
@click.option("--ignore", multiple=True, metavar="R,..", help="Leave these rules or groups out.")
@click.option("--strict/--no-strict", default=None, help="Fail on warnings too.")
@click.option("--format", "output_format", type=click.Choice(FORMATS), default="text", help="How to print findings.")
@click.option("--statistics", is_flag=True, help="Print how many findings each rule has, in place of the findings.")
@click.option("--fix", is_flag=True, help="Apply the fixes that can't change behaviour.")
@click.option("--unsafe-fixes", is_flag=True, help="With --fix or --diff: also rename nodes and state classes.")
@click.option("--diff", is_flag=True, help="Print what --fix would change, and write nothing.")
@click.option("--baseline", type=_FILE, help="Report only findings that this file doesn't hold.")
@click.option("--no-baseline", is_flag=True, help="Report the findings that the baseline holds too.")
@click.option("--write-baseline", type=_FILE, help="Accept today's findings by writing them to this file.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
@click.option("--verbose", is_flag=True, help="Show a traceback on errors.")
def command(
    paths: tuple[Path, ...],
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    strict: bool | None,
    output_format: str,
    statistics: bool,
    fix: bool,
    unsafe_fixes: bool,
    diff: bool,
    baseline: Path | None,
    no_baseline: bool,
    write_baseline: Path | None,
    no_cache: bool,
    verbose: bool,
) -> int:
    """Check LangGraph workflows for wiring bugs and against the standard, without running them.

    Exits with 1 if there is an error or, with --strict, a warning.
    """
    if baseline and no_baseline:
        raise AgentmeError("--baseline and --no-baseline contradict each other. Pass one of them.")
    if diff and (write_baseline or output_format not in ("text", "concise")):
        other = "--write-baseline" if write_baseline else f"--format {output_format}"
        raise AgentmeError(f"--diff prints a patch and nothing else. Run {other} without it.")
    if statistics and (diff or write_baseline or output_format in ("sarif", "github")):
        other = "--diff" if diff else "--write-baseline" if write_baseline else f"--format {output_format}"
        raise AgentmeError(f"--statistics prints counts as text or JSON, and nothing else. Run {other} without it.")
    if select and not _words(select):
        raise AgentmeError("--select names no rule or group. `agentme rule` lists them.")
    repaired_roots(paths)
    with without_garbage_collection():
        from agentme_tools.lint.engine import RuleChoice, lint

        choice = RuleChoice(
            _words(select) or None, _words(ignore), False if no_baseline or write_baseline else baseline
        )
        if fix or diff:
            changes = _fix(choice, paths, unsafe=unsafe_fixes, preview=diff)
            if diff:
                return ExitStatus.FAILED if changes else ExitStatus.OK
        elif unsafe_fixes:
            tell("note: --unsafe-fixes changes nothing by itself. Add --fix to apply the fixes, or --diff to see them.")
        result = lint(paths, choice, use_cache=not no_cache)
        if write_baseline and not result.crashes:
            return _write_baseline(result, write_baseline, output_format)
        may_fold = output_format == "text" and not (select or baseline)
        sys.stdout.write(_report(result, output_format, paths, statistics=statistics, may_fold=may_fold))
        _print_summary(result, output_format, offer_fixes=not (fix and unsafe_fixes))
        if result.crashes:
            return _report_crashes(result, verbose)
        return ExitStatus.FAILED if result.fails(strict) else ExitStatus.OK


def _words(options: Sequence[str]) -> list[str]:
    return ",".join(options).replace(",", " ").split()


def _report(result: LintResult, output_format: str, paths: Sequence[Path], *, statistics: bool, may_fold: bool) -> str:
    from agentme_tools.lint.reporters.first_run import folded_report, is_first_run
    from agentme_tools.lint.reporters.statistics import statistics_json, statistics_table

    colour = wants_colour(sys.stdout)
    if statistics:
        return (
            statistics_json(result.findings) if output_format == "json" else statistics_table(result.findings, colour)
        )
    if may_fold and is_first_run(result):
        return folded_report(result, paths, colour)
    return render(result, output_format, colour=colour)


def _print_summary(result: LintResult, output_format: str, *, offer_fixes: bool) -> None:
    from agentme_tools.lint.reporters.summary import summary

    sys.stdout.flush()
    if output_format not in ("json", "sarif"):
        stream = sys.stdout if output_format == "text" else sys.stderr
        stream.write(summary(result, wants_colour(stream), offer_fixes=offer_fixes))
        stream.flush()


def _fix(choice: RuleChoice, paths: Sequence[Path], *, unsafe: bool, preview: bool) -> bool:
    """Returns whether any file changes."""
    from agentme_tools.files.project_root import paths_by_project
    from agentme_tools.lint.engine import Linter
    from agentme_tools.lint.fixes import plan_fixes, write_plans

    linters = [Linter(root, own_paths, choice) for root, own_paths in paths_by_project(paths).items()]
    plans = [plan_fixes(linter.check, unsafe=unsafe) for linter in linters]
    contents = {path for plan in plans for path in plan.contents}
    if preview:
        click.echo(b"".join(plan.diff() for plan in plans), nl=False)
    else:
        write_plans(linters[0].project.root, plans)
    for plan in plans:
        for note in plan.notes:
            tell(note)
    fixed = f"{counted(sum(plan.fixed for plan in plans), 'finding')} in {counted(len(contents), 'file')}"
    tell(f"{'Would fix' if preview else 'Fixed'} {fixed}." if contents else "Nothing to fix.")
    return bool(contents)


def _write_baseline(result: LintResult, path: Path, output_format: str) -> int:
    from agentme_tools.lint.engine import LintResult
    from agentme_tools.lint.filters.baseline import write_baseline

    if len(result.projects) > 1:
        raise AgentmeError("These paths lie in several projects, and a baseline belongs to one. Write one for each.")
    project = result.projects[0]
    held = write_baseline(path, project.findings, project.context, project.rules)
    sys.stdout.write(render(LintResult([]), output_format))  # nothing is new now, and a script still gets its report
    tell(f"Wrote {counted(held, 'finding')} to {shown_path(path)}.")
    if project.context.settings.baseline != path.absolute():
        tell(f"Use it with `--baseline {shown_path(path)}`, or name it as `baseline` in [tool.agentme].")
    return ExitStatus.OK


def _report_crashes(result: LintResult, verbose: bool) -> int:
    for crash in result.crashes:
        tell(f"error: {crash.description}")
        if verbose:
            import traceback

            traceback.print_exception(crash.error)
    names = ",".join(dict.fromkeys(crash.rule for crash in result.crashes if crash.rule))
    way_round = f"--ignore {names}" if all(crash.rule for crash in result.crashes) else "excluding the file"
    tell(f"That is a bug in agentme-tools; all else was checked. --verbose shows where, and {way_round} avoids it.")
    return ExitStatus.COULD_NOT_RUN
