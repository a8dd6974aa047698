import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.lint.catalogue import expand
from agentme_tools.lint.settings import Settings, load_settings, selected_rules
from tests.support.files import write_tree


def test_the_roots_table_wins_and_libs_is_the_fallback(tmp_path):
    assert load_settings(tmp_path) == Settings()
    lib = '[tool.agentme]\nbaseline = "accepted.json"\nstate-style = "pascal"'
    write_tree(tmp_path, {"pyproject.toml": '[project]\ndependencies = ["agentme-tools"]', "lib/pyproject.toml": lib})
    assert load_settings(tmp_path) == Settings(baseline=tmp_path / "accepted.json", state_style="pascal")
    write_tree(tmp_path, {"pyproject.toml": b"\xef\xbb\xbf[tool.agentme]\r\nstrict = true\r\n"})
    assert load_settings(tmp_path) == Settings(strict=True)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("selct = []", "Did you mean `select`?"),
        ("per_file_ignores = {}", "Did you mean `per-file-ignores`?"),
        ("zzz = 1", "The settings are select, ignore,"),
        ('ignore = ["node_role"]', "Did you mean `node-role`?"),
        ('per-file-ignores = { "a.py" = ["namin"] }', "Did you mean `naming`?"),
        ('per-file-ignores = ["a.py"]', "must be a table"),
        ('select = "wiring"', "must be a list of strings"),
        ("exclude = [1]", "must be a list of strings"),
        ('state-style = "camel"', '"snake" or "pascal"'),
        ('strict = "yes"', "true or false"),
        ("baseline = true", "must be a path"),
        ("select = [", "isn't valid TOML"),
        ("[tool.agentme-tools]", "settings belong in [tool.agentme]"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cure(tmp_path, line, expected):
    write_tree(tmp_path, {"pyproject.toml": f"[tool.agentme]\n{line}\n"})
    with pytest.raises(AgentmeError, match=r"pyproject\.toml") as raised:
        load_settings(tmp_path)
    assert expected in str(raised.value)


@pytest.mark.parametrize(
    ("settings", "select", "ignore", "on", "off"),
    [
        (Settings(), None, [], ["all"], []),
        (Settings(ignore=["naming"]), None, ["judge"], ["all"], ["naming", "judge"]),
        (Settings(select=["naming"], ignore=["node-role"]), None, [], ["naming", "meta"], ["node-role"]),
        (Settings(select=["node-role"], ignore=["naming"]), None, [], ["node-role", "meta"], []),
        (Settings(select=["node-role"]), None, ["naming"], ["meta"], []),
        (Settings(select=["judge"], ignore=["node-role"]), ["naming"], [], ["naming", "meta"], []),
        (Settings(), ["node-role"], ["all"], ["node-role", "meta"], []),
        (Settings(), ["bugs"], [], ["wiring", "agents", "prompts", "meta"], []),
        (Settings(select=["bugs"], ignore=["wiring"]), None, [], ["agents", "prompts", "meta"], []),
        (Settings(select=["wiring"], ignore=["bugs"]), None, [], ["wiring", "meta"], []),
        (Settings(), ["naming"], ["naming"], ["meta"], []),
        (Settings(ignore=["unused-suppression"]), ["judge"], [], ["judge", "meta"], ["unused-suppression"]),
    ],
)
def test_the_command_line_combines_with_the_settings(settings, select, ignore, on, off):
    assert set(selected_rules(settings, select, ignore)) == expand(on) - expand(off)
