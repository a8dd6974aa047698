import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.files.project_standard import project_standard
from agentme_tools.lint.settings import load_settings
from agentme_tools.standard import standard_for
from tests.support.files import write_tree

RECORDS = ".xdrs/agentme/edrs/application"


@pytest.mark.parametrize(
    ("records", "version"),
    [
        ({"156-bias.md": "", "152-types.md": "Entries share a `bias_group`."}, "0.33"),
        ({"156-bias.md": "", "152-types.md": ""}, "0.33"),
        ({"156-bias.md": "", "152-types.md": "Entries share a `comparison_group`."}, "0.32"),
        ({"141-llm.md": "", "152-types.md": ""}, "0.29"),
        ({"040-llm.md": ""}, "0.28"),
        ({"028-evals.md": "", "030-types.md": "", "031-repeats.md": ""}, "0.27"),
        ({"028-evals.md": "", "029-names.md": "", "030-types.md": ""}, "0.25"),
        ({"028-evals.md": "", "029-names.md": ""}, "0.24"),
    ],
)
def test_the_records_tell_the_version(records, version, tmp_path):
    write_tree(tmp_path, {f"{RECORDS}/{name}": text for name, text in records.items()})
    assert project_standard(tmp_path) == load_settings(tmp_path).standard == standard_for(version)


def test_early_records_allow_each_layout_up_to_0_23(tmp_path):
    write_tree(tmp_path, {f"{RECORDS}/028-evals.md": ""})
    standard = project_standard(tmp_path)
    assert (standard.declared, standard.eval_depths, standard.matching_names) == (True, (1, 2), False)
    assert standard.script_names("eval-a") == ["eval-a.py", "eval.py"]


def test_other_records_declare_nothing(tmp_path):
    write_tree(tmp_path, {".xdrs/_local/edrs/application/156-ours.md": "", f"{RECORDS}/003-tooling.md": ""})
    assert project_standard(tmp_path)[:2] == ("0.19", False)


def test_the_setting_outranks_the_records(tmp_path):
    write_tree(tmp_path, {f"{RECORDS}/156-bias.md": "", "lib/pyproject.toml": '[tool.agentme]\nstandard = "0.19"'})
    assert project_standard(tmp_path)[:2] == load_settings(tmp_path).standard[:2] == ("0.19", True)


def test_a_version_in_between_has_the_requirements_of_its_day():
    standard = standard_for("0.25.1")
    assert (standard.golden_dataset, standard.run_enforces, standard.bias_key) == (True, False, None)
    assert "human" in standard.test_types and "human" not in standard_for("0.33").test_types


@pytest.mark.parametrize("value", ["0.33", '"0.34"', '"0.2"', '"latest"', '["0.33"]'])
def test_an_unknown_version_names_the_file_and_the_choices(value, tmp_path):
    write_tree(tmp_path, {"pyproject.toml": f"[tool.agentme]\nstandard = {value}"})
    with pytest.raises(AgentmeError, match=r'pyproject\.toml: `standard` .* must be "0\.19", "0\.33"'):
        project_standard(tmp_path)
