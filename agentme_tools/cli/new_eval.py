"""`agentme new-eval`."""

import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from agentme_tools.cli.analysis import without_garbage_collection
from agentme_tools.cli.base import agentme_command
from agentme_tools.cli.importing import file_options

EXAMPLE = """agentme new-eval routing --from tickets.csv
agentme new-eval tone --target shop.graph:graph --input-key message --output-key reply"""


@agentme_command("new-eval", example=EXAMPLE)
@click.argument("name")
@click.option("--target", metavar="MODULE:ATTR", help="The graph or function.  [default: the project's one workflow]")
@click.option("--input-key", metavar="K", help="Pass each row's input as {K: input}.")
@click.option("--output-key", metavar="K", help="Score this key of the target's result.")
@file_options
def command(
    name: str,
    target: str | None,
    input_key: str | None,
    output_key: str | None,
    rows_file: Path | None,
    input_column: str | None,
    expected_column: str | None,
    encoding: str | None,
) -> None:
    """Add an eval, and hook it into `make eval`.

    It goes in evals/eval-NAME/. NAME is lower-case words joined by hyphens.
    """
    from agentme_tools.cli.scaffolding import for_shell, print_advice, print_files
    from agentme_tools.files.project_root import find_project_root
    from agentme_tools.scaffold.evaluation import EVALS, EvalRequest, plan_eval
    from agentme_tools.scaffold.layout import installs_itself
    from agentme_tools.scaffold.names import eval_folder_name

    root = find_project_root(Path.cwd())
    request = EvalRequest(name, target, input_key, output_key, rows_file, input_column, expected_column, encoding)
    with without_garbage_collection():
        plan = plan_eval(root, request)
    plan.apply()

    print_files(plan)
    steps = []
    make = f"make -C {for_shell(root / EVALS / eval_folder_name(name))}"
    if not installs_itself(root) and not (root / ".venv/bin/agentme").exists():
        if find_spec("mlflow") is None:
            from agentme_tools.installation import requirement

            steps.append((f"pip install {shlex.quote(requirement('runtime'))}", ""))
        if shutil.which("agentme") is None:
            make += " " + shlex.quote(f"PYTHON={shlex.quote(sys.executable)}")
    steps += [(f"{make} run", "write eval-report.md"), (f"{make} eval", "and enforce the thresholds")]
    print_advice(plan.notes, steps)
