"""A tour of agentme-tools on a project that `agentme init` makes. It needs no key.

Usage: demo.py [NEW_FOLDER]. Without a folder, .cache/demo is emptied and used.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from agentme_tools.runtime.runs.store import open_client, tracking_uri

DEFAULT_FOLDER = Path(__file__).resolve().parents[1] / ".cache/demo"
WORKFLOW = Path("lib/src/help_desk/app/workflows/support_reply_workflow")
# Each compiles without a complaint from LangGraph.
MISTAKES = [
    ("routes.py", '("OK", "INFO")', '("PASS", "INFO")'),
    ("graph.py", '{"order": self._find_order(', '{"orders": self._find_order('),
]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    project, broken = folder / "help-desk", folder / "broken-copy"
    os.environ["MODEL_PROVIDER"] = "stand-in"
    os.environ["PYTHONPATH"] = str(project / "lib/src")  # in place of building the project an environment of its own
    os.environ.pop("MLFLOW_TRACKING_URI", None)

    heading("1. Start a project: a workflow with an agent and a judge loop, its tests and an eval")
    agentme("init", project.name, "--no-input", cwd=folder)

    heading("2. Draw and lint it, without running it")
    agentme("graph", cwd=project)
    agentme("lint", "--strict", cwd=project)

    heading("3. Lint a copy with two mistakes that compile() lets through")
    shutil.copytree(project, broken)
    for name, right, wrong in MISTAKES:
        path = broken / WORKFLOW / name
        path.write_text(path.read_text(encoding="utf-8").replace(right, wrong), encoding="utf-8")
    agentme("lint", cwd=broken, expected_status=1)

    heading("4. Scaffold an eval from a file of cases, and run it")
    print("The model is a stand-in: keyword rules that never see the expected answers. The scores measure no model.\n")
    agentme("new-eval", "routing", "--from", "evals/eval-basic/dataset/cases.jsonl", cwd=project)
    run(["python"], [sys.executable], "evals/eval-routing/eval-routing.py", cwd=project)

    heading("5. Its report")
    print((project / "evals/eval-routing/eval-report.md").read_text(encoding="utf-8"))

    heading("6. The judge's verdicts, read back from MLflow")
    for name, count in verdict_counts(project).items():
        print(f"{name:34}{count:3.0f}")
    print(f"\nThe project is in {project}. `make dev-mlflow` there shows the run and its traces.")


def verdict_counts(project: Path) -> dict[str, float]:
    client = open_client(tracking_uri(project))
    (latest,) = client.search_runs([client.get_experiment_by_name("eval_routing").experiment_id], max_results=1)
    return {name: value for name, value in sorted(latest.data.metrics.items()) if ".verdicts." in name}


def heading(text: str) -> None:
    print(f"\n{text}\n{'=' * len(text)}")


def agentme(*arguments: str, cwd: Path, expected_status: int = 0) -> None:
    run(["agentme"], [sys.executable, "-m", "agentme_tools"], *arguments, cwd=cwd, expected_status=expected_status)


def run(shown: list[str], program: list[str], *arguments: str, cwd: Path, expected_status: int = 0) -> None:
    print(f"$ {shlex.join([*shown, *arguments])}", flush=True)
    status = subprocess.run([*program, *arguments], cwd=cwd, check=False).returncode
    if status != expected_status:
        sys.exit(f"The demo stops here: that command ended with status {status}, and not {expected_status}.")
    print()


if __name__ == "__main__":
    if len(sys.argv) == 1:
        shutil.rmtree(DEFAULT_FOLDER, ignore_errors=True)
    main(Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else DEFAULT_FOLDER)
