"""Which findings a run reports: those that concern the paths asked about, less what the settings leave out."""

from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.conventions import is_test_code
from agentme_tools.files.discovery import SUFFIXES, path_patterns
from agentme_tools.lint import catalogue
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Scope:
    def __init__(self, context: Context) -> None:
        self._project, self._settings = context.project, context.settings
        self._asked = frozenset(self._project.paths)
        self._ignored: dict[Path, set[str]] = {}

    def reports(self, finding: Finding) -> bool:
        if self.leaves_out(finding.place.path) or self._is_convention_in_tests(finding):
            return False
        if finding.rule == "unreadable-file":  # also for a file that those asked about need
            return True
        places = (finding.place, *(related.place for related in finding.related))
        return any(self.was_asked_about(place.path) for place in places)

    def _is_convention_in_tests(self, finding: Finding) -> bool:
        """Tests build odd graphs and verdicts on purpose. So it is also left out if only tests use the code so."""
        if not catalogue.is_convention(finding.rule) or catalogue.rule_groups()[finding.rule] == "evals":
            return False
        in_tests = [is_test_code(related.place.path, self._project.root) for related in finding.related]
        return is_test_code(finding.place.path, self._project.root) or (bool(in_tests) and all(in_tests))

    def was_asked_about(self, path: Path) -> bool:
        if self._project.is_source(path):
            return path in self._project.checked_files
        if path in self._asked or not self._asked.isdisjoint(path.parents):
            return not self.leaves_out(path)
        return any(path in asked.parents for asked in self._asked)

    def leaves_out(self, path: Path) -> bool:
        """Whether a path is excluded, or is a source that git ignores. What is named on purpose never is."""
        if self._project.is_source(path):
            return False
        if path.suffix in SUFFIXES and path.is_file():
            return True
        exclude = tuple(self._settings.exclude)
        if not self._matches(exclude, path):
            return False
        return not any(self._matches(exclude, asked) for asked in self._asked if path.is_relative_to(asked))

    def ignores(self, finding: Finding) -> bool:
        """Whether `per-file-ignores` turns the finding's rule off for its file."""
        return any(finding.rule in self._ignored_in(place.path) for place in (finding.place, *finding.shared_places))

    def _ignored_in(self, path: Path) -> Collection[str]:
        if path not in self._ignored:
            matching = (rules for files, rules in self._settings.per_file_ignores if self._applies(files, path))
            self._ignored[path] = catalogue.expand(rule for rules in matching for rule in rules)
        return self._ignored[path]

    def _applies(self, pattern: str, path: Path) -> bool:
        """A leading `!` means everywhere else, as it does in ruff."""
        return self._matches((pattern.removeprefix("!"),), path) != pattern.startswith("!")

    def _matches(self, patterns: tuple[str, ...], path: Path) -> bool:
        root = self._project.root
        if not patterns or path == root or not path.is_relative_to(root):
            return False
        return _compiled(patterns).match_file(path.relative_to(root).as_posix() + ("/" if path.is_dir() else ""))


@cache
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    return path_patterns(patterns)
