"""A project with one eval and an empty MLflow store. Import the fixture `project` into a test module."""

import json
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from agentme_tools.evals import run_eval
from agentme_tools.runtime.runs.store import import_mlflow
from tests.support.files import write_tree
from tests.support.mlflow_store import MlflowStore, copy_store, isolated_mlflow


def numbered_rows(count):
    """Rows that `str.upper` gets right."""
    return [{"input": f"q{number}", "expected": f"Q{number}"} for number in range(1, count + 1)]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


@dataclass(frozen=True)
class EvalProject:
    root: Path
    store: MlflowStore
    name: str = "eval-basic"

    @property
    def folder(self):
        return self.root / "evals" / self.name

    @property
    def script(self):
        return self.folder / f"{self.name}.py"

    @property
    def report(self):
        return (self.folder / "eval-report.md").read_text(encoding="utf-8")

    @property
    def journals(self):
        return sorted((self.folder / ".journal").glob("*.jsonl"))

    def write_rows(self, rows, schema=None):
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        write_tree(self.folder / "dataset", {"rows.jsonl": lines, "dataset.schema.json": json.dumps(schema or {})})

    def write_scorers(self, *entries):
        """Each is a type, or an entry of `evaluators.yaml`. It is named after its type."""
        entries = [{"type": entry} if isinstance(entry, str) else entry for entry in entries]
        listed = [{"name": entry["type"], **entry} for entry in entries]
        write_tree(self.folder, {"evaluators.yaml": json.dumps({"evaluators": listed})})

    def run(self, target, **settings):
        """Run in this process."""
        return run_eval(self.script, target=target, **{"tracing": False} | settings)

    def write_script(self, source, arguments="target=target"):
        call = f"\nfrom agentme_tools.evals import main\nmain(__file__, {arguments})\n"
        write_tree(self.folder, {self.script.name: textwrap.dedent(source) + call})

    def start_script(self, *flags, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen([sys.executable, self.script, *flags], cwd=self.folder, text=True, **options)


@pytest.fixture
def project(tmp_path, monkeypatch):
    import_mlflow()  # without it, every run would start a process to import it in
    monkeypatch.setattr(sys, "path", list(sys.path))
    root = tmp_path / "my project"
    (root / ".xdrs").mkdir(parents=True)
    with isolated_mlflow():
        project = EvalProject(root, MlflowStore(copy_store(root)))
        project.write_rows(numbered_rows(4))
        yield project
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__") or "").startswith(str(root)):
            del sys.modules[name]
