import re
import shutil

import pytest

from tests.support.files import CHECKOUT, write_tree
from tests.support.scaffolds import new_project, run, snapshot

RECORDS = sorted((CHECKOUT / ".xdrs").rglob("[0-9]*.md"))


@pytest.mark.skipif(not shutil.which("npm"), reason="xdrs-core comes from npm")
def test_the_formats_own_linter_passes_with_and_without_a_local_scope(tmp_path):
    shutil.copytree(CHECKOUT / ".xdrs", tmp_path / ".xdrs")
    run("npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "xdrs-core@0.28.4", cwd=tmp_path)
    lint = [tmp_path / "node_modules/.bin/xdrs-core", "lint", "--all"]
    assert "Lint passed" in run(*lint, cwd=tmp_path)

    write_tree(tmp_path, {".xdrs/_local/index.md": "# Our own decisions\n"})
    assert "Lint passed" in run(*lint, cwd=tmp_path)


@pytest.mark.parametrize("record", RECORDS, ids=lambda path: path.stem)
def test_clauses_have_distinct_numbers_and_say_what_is_required(record):
    _, *parts = re.split(r"^#### (.*)$", record.read_text(), flags=re.MULTILINE)
    headings, bodies = parts[::2], parts[1::2]
    assert all(re.fullmatch(r"\d\d(-[a-z]+)+", heading) for heading in headings)
    assert len({heading[:2] for heading in headings}) == len(headings) > 0
    assert all(re.search(r"\b(must|should)\b", body) for body in bodies)


def test_a_new_project_gets_the_same_records(tmp_path):
    assert snapshot(new_project(tmp_path) / ".xdrs") == snapshot(CHECKOUT / ".xdrs")
