"""The files of one eval, in the layout of the project's version of the standard."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentme_tools.evals.inputs.config import EDITOR_SCHEMA
from agentme_tools.evals.inputs.dataset import SCHEMA_FILE
from agentme_tools.scaffold.evals.golden_entries import golden_files, types_in
from agentme_tools.scaffold.rendering import json_text, render_tree
from agentme_tools.standard import Standard

EVALS = Path("evals")
SCHEMA_COPY = EVALS / EDITOR_SCHEMA.name
FIRST_PORT = 5100


@dataclass(kw_only=True)
class EvalDesign:
    """What an eval calls and scores, whatever its layout."""

    rows: Sequence[dict[str, Any]]
    schema: dict[str, Any]
    """Of one row."""
    target: str | None = None
    input_key: str | None = None
    output_key: str | None = None
    is_chat: bool = False
    calls_model: bool = True
    min_accuracy: float = 0.85
    min_f1: float | None = 0.8
    imported_from: str | None = None
    columns: tuple[str, str] = ("input", "expected")
    """What the file that the rows came from called their two parts."""
    about: str | None = None
    """The dataset's README, but for its title and how to read it."""
    evaluators: str | None = None
    """The list in evaluators.yaml, in place of the usual one."""
    copied: dict[Path, bytes] = field(default_factory=dict)
    """Files to take as they are, by their place in the eval's folder."""


def render_eval(
    place: Path, standard: Standard, design: EvalDesign, *, connector: str | None, installs_itself: bool, port: int
) -> dict[Path, bytes]:
    """`place` is the eval's folder, from the project's root."""
    values = {
        **vars(design),
        "standard": standard,
        "folder": place.name,
        "script": standard.script_names(place.name)[0],
        "up": "/".join(".." for _ in place.parts),
        "connector": connector,
        "installs_itself": installs_itself,
        "port": None if 1 in standard.eval_depths else port,
        "test_types": types_in(design.rows) if standard.golden_dataset else [],
        "checks_tools": any("expected_tools" in row for row in design.rows),
    }
    if standard.golden_dataset:
        dataset = golden_files(design.rows, design.schema, standard)
    else:
        lines = "".join(f"{json_text(row)}\n" for row in design.rows)
        dataset = {"cases.jsonl": lines, SCHEMA_FILE: f"{json_text(design.schema, indent=2)}\n"}
    return {
        **render_tree("eval", values, into=place),
        **{place / standard.dataset_folder / name: text.encode() for name, text in dataset.items()},
        **{place / path: content for path, content in design.copied.items()},
    }
