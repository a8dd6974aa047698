import subprocess
import sys

import pytest

from agentme_tools.evals.model.faults import InvalidFilesError
from agentme_tools.evals.stages.setup import load_setup
from agentme_tools.lint.eval_folders import EXAMPLE, EXAMPLE_PROJECT
from tests.support.lint import lint_files, write_project

CASES = f"{EXAMPLE}/dataset/cases.jsonl"
CONFIG = f"{EXAMPLE}/evaluators.yaml"
SCRIPT = f"{EXAMPLE}/eval-basic.py"


def findings(changes, **options):
    files = {path: text for path, text in (EXAMPLE_PROJECT | changes).items() if text is not None}
    return lint_files(files, "evals", preamble="", **options)


def test_a_complete_eval_is_clean_beside_folders_that_are_no_evals():
    others = {"evals/_metrics/a.jsonl": "", "evals/.cache/a": "", "evals/results/a": "", ".gitignore": "results/"}
    assert findings(others) == []


@pytest.mark.parametrize("name", ["eval-basic.py", "Makefile", "dataset/README.md", "dataset/dataset.schema.json"])
def test_a_missing_file_is_reported_once(name):
    [finding] = findings({f"{EXAMPLE}/{name}": None})
    assert (finding.rule, finding.message) == ("eval-layout", f"`eval-basic` has no `{name}`.")


@pytest.mark.parametrize("name", ["RefundCheck", "eval_refund_check", "eval-Refund-check", "eval-refund--check"])
def test_a_misnamed_folder_gets_its_proper_name(name):
    [finding] = findings({f"evals/{name}/notes.txt": ""})
    assert "`eval-refund-check`" in finding.help


def test_each_missing_target_is_named():
    found = findings({f"{EXAMPLE}/Makefile": ".PHONY: eval run\nall:\n"})
    assert [each.message[-7:] for each in found] == ["`eval`.", " `run`."]


def test_an_eval_that_the_root_does_not_run_is_shown_at_the_root_target():
    [finding] = findings(
        {"Makefile": "test:\n\tpytest\n\neval:\n\t$(MAKE) -C evals/eval-other eval\n"}, paths=["evals"]
    )
    assert (finding.rule, finding.place.path.name, finding.place.line) == ("eval-makefile", "Makefile", 4)
    [finding] = findings({"Makefile": None})
    assert "no root Makefile" in finding.message


def test_lint_and_the_runner_find_the_same_faults(tmp_path):
    rows = '{"id": "a", "input": 1, "expected": "refnd"}\n\n{"id": "a", "input": 1, "expected": "refund"}\n{'
    found = findings({CASES: rows, CONFIG: "evaluators:\n- name: a\n  type: exact\n"}, root=tmp_path)
    with pytest.raises(InvalidFilesError) as raised:
        load_setup(tmp_path / EXAMPLE)
    assert [(each.place.path, each.place.line, each.message) for each in found] == list(raised.value.faults)
    assert [(each.rule, each.place.line) for each in found] == [
        ("eval-dataset", 1),
        ("eval-dataset", 3),
        ("eval-dataset", 4),
        ("eval-config", 3),
    ]


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-16", "\r\n"), ("utf-8", "\r"), ("utf-8-sig", "\n")])
def test_the_line_is_right_however_the_file_was_saved(encoding, line_end):
    rows = ['{"input": "a\u2028b \u0a0a", "expected": "refund"}'] * 2 + ['{"input": 1}']
    [finding] = findings({CASES: line_end.join(rows).encode(encoding)})
    assert (finding.place.line, finding.place.text) == (3, '{"input": 1}')


def test_names_that_the_script_may_supply_are_not_doubted():
    changes = {
        CASES: '{"input": 1, "expected": "refund", "evaluators": ["polite"]}',
        CONFIG: "metrics: [{name: m, value: $scorer.polite.score}]",
    }
    assert [each.rule for each in findings(changes)] == ["eval-dataset", "eval-config"]
    assert findings(changes | {SCRIPT: "main(__file__, scorers=[polite])"}) == []


def test_a_custom_script_is_never_run(tmp_path):
    script = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef score(expected, actual): return 1"
    config = "evaluators: [{name: a, type: custom-script, config: {path: 's.py:score'}}]"
    assert findings({CONFIG: config, f"{EXAMPLE}/s.py": script}) == []
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("files", [{}, EXAMPLE_PROJECT | {CONFIG: ""}])
def test_nothing_heavy_is_imported_unless_an_eval_was_asked_about(files, tmp_path):
    write_project(tmp_path, files | {"a.py": ""})
    code = (
        "import sys, pathlib; from agentme_tools.lint.engine import lint, RuleChoice;"
        "assert not lint([pathlib.Path('a.py')], RuleChoice(['evals'])).crashes;"
        "print([name for name in ('jsonschema', 'pydantic', 'yaml', 'agentme_tools.evals') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout == "[]\n"
