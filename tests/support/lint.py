"""Linting a few files in-process."""

import tempfile
from pathlib import Path

from agentme_tools.lint.engine import Linter, RuleChoice
from agentme_tools.lint.rule import EXAMPLE_FILE, IMPORTS, tidy
from tests.support.files import write_tree


def write_project(root, files, preamble=""):
    """`files` is the text of `graph.py`, or a mapping of paths to text or bytes."""
    files = {EXAMPLE_FILE: files} if isinstance(files, str) else files
    (root / ".git").mkdir(parents=True, exist_ok=True)
    if preamble:
        files = {
            path: tidy(preamble) + tidy(text) if path.endswith(".py") and isinstance(text, str) else text
            for path, text in files.items()
        }
    return write_tree(root, files)


def lint_files(files, *select, preamble=IMPORTS, paths=(), root=None):
    """The findings of some rules or groups (by default all). Each Python file starts with `preamble`.

    Compare `finding.place.text` or `.line_text` rather than line numbers. Settings go in a `pyproject.toml`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        root = write_project(root or Path(scratch) / "project", files, preamble)
        result = Linter(root, [root / path for path in paths], RuleChoice(select or None)).check()
    for crash in result.crashes:
        raise crash.error
    for finding in result.findings:
        assert finding.rule != "unreadable-file" or "unreadable-file" in select, finding.message
    return result.findings


def fired(files, *select, **options):
    """The source text at each finding."""
    return [finding.place.text for finding in lint_files(files, *select, **options)]
