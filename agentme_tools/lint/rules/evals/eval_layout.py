from collections.abc import Iterator
from pathlib import Path

from agentme_tools.conventions import EVAL_NAME, EVAL_PREFIX, name_words
from agentme_tools.lint.context import Context
from agentme_tools.lint.eval_folders import EXAMPLE, EXAMPLE_PROJECT, clause, folders_in_evals, is_well_named, script_of
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule
from agentme_tools.standard import NEWEST

_README = f"{EXAMPLE}/dataset/README.md"


@project_rule(
    severity="error",
    summary="An eval's folder is misnamed, or lacks one of the standard files.",
    explanation="""
        Each folder of `evals/` is `eval-<name>`, in lower-case words joined by hyphens. It holds `eval-<name>.py`, a
        `Makefile`, and a `dataset/` with a `README.md` and a `dataset.schema.json`. `agentme new-eval` writes them all.

        Under [version 0.33](standard.md) it is `evals/<component>/eval-<name>`, with `eval.py` and `golden_dataset/`.

        A folder that starts with `_` or `.`, or that git ignores, is no eval. An `evals/` in which nothing has the
        standard's name or dataset is left alone, unless the project has `.xdrs/` or names its standard.
    """,
    bad={"evals/RefundCheck/dataset/README.md": "# Support requests"},
    good={_README: "# Support requests"},
    preamble="",
    given={path: text for path, text in EXAMPLE_PROJECT.items() if path != _README},
    enforces=clause("01-an-eval-must-have-the-standard-files"),
)
def check(context: Context) -> Iterator[Finding]:
    for folder in context.shared(folders_in_evals, context):
        faults = [*_misplaced(folder, context), *(_lacking(folder, context) if is_well_named(folder) else ())]
        yield from (Finding(context.place(path), message, advice) for path, message, advice in faults)


def _misplaced(folder: Path, context: Context) -> Iterator[tuple[Path, str, str]]:
    standard, parent = context.settings.standard, folder.parent
    is_in_component = parent != context.root / "evals"
    if is_in_component and not EVAL_NAME.fullmatch(parent.name):
        advice = f"Rename it `{_hyphenated(parent.name) or '<component>'}`."
        yield parent, f"The component `{parent.name}` isn't named in lower-case words joined by hyphens.", advice
    if is_well_named(folder):
        if not is_in_component and 1 not in standard.eval_depths:
            advice = f"Move it to `evals/<component>/{folder.name}`, where the component is the thing that it tests."
            yield folder, f"`{folder.name}` lies in no component's folder.", advice
    elif not is_in_component and any(is_well_named(folder / name) for name in context.project.listing(folder)):
        advice = f'Set `standard = "{NEWEST}"` in [tool.agentme], or move its evals up into `evals/`.'
        yield folder, f"`{folder.name}` groups evals, which version {standard.version} of the standard doesn't.", advice
    elif not is_in_component and 1 not in standard.eval_depths:
        advice = f"Add one with `agentme new-eval`, or rename it `_{folder.name}` if it is no component."
        yield folder, f"The folder `{folder.name}` holds no `eval-<name>`.", advice
    else:
        proper = EVAL_PREFIX + (_hyphenated(folder.name) or "<name>")
        advice = f"Rename it `{proper}`, or `_{folder.name}` if it is no eval."
        yield folder, f"The folder `{folder.name}` isn't named `eval-<name>`.", advice


def _lacking(folder: Path, context: Context) -> Iterator[tuple[Path, str, str]]:
    dataset = context.settings.standard.dataset_folder
    wanted = {
        script_of(folder, context).name: "Add the script that runs the eval.",
        "Makefile": "Add one with the targets `eval` and `run`.",
        f"{dataset}/README.md": "Say there what the data is, how it was made, how good it is and how to read it.",
        f"{dataset}/dataset.schema.json": "Add a JSON Schema that describes one row.",
    }
    if dataset not in context.project.listing(folder) and "dataset" in context.project.listing(folder):
        wanted = {name: advice for name, advice in wanted.items() if "/" not in name}
        yield folder, f"`{folder.name}` has no `{dataset}/`.", "Convert its `dataset/` with `agentme new-eval --from`."
    for name, advice in wanted.items():
        if not context.project.is_file(folder / name):
            yield folder, f"`{folder.name}` has no `{name}`.", advice


def _hyphenated(name: str) -> str | None:
    words = "-".join(word for word in name_words(name) if word not in ("eval", "evals"))
    return words if EVAL_NAME.fullmatch(words) else None
