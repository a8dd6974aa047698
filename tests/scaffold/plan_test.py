from pathlib import Path

import pytest

from agentme_tools.scaffold.plan import Plan, ScaffoldError
from tests.support.files import write_tree
from tests.support.scaffolds import snapshot


def plan_in(root):
    return Plan(root, {Path("a/b/new.txt"): b"new", Path("c/other.txt"): b"other"}, {Path("Makefile"): b"old\nmore"})


@pytest.mark.parametrize("obstacle", ["a/b/new.txt", "a/b", "a/b/new.txt/inside"])
def test_anything_in_the_way_stops_every_write(tmp_path, obstacle):
    before = snapshot(write_tree(tmp_path, {obstacle: "mine", "Makefile": "old"}))
    with pytest.raises(ScaffoldError, match="a/b"):
        plan_in(tmp_path).apply()
    assert snapshot(tmp_path) == before


def test_a_dangling_symlink_is_not_written_through(tmp_path):
    (tmp_path / "c").mkdir()
    (tmp_path / "c/other.txt").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(ScaffoldError, match=r"other\.txt"):
        plan_in(tmp_path).apply()
    assert not (tmp_path / "elsewhere").exists()


def test_a_file_that_is_already_right_is_no_conflict(tmp_path):
    plan_in(write_tree(tmp_path, {"a/b/new.txt": "new", "Makefile": "old"})).apply()
    assert (tmp_path / "c/other.txt").read_text() == "other"


@pytest.mark.parametrize("step", ["mkdir", "write_bytes", "replace"])
@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()], ids=repr)
def test_a_failure_at_the_last_of_any_step_leaves_nothing(tmp_path, monkeypatch, step, failure):
    before = snapshot(write_tree(tmp_path, {"Makefile": "old"}))
    real, calls = getattr(Path, step), []

    def third_fails(*arguments, **options):
        calls.append(arguments)
        if len(calls) == 3:
            raise failure
        return real(*arguments, **options)

    monkeypatch.setattr(Path, step, third_fails)
    with pytest.raises(type(failure)):
        plan_in(tmp_path).apply()
    assert snapshot(tmp_path) == before
