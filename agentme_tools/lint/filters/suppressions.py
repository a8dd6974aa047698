"""Applying suppression comments to findings, and remembering which of them were needed."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.files.discovery import SUFFIXES
from agentme_tools.files.text import Place
from agentme_tools.lint import catalogue
from agentme_tools.lint.context import Context
from agentme_tools.lint.filters.scope import Scope
from agentme_tools.lint.finding import Finding

if TYPE_CHECKING:
    from agentme_tools.lint.filters.comments import Comment


_DIRECTIVE_STARTS = ("agentme:", "agentme :")


class Suppressions:
    """Shared within a run, as `context.shared(Suppressions, context)`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._comments: dict[Path, list[Comment]] = {}
        self.finished_rules: set[str] = set()
        """The rules that ran to their end. Only a comment that names these can be called unused."""
        self.unchecked_files: list[Path] = []
        """Those that don't parse, or that the linter crashed on."""
        self.text_files: list[Path] = []
        """The files other than sources that a rule has read."""
        self.used: set[Place] = set()
        """The names, within comments, that silenced something."""

    def silence(self, finding: Finding) -> bool:
        places = [finding.place, *finding.shared_places]
        if finding.place.path.suffix not in SUFFIXES:
            # A fault in a README is about the code too, and a folder or a JSON file can't hold a comment.
            places += [related.place for related in finding.related]
        group = catalogue.rule_groups()[finding.rule]
        # Otherwise an unused `ignore[all]` would silence the report of itself.
        selectors = (finding.rule, group) if group == catalogue.META else (finding.rule, group, catalogue.ALL)
        names = [
            name
            for place in places
            for comment in self._comments_in(place.path)
            if comment.reaches(place)
            for name in comment.names
            if name.text in selectors
        ]
        self.used.update(names)
        return bool(names)

    def may_miss_findings(self, path: Path) -> bool:
        """Whether a file shares code with one that couldn't be checked, so that its comments may yet be needed."""
        return bool(self.unchecked_files) and (path in self._in_doubt or not self._context.project.is_source(path))

    @cached_property
    def _in_doubt(self) -> set[Path]:
        return self._context.project.related_files(self.unchecked_files)

    def comments(self) -> Iterator["Comment"]:
        """Those in the sources asked about, and in the other files that a rule has read."""
        project, scope = self._context.project, self._context.shared(Scope, self._context)
        sources = (path for path in project.files if project.mentions(path, _DIRECTIVE_STARTS))
        for path in filter(scope.was_asked_about, dict.fromkeys([*sources, *self.text_files])):
            yield from self._comments_in(path)

    def _comments_in(self, path: Path) -> list["Comment"]:
        if path not in self._comments:
            self._comments[path] = self._read(path)
        return self._comments[path]

    def _read(self, path: Path) -> list["Comment"]:
        project = self._context.project
        if path.suffix not in SUFFIXES and path not in project.named_files:
            file = self._context.text_file(path)
            if file is None or "agentme" not in file.text:
                return []
            from agentme_tools.lint.filters.comments import text_comments

            return text_comments(file)
        if not project.mentions(path, _DIRECTIVE_STARTS):
            return []
        from agentme_tools.lint.filters.comments import python_comments

        return python_comments(project.shown(path))
