"""The command line of an eval's script."""

import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import click

from agentme_tools.errors import ExitStatus, escape_unencodable_output, explain
from agentme_tools.evals.inputs.settings import Settings, with_signature_of
from agentme_tools.evals.model.golden import is_golden
from agentme_tools.files.plain_text import printable_lines

_FILE = click.Path(dir_okay=False)


@with_signature_of(Settings)
def main(script: str | Path, target: object = None, **settings: Any) -> NoReturn:
    """Run the eval with the flags in `sys.argv`, print its summary, and exit with its status."""
    settings["target"] = target
    command = _command(Path(script).name, settings, by_type=is_golden(Path(script).parent))
    escape_unencodable_output()
    command.callback = lambda **flags: sys.exit(int(_run(script, settings, **flags)))
    command.main(prog_name=Path(script).name)


def _command(name: str, settings: dict[str, Any], *, by_type: bool) -> click.Command:
    def option(flag: str, text: str, **details: Any) -> click.Option:
        key = flag.removeprefix("--")
        if type(default := settings.get(key, getattr(Settings, key, None))) in (int, float):
            text += f"  [default: {default:g}]"
        return click.Option([flag], help=text, **details)

    names = settings.get("variants")
    variants = f"  [{'|'.join(map(str, names))}]" if isinstance(names, Mapping) and names else ""
    options = [
        option("--no-enforce", "Exit 0 whatever the result.", is_flag=True),
        option("--concurrency", "Cases to run at once.", type=int, metavar="N"),
        option("--timeout", "Seconds for a case's target and scorers together.", type=float, metavar="S"),
        option("--retries", "Retries after a 429, a 5xx or a lost connection.", type=int, metavar="N"),
        option("--repeats", "Run each case N times, and report those that flip.", type=int, metavar="N"),
        option("--limit", "Run the first N cases. Such a run can't pass.", type=int, metavar="N"),
        option("--only", "Run these cases. Such a run can't pass.", multiple=True, metavar="ID,.."),
        option(
            "--tag", "Run the cases with any of these tags. Such a run can't pass.", multiple=True, metavar="TAG,.."
        ),
        option("--variant", f"Try another target, leaving the baseline alone.{variants}", metavar="NAME"),
        option("--reuse", "Call the target and the judges only for what is new or changed.", is_flag=True),
        option("--resume", "Go on with the last run, and repeat no finished call.", is_flag=True),
        option("--rescore", "Score the last run's outputs again, without calling the target.", is_flag=True),
        option("--journal", "The run to resume, rescore or reuse.", type=click.Path(True, dir_okay=False)),
        option("--junit", "Also write JUnit XML.", type=_FILE),
        option("--html", "Also write an HTML report.", type=_FILE),
        option("--experiment", "The MLflow experiment to log the run in.", metavar="NAME"),
        option("--no-tracing", "Log no traces, which is faster.", is_flag=True),
        option("--verbose", "Show a traceback on errors.", is_flag=True),
    ]
    if by_type:
        options = [
            option("--type", "The type of test to run, or all. It is required.", metavar="TYPE|all"),
            option("--groups", "Run the entries of these groups. Such a run can't pass.", metavar="A,B"),
            option("--human-review", "Run the entries that a person reviews, of any type.", is_flag=True),
            # The standard keeps whatever decides a result in the script.
            *(other for other in options if other.name != "repeats"),
        ]
    report, command = ("report-<type>.md", f"{name} --type=all") if by_type else ("eval-report.md", name)
    return click.Command(
        name,
        params=list(options),
        help=(
            f"Run this eval, log it in MLflow and write {report}.\n\n"
            "Exit status: 0 PASS, 1 FAIL, 2 could not run, 3 INCONCLUSIVE or PARTIAL, 130 interrupted."
        ),
        epilog=f"\b\nExample:\n  python {command} --concurrency 16 --junit results.xml\n  python {command} --resume",
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _run(
    script: str | Path, settings: dict[str, Any], *, no_enforce: bool, no_tracing: bool, verbose: bool, **flags: Any
) -> ExitStatus:
    given = {name: value for name, value in flags.items() if value is not None and value is not False and value != ()}
    if "only" in given:
        given["only"] = [name.strip() for names in given["only"] for name in names.split(",") if name.strip()]
        if not given["only"]:
            raise click.BadParameter("name at least one case.", param_hint="--only")
    if "type" in flags and not {"type", "human_review"} & {*given, *settings}:
        raise click.UsageError("Missing option '--type'. Name one type of test, or write --type=all.")
    if no_tracing:
        given["tracing"] = False
    try:
        with _terminate_as_interrupt(), _fewer_collections():
            from agentme_tools.evals.reports.terminal import render_summary
            from agentme_tools.evals.runner import run_eval

            folder = Path(script).parent.resolve()
            run = run_eval(script, **settings | given)
            summary = render_summary(run, folder)
    except KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        return ExitStatus.INTERRUPTED
    except (Exception, SystemExit) as error:
        if verbose:
            traceback.print_exc()
        click.echo(f"error: {printable_lines(explain(error))}", err=True)
        return ExitStatus.COULD_NOT_RUN
    try:
        click.echo(summary, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:  # `| head` must not change the exit status
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return ExitStatus.OK if no_enforce else run.exit_status


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """CI cancels a job with SIGTERM."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Imports and graphs allocate so much that Python's default spends a tenth of the CPU looking for cycles."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 20_000))
    try:
        yield
    finally:
        gc.set_threshold(*before)
