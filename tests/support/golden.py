import json
from dataclasses import dataclass

import pytest

from tests.support.eval_project import EvalProject
from tests.support.files import write_tree

NAME = "workflow-refunds/eval-basic"


def entry(*types, given="a", expected="A", **fields):
    """An entry of these types. Only those that are compared with other outputs have no expected one."""
    compared = set(types) <= {"bias", "repeatability"}
    return {
        "$schema": "../dataset.schema.json",
        "test_types": list(types),
        "input": given,
        "expected_output": None if compared else expected,
        **fields,
    }


def write_golden(folder, entries, schema=None):
    """Entries by name, as objects or as the content of their files."""
    files = {
        f"data/{name}{'' if '.' in name else '.json'}": json.dumps(value, indent=1) if type(value) is dict else value
        for name, value in entries.items()
    }
    return write_tree(folder / "golden_dataset", {"dataset.schema.json": json.dumps(schema or {}), **files})


@dataclass(frozen=True)
class GoldenProject(EvalProject):
    @property
    def script(self):
        return self.folder / "eval.py"

    def write(self, schema=None, **entries):
        write_golden(self.folder, entries, schema)

    def report_of(self, test_type):
        """With each run of spaces as one, so that a table's padding doesn't matter."""
        lines = (self.folder / f"report-{test_type}.md").read_text(encoding="utf-8").splitlines()
        return "\n".join(" ".join(line.split()) for line in lines)

    @property
    def reports(self):
        return sorted(path.stem.removeprefix("report-") for path in self.folder.glob("*.md"))


@pytest.fixture
def golden(project):
    return GoldenProject(project.root, project.store, NAME)
