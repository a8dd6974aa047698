from collections.abc import Iterator
from pathlib import Path

from agentme_tools.conventions import EVAL_NAME, EVAL_PREFIX, name_words
from agentme_tools.lint.context import Context
from agentme_tools.lint.eval_folders import EXAMPLE, EXAMPLE_PROJECT, clause, folders_in_evals, is_well_named
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule

_README = f"{EXAMPLE}/dataset/README.md"


@project_rule(
    severity="error",
    summary="An eval's folder is misnamed, or lacks one of the standard files.",
    explanation="""
        Each folder of `evals/` is `eval-<name>`, in lower-case words joined by hyphens. It holds `eval-<name>.py`, a
        `Makefile`, and a `dataset/` with a `README.md` and a `dataset.schema.json`. `agentme new-eval` writes them all.

        A folder that starts with `_` or `.`, or that git ignores, is no eval.
    """,
    bad={"evals/RefundCheck/dataset/README.md": "# Support requests"},
    good={_README: "# Support requests"},
    preamble="",
    given={path: text for path, text in EXAMPLE_PROJECT.items() if path != _README},
    enforces=clause("01-an-eval-must-have-the-standard-files"),
)
def check(context: Context) -> Iterator[Finding]:
    for folder in context.shared(folders_in_evals, context):
        if not is_well_named(folder):
            advice = f"Rename it `{_proper_name(folder)}`, or `_{folder.name}` if it is no eval."
            yield Finding(context.place(folder), f"The folder `{folder.name}` isn't named `eval-<name>`.", advice)
            continue
        wanted = {
            f"{folder.name}.py": "Add the script that runs the eval.",
            "Makefile": "Add one with the targets `eval` and `run`.",
            "dataset/README.md": "Say there what the data is, how it was made, how good it is and how to read it.",
            "dataset/dataset.schema.json": "Add a JSON Schema that describes one row.",
        }
        for name, advice in wanted.items():
            if not (folder / name).is_file():
                yield Finding(context.place(folder), f"`{folder.name}` has no `{name}`.", advice)


def _proper_name(folder: Path) -> str:
    name = "-".join(word for word in name_words(folder.name) if word not in ("eval", "evals"))
    return EVAL_PREFIX + (name if EVAL_NAME.fullmatch(name) else "<name>")
