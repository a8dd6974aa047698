"""`agentme new-workflow`."""

from pathlib import Path

import click

from agentme_tools.cli.base import agentme_command


@agentme_command("new-workflow", example="agentme new-workflow summarise_ticket")
@click.argument("name")
@click.option("--package", metavar="NAME", help="The package to add it to, if the project has several.")
def command(name: str, package: str | None) -> None:
    """Add a workflow, with its tests and diagram.

    It drafts an answer and revises it until a judge approves. NAME gets the suffix _workflow if it lacks it.
    """
    from agentme_tools.cli.scaffolding import for_shell, print_advice, print_files
    from agentme_tools.files.project_root import find_project_root
    from agentme_tools.scaffold.layout import installs_itself
    from agentme_tools.scaffold.names import WORKFLOW_SUFFIX, workflow_name
    from agentme_tools.scaffold.workflow import plan_workflow

    root = find_project_root(Path.cwd())
    plan = plan_workflow(root, name, package=package)
    plan.apply()

    print_files(plan)
    if installs_itself(root):
        check = "make lint test" if root == Path.cwd() else f"make -C {for_shell(root)} lint test"
    else:
        check = f"pytest {for_shell(root / next(path for path in plan.new_files if path.name.endswith('_test.py')))}"
    eval_name = workflow_name(name).removesuffix(WORKFLOW_SUFFIX).replace("_", "-")
    print_advice(plan.notes, [(check, "offline, with no key"), (f"agentme new-eval {eval_name}", "give it an eval")])
