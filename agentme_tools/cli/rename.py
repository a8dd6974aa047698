"""`agentme rename`."""

from pathlib import Path

import click

from agentme_tools.cli.analysis import repaired_roots, tell, without_garbage_collection
from agentme_tools.cli.base import agentme_command
from agentme_tools.files.plain_text import counted, printable, shown_path


@agentme_command("rename", example="agentme rename draft draft_reply_llm\nagentme rename tools search_tool src --diff")
@click.argument("old")
@click.argument("new")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False, path_type=Path))
@click.option("--diff", is_flag=True, help="Print what would change, and write nothing.")
@click.option("--force", is_flag=True, help="Go on though code that watches a run may still look for OLD.")
def command(old: str, new: str, paths: tuple[Path, ...], diff: bool, force: bool) -> None:
    """Rename a node everywhere: edges, routers, constants, its function, its verdict's key and its diagram.

    Every workflow under PATH with a node OLD is changed. State keys and other strings that only happen to be equal
    stay, and mentions that can't be proved are listed. If the graph wouldn't stay the same, nothing is written.
    """
    root, *_ = repaired_roots(paths)
    with without_garbage_collection():
        from agentme_tools.lint.fixes import plan_rename, write_plans

        plan = plan_rename(old, new, paths, force=force)
    if diff:
        click.echo(plan.diff(), nl=False)
    else:
        write_plans(root, [plan])
        for path in sorted(plan.contents):
            click.echo(printable(f"changed {shown_path(path)}"))
    for note in plan.notes:
        tell(note)
    extent = f"{counted(plan.fixed, 'workflow')}, {counted(len(plan.contents), 'file')}"
    tell(f"{'Would rename' if diff else 'Renamed'} `{old}` to `{new}` ({extent}).")
