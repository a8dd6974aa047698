"""What renaming any definition takes: its attribute uses, look-ups by name, and references in text."""

import re
from abc import ABC, abstractmethod

from agentme_tools.files.plain_text import shown_path
from agentme_tools.files.text import Place
from agentme_tools.lint.fixes.change import Change, Doubt, RefusalError, where
from agentme_tools.lint.fixes.definitions.meanings import Meaning, Meanings, name_of
from agentme_tools.lint.fixes.definitions.references import rename_references
from agentme_tools.lint.fixes.definitions.symbols import symbols_of
from agentme_tools.lint.fixes.outline import Outline, Site
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.source import syntax

_PUBLISHING_DECORATOR = re.compile(r"(?:^|[._])(?:tool|task|entrypoint|command|fixture|register)\w*(?:\(|$)")
_INERT_DECORATORS = frozenset({"abstractmethod", "classmethod", "final", "judge", "override", "staticmethod"})
_UNNAMED_USES = {
    ("add_node", 1),
    ("add_node", "action"),
    ("add_conditional_edges", 1),
    ("add_conditional_edges", "path"),
}
"""LangGraph keeps no name of a function that is passed there, other than in traces."""
_MAGIC_LINE = rb'(?:"|\\n) *%(?:[^"\\]|\\[^n])*'
"""The start of a line such as `%time plan(state)`, in a notebook's JSON."""
_BY_NAME = frozenset({"getattr", "hasattr", "setattr", "delattr", "object"})
"""Each takes an object and the name of its attribute; `object` is `patch.object`."""


class Renaming(ABC):
    def __init__(self, snapshot: Snapshot, site: Site, new: str) -> None:
        self.snapshot, self.site, self.old, self.new = snapshot, site, name_of(site), new
        self.meanings = Meanings(snapshot)
        self.change = Change(f"renaming of `{self.old}` to `{new}`")

    def plan(self) -> None:
        self.snapshot.check_readable(self.old, among=self.snapshot.files_that_may_use(self.site.place.path))
        for decorator in self._decorators():
            if _PUBLISHING_DECORATOR.search(decorator):
                raise RefusalError(f"`@{decorator.partition('(')[0]}` may publish it under its name.")
        self.rename_variables()
        word = re.escape(self.old)
        for outline in self.snapshot.outlines_having(self.old, rf"""[.'"]\s*{word}\b"""):
            self._attributes(outline)
            for string in outline.strings[self.old]:
                self._string(string)
        rename_references(self.snapshot, self.change, self.old, self.new, self.holds)
        for path in {place.path for place in self.change.edits if place.file.is_notebook}:
            if re.search(_MAGIC_LINE + rf"\b{word}\b".encode(), self.snapshot.project.content(path)):
                raise RefusalError(f"a magic command in {shown_path(path)} uses it.")

    @abstractmethod
    def rename_variables(self) -> None:
        """Rename the definition, and the plain names that stand for it."""

    @abstractmethod
    def holds(self, holder: Meaning) -> bool:
        """Whether `holder.old` is what is being renamed."""

    @abstractmethod
    def unknown_holder(self, place: Place) -> None:
        """Deal with a `something.old` where nothing is known of `something`."""

    def rename_variable(self, outline: Outline, scope: int | None) -> None:
        symbols = symbols_of(outline, self.old)
        places = [Place(outline.file, *span) for span in symbols.variables.get(scope or 0, ())]
        if scope is None or any(place.text != self.old for place in places):
            raise RefusalError(f"its uses in {shown_path(outline.file.path)} can't be located.")
        self.change.edits |= dict.fromkeys(places, self.new)
        self.change.claims.add((outline.file.path, self.new))

    def scope_of(self, definition: Site) -> int | None:
        place = definition.place
        return symbols_of(definition.outline, self.old).scope_at((place.start, place.end))

    def _attributes(self, outline: Outline) -> None:
        sites = outline.attributes[self.old]
        for site in sites:
            self._through(self.meanings.receiver(site), site.place, self.new)
        # The facts leave out a few corners, such as an assertion's message and the inside of `list["a.B"]`.
        seen, file = {site.place.end for site in sites}, outline.file
        dotted = re.finditer(rf"\.\s*({re.escape(self.old)})\b", file.text)
        for match in (found for found in dotted if found.end() not in seen):
            place = Place(file, *match.span(1))
            is_code = not place.line_text.lstrip().startswith(("from ", "import ", "#"))
            if is_code and match.span(1) in symbols_of(outline, self.old).attributes:
                holder: Meaning | None = Meaning("module", file.path)
                for part in re.split(r"[^\w.]", place.line_text[: place.column - 1])[-1].split(".")[:-1] or [""]:
                    holder = holder and self.meanings.member(holder, part)
                self._through(holder, place, self.new)

    def _through(self, holder: Meaning | None, place: Place, text: str) -> None:
        if holder is None:
            self.unknown_holder(place)
        elif self.holds(holder):
            self.change.edits[place] = text

    def _string(self, string: Site) -> None:
        call, position = string.passed_as or (None, None)
        if call and isinstance(call.record, syntax.Call) and call.callee in _BY_NAME and position == 1:
            holder = self.meanings.of(call.child(call.record.arguments[0].value))
            self._through(holder, string.place, string.place.text.replace(self.old, self.new))
        else:
            self.other_string(string)

    def other_string(self, string: Site) -> None:
        if string.place not in self.snapshot.uses.explained(self.old):
            self.change.doubts.append(Doubt(string.place))

    def _decorators(self) -> list[str]:
        return [self.site.child(decorator).place.text for decorator in getattr(self.site.record, "decorators", ())]

    def observer(self) -> str | None:
        """What could tell that the name has changed, if anything."""
        if self.change.doubts:
            return f"{where(self.change.doubts[0].place)} may refer to it by name."
        for decorator in self._decorators():
            if decorator.partition("(")[0].rpartition(".")[2] not in _INERT_DECORATORS:
                return f"`@{decorator.partition('(')[0]}` can see its name."
        for place in self.change.edits:
            use = self.snapshot.site(place) if place.path.suffix in (".py", ".ipynb") else self.site
            if use and isinstance(use.record, syntax.Constant) and is_in_all(use):
                return f"{where(place)} exports it, so code elsewhere may import it."
            if use and isinstance(use.record, syntax.Name | syntax.Attribute) and not use.call:
                call, position = use.expression.passed_as or (None, None)
                if not (call and (call.callee, position) in _UNNAMED_USES):
                    return f"{where(place)} passes it to code that can see its name."
        return None


def is_in_all(string: Site) -> bool:
    for site in string.ancestry():
        record = site.record
        targets = getattr(record, "targets", None) or [getattr(record, "target", None), getattr(record, "base", None)]
        if any(getattr(target, "id", None) == "__all__" for target in targets):
            return True
    return False
