"""`agentme calibrate`."""

import json
from pathlib import Path

import click

from agentme_tools.cli.base import agentme_command
from agentme_tools.files.plain_text import counted, printable, shown_path

EXAMPLE = """agentme calibrate replies --write-template labels.csv
agentme calibrate replies --labels labels.csv"""


@agentme_command("calibrate", example=EXAMPLE)
@click.argument("name")
@click.option(
    "--labels", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A person's pass or fail by case."
)
@click.option(
    "--write-template", "template", type=click.Path(dir_okay=False, path_type=Path), help="Write the sheet to fill in."
)
@click.option("--run", metavar="RUN", help="The start of a run's id, or a variant. By default the last whole run.")
@click.option("--all", "every_case", is_flag=True, help="List every disagreement, not the first 20.")
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="How to print it.")
def command(
    name: str, labels: Path | None, template: Path | None, run: str | None, every_case: bool, output_format: str
) -> None:
    """Compare each llm-judge scorer of an eval's saved run with a person's labels. No model is called."""
    from agentme_tools.evals.calibration.agreement import calibrate
    from agentme_tools.evals.calibration.judged import judged_run
    from agentme_tools.evals.calibration.report import export_calibration, render_calibration
    from agentme_tools.evals.calibration.sheet import write_template
    from agentme_tools.evals.compare.finding import read_one_run

    if template and not labels:
        judged = judged_run(read_one_run(name, run, Path.cwd()))
        write_template(template, judged)
        written = f"Wrote {counted(len(judged.cases), 'case')} of run {judged.run.run_id} to {shown_path(template)}."
        click.echo(printable(f"{written} Write pass or fail in its column `label`, then give it to --labels."))
    elif template or not labels:
        raise click.UsageError("Give either --write-template FILE, for a sheet to fill in, or --labels FILE.")
    elif output_format == "json":
        click.echo(json.dumps(export_calibration(calibrate(name, labels, run, Path.cwd())), indent=2))
    else:
        click.echo(render_calibration(calibrate(name, labels, run, Path.cwd()), every_case=every_case))
