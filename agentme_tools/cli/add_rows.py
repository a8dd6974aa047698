"""`agentme add-rows`."""

from itertools import islice
from pathlib import Path

import click

from agentme_tools.cli.base import agentme_command
from agentme_tools.cli.importing import file_options

EXAMPLE = """agentme add-rows triage --from reported.xlsx --tag reported
agentme add-rows support --from-traces production --filter "trace.status = 'ERROR'\""""


@agentme_command("add-rows", example=EXAMPLE)
@click.argument("name")
@file_options
@click.option("--from-traces", "experiment", metavar="EXPERIMENT", help="Take the inputs of this experiment's traces.")
@click.option("--filter", "condition", metavar="FILTER", help="Only the traces that meet this MLflow filter.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N traces.")
@click.option("--input-key", metavar="K", help="The key that holds a row's input.  [default: the script's]")
@click.option("--tag", "tags", multiple=True, help="Give the new rows this tag.")
def command(
    name: str,
    rows_file: Path | None,
    input_column: str | None,
    expected_column: str | None,
    encoding: str | None,
    experiment: str | None,
    condition: str | None,
    limit: int | None,
    input_key: str | None,
    tags: tuple[str, ...],
) -> None:
    """Add rows to an eval's dataset, from a file or from MLflow traces, leaving out duplicates.

    A row that comes without a right answer can't pass until you fill one in.
    """
    if (rows_file is None) == (experiment is None):
        raise click.UsageError("Give either --from FILE or --from-traces EXPERIMENT.")
    if rows_file and (condition or limit):
        raise click.UsageError("--filter and --limit choose traces, so they go with --from-traces.")
    if experiment and (input_column or expected_column or encoding):
        raise click.UsageError(
            "--input-column, --expected-column and --encoding describe a file, so they go with --from."
        )
    from agentme_tools.cli.scaffolding import for_shell, print_advice, print_files
    from agentme_tools.evals.inputs.dataset import Record
    from agentme_tools.evals.storage.mlflow.reading_store import project_around, reading_store
    from agentme_tools.evals.storage.mlflow.saved_traces import TracedRequests
    from agentme_tools.scaffold.evals.adding_rows import GrowingDataset, find_eval
    from agentme_tools.scaffold.evals.importing import import_rows
    from agentme_tools.scaffold.evals.trace_rows import rows_of

    root = project_around(Path.cwd())
    folder = find_eval(root, name)
    dataset = GrowingDataset(root, folder)
    form = dataset.input_form(input_key)
    if rows_file:
        imported = import_rows(
            rows_file,
            input_column=input_column,
            expected_column=expected_column,
            input_key=form.key,
            output_key=dataset.settings.get("output_key"),
            encoding=encoding,
            adding_to=dataset.schema,
        )
        records, notes = imported.records, imported.notes
    else:
        with reading_store(root) as client:
            traces = TracedRequests(client, experiment or "")
            found = list(islice(traces.search(condition), limit))
            notes = [] if found else [f"`{experiment}` has no trace{' that meets the filter' if condition else ''}."]
            records = [Record(0, row) for row in rows_of(traces, found, form, notes)]
    plan = dataset.plan_additions(rows_file or Path(f"the traces of {experiment}"), records, tags)
    plan.apply()

    print_files(plan)
    steps = [(f"make -C {for_shell(folder)} run ARGS=--reuse", "call the target only for the new rows")]
    print_advice([*plan.notes, *notes], steps if plan.new_files or plan.extended_files else [])
