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
agentme new-eval tone --target shop.graph:graph --input-key message --output-key reply
agentme new-eval basic --component workflow-triage --from evals/eval-basic"""


@agentme_command("new-eval", example=EXAMPLE)
@click.argument("name")
@click.option("--component", metavar="NAME", help="What is tested, from 0.21 on.  [default: named after the target]")
@click.option(
    "--target",
    metavar="MODULE:ATTR",
    help="The graph or function, or its name in langgraph.json.  [default: the project's one workflow or agent]",
)
@click.option("--input-key", metavar="K", help="Pass each row's input as {K: input}.")
@click.option("--output-key", metavar="K", help="Score this key of the target's result.")
@file_options
def command(
    name: str,
    component: str | None,
    target: str | None,
    input_key: str | None,
    output_key: str | None,
    rows_file: Path | None,
    input_column: str | None,
    expected_column: str | None,
    encoding: str | None,
) -> None:
    """Add an eval, and hook it into `make eval`.

    It goes in evals/eval-NAME/ or evals/COMPONENT/eval-NAME/, as the project's version of the standard asks.
    NAME is lower-case words joined by hyphens. --from also takes the folder of a 0.19 eval, and converts it.
    """
    from agentme_tools.cli.scaffolding import for_shell, print_advice, print_files
    from agentme_tools.files.project_root import find_project_root
    from agentme_tools.scaffold.evals.new_eval import EvalRequest, plan_eval
    from agentme_tools.scaffold.layout import installs_itself

    root = find_project_root(Path.cwd())
    request = EvalRequest(
        name, target, input_key, output_key, rows_file, input_column, expected_column, encoding, component
    )
    with without_garbage_collection():
        plan = plan_eval(root, request)
    plan.apply()

    print_files(plan)
    steps = []
    folder = next(path.parent for path in plan.new_files if path.name == "evaluators.yaml")
    make = f"make -C {for_shell(root / folder)}"
    if not installs_itself(root) and not any(root.glob(".venv/*/agentme*")):
        if find_spec("mlflow") is None:
            from agentme_tools.installation import requirement

            steps.append((f"pip install {shlex.quote(requirement('runtime'))}", ""))
        if shutil.which("agentme") is None:
            make += " " + shlex.quote(f"PYTHON={shlex.quote(sys.executable)}")
    print_advice(plan.notes, [*steps, (f"{make} eval", "write the report, and enforce the thresholds")])
