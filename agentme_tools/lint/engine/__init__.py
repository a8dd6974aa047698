"""Running the rules: files, then workflows and agents, then findings, less those that are silenced or accepted."""

from collections.abc import Sequence
from pathlib import Path

from agentme_tools.files.project_root import paths_by_project
from agentme_tools.lint.engine.linter import BY_SETTINGS, Linter, RuleChoice
from agentme_tools.lint.engine.results import LintResult, ProjectResult

__all__ = ["LintResult", "Linter", "ProjectResult", "RuleChoice", "lint"]


def lint(paths: Sequence[Path] = (), choice: RuleChoice = BY_SETTINGS, *, use_cache: bool = True) -> LintResult:
    """Check some files and folders once, by default the working folder, under their project's settings.

    The findings can be reported, but only those of `Linter.check` can be fixed.
    Raises `AgentmeError` for a missing path, a bad setting or an unknown rule.
    """
    linters = (Linter(root, own_paths, choice) for root, own_paths in paths_by_project(paths).items())
    return LintResult([linter.check_once(use_cache=use_cache) for linter in linters])
