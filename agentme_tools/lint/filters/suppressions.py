"""Applying suppression comments to findings, and remembering which of them were needed."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.files.discovery import SUFFIXES
from agentme_tools.files.plain_text import decode_text
from agentme_tools.files.text import Place
from agentme_tools.lint import catalogue
from agentme_tools.lint.context import Context
from agentme_tools.lint.filters.scope import Scope
from agentme_tools.lint.finding import Finding

if TYPE_CHECKING:
    from agentme_tools.lint.filters.comments import Comment


class Suppressions:
    """Shared within a run, as `context.shared(Suppressions, context)`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._comments: dict[Path, list[Comment]] = {}
        self.finished_rules: set[str] = set()
        """The rules that ran to their end. Only a comment that names these can be called unused."""
        self.used: set[Place] = set()
        """The names, within comments, that silenced something."""

    def silence(self, finding: Finding) -> bool:
        places = [finding.place]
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

    def comments(self) -> Iterator["Comment"]:
        """Those in the sources asked about, and in the other files that a rule has read."""
        scope = self._context.shared(Scope, self._context)
        for path in dict.fromkeys([*self._context.project.checked_files, *self._context.text_files]):
            if path in self._context.project.checked_files or scope.was_asked_about(path):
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
        content = project.content(path)
        if b"agentme:" not in content and b"agentme :" not in content:
            return []
        from agentme_tools.lint.filters.comments import python_comments

        if module := project.module(path):
            return python_comments(module.file, module.directives)
        return python_comments(decode_text(path, content), None)
