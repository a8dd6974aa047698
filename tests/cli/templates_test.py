"""The templates of `init`, under both versions of the standard."""

import json
import runpy
import shutil
import sys

import pytest

from tests.support.eval_project import project  # noqa: F401
from tests.support.scaffolds import agentme, assert_clean, new_project, run, snapshot, succeed

TEMPLATES = ["support", "agent", "minimal"]


@pytest.mark.parametrize("version", ["0.19", "0.33"])
@pytest.mark.parametrize("template", TEMPLATES)
def test_each_meets_its_version_with_the_longest_names_and_with_additions(tmp_path, template, version):
    names = ["--package", "p" * 40, "--workflow", "w" * 35]
    root = new_project(tmp_path, "--template", template, "--standard", version, "--provider", "anthropic", *names)
    succeed("new-workflow", "sum_up", cwd=root)
    succeed("new-eval", "sum-up", cwd=root)
    assert_clean(root)

    before = snapshot(root)
    succeed("graph", "--write", cwd=root)
    assert snapshot(root) == before


@pytest.mark.parametrize("version", ["0.21", "0.24", "0.25", "0.32"])
def test_the_versions_between_get_the_layout_that_they_had(tmp_path, version):
    succeed("lint", "--strict", cwd=new_project(tmp_path, "--template", "minimal", "--standard", version))


def test_an_unknown_version_is_refused(tmp_path):
    result = agentme("init", "--standard", "0.4", cwd=tmp_path)
    assert (result.exit_code, snapshot(tmp_path)) == (2, {})
    assert '"0.33"' in result.stderr


@pytest.mark.parametrize(
    ("template", "version", "reports"),
    [
        ("support", "0.33", ["report-bias", "report-functional", "report-repeatability", "report-smoke"]),
        ("agent", "0.19", ["eval-report"]),
        ("minimal", "0.33", ["report-functional", "report-smoke"]),
    ],
)
def test_the_first_eval_passes_without_a_key(project, monkeypatch, template, version, reports):  # noqa: F811
    root = new_project(project.root, "--template", template, "--standard", version, name=f"{template}_desk")
    (script,) = root.glob("evals/**/eval*.py")
    monkeypatch.setenv("MODEL_PROVIDER", "stand-in")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", project.store.uri)
    monkeypatch.syspath_prepend(root / "lib/src")
    monkeypatch.setattr(sys, "argv", [script.name, "--no-tracing", *(["--type=all"] if version == "0.33" else [])])

    with pytest.raises(SystemExit) as stop:
        runpy.run_path(str(script), run_name="__main__")

    assert stop.value.code == 0
    assert sorted(path.stem for path in script.parent.glob("*.md")) == reports
    assert all("measures no model" in path.read_text() for path in script.parent.glob("*.md"))


@pytest.mark.parametrize(("template", "sample"), [("support", "support_reply"), ("agent", "order_assistant")])
def test_a_deleted_sample_is_named_only_in_langgraph_json(tmp_path, template, sample):
    root = new_project(tmp_path, "--template", template)
    succeed("new-workflow", "sum_up", cwd=root)
    shutil.rmtree(root / f"lib/src/help_desk/app/workflows/{sample}_workflow")
    shutil.rmtree(root / "evals/eval-basic")
    (root / f"lib/tests/{sample}_workflow_test.py").unlink()

    files = {path: content for path, content in snapshot(root).items() if not path.startswith(".xdrs")}
    assert [path for path, content in files.items() if sample.encode() in (content or b"")] == ["langgraph.json"]
    assert "no eval to run" in run("make", "eval", cwd=root, status=2)
    assert f"There is no module `help_desk.app.workflows.{sample}" in agentme("lint", cwd=root).stdout
    config = json.loads((root / "langgraph.json").read_text())
    del config["graphs"][f"{sample}_workflow"]
    (root / "langgraph.json").write_text(json.dumps(config))
    assert_clean(root)


@pytest.mark.parametrize(("system", "programs", "other"), [("", "bin", "Scripts"), ("Windows_NT", "Scripts", "bin")])
def test_make_finds_the_environment_on_each_system(tmp_path, system, programs, other):
    root = new_project(tmp_path, "--template", "minimal", "--standard", "0.33")
    (root / ".env").touch()
    goals = ["setup", "all", "lint-fix", "eval", "run-cli", "setup-secrets", "dev-mlflow"]

    commands = run("make", "--dry-run", f"OS={system}", *goals, cwd=root)

    assert f"../../../.venv/{programs}/python eval.py --type=all" in commands
    assert f".venv/{other}" not in commands
    assert ".venv" not in (root / ".pre-commit-config.yaml").read_text()
