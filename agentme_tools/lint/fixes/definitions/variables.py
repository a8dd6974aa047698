"""Renaming what a module or a function defines, through its imports, re-exports and `__all__`."""

import re
from pathlib import Path

from agentme_tools.files.plain_text import shown_path
from agentme_tools.files.text import Place
from agentme_tools.lint.fixes.change import Doubt, RefusalError, where
from agentme_tools.lint.fixes.definitions.meanings import Meaning
from agentme_tools.lint.fixes.definitions.renaming import Renaming, is_in_all
from agentme_tools.lint.fixes.definitions.symbols import MODULE_SCOPE, symbols_of
from agentme_tools.lint.fixes.outline import Outline, Site
from agentme_tools.source import syntax

_DYNAMIC_IMPORT = re.compile(r"\b(?:import_module|__import__|importorskip|module_from_spec|sys\.modules)\b")


class VariableRenaming(Renaming):
    def rename_variables(self) -> None:
        outline = self.site.outline
        self._homes: set[Path] = set()
        """The modules that will have it under the new name."""
        for other in outline.bindings[self.site.scope, self.old]:
            if other is not self.site and isinstance(other.record, syntax.Import | syntax.Function | syntax.ClassDef):
                raise RefusalError(f"{shown_path(outline.file.path)} defines or imports `{self.old}` more than once.")
        if self._is_taken(outline):
            raise RefusalError(f"{shown_path(outline.file.path)} already uses the name `{self.new}`.")
        if any(isinstance(binding.record, syntax.Parameter) for binding in outline.bindings[self.site.scope, self.old]):
            raise RefusalError("a parameter has the same name.")
        self.rename_variable(outline, self.scope_of(self.site))
        if self.site.scope is None:
            self._follow_imports(outline.file.path)

    def holds(self, holder: Meaning) -> bool:
        return holder.module in self._homes

    def unknown_holder(self, place: Place) -> None:
        outline = self.snapshot.outline(place.path)
        names = {_module_name(home) for home in self._homes}
        if _DYNAMIC_IMPORT.search(place.file.text) and any(name in place.file.text for name in names):
            raise RefusalError(f"{where(place)} may reach it through a module that is imported by name.")
        for record in (imported.record for imported in outline.imports) if outline else ():
            if isinstance(record, syntax.Import) and (record.name or record.module.rpartition(".")[2]) in names:
                self.change.doubts.append(Doubt(place))

    def other_string(self, string: Site) -> None:
        if is_in_all(string) and string.place.path in self._homes:
            self.change.respell([string.place], self.old, self.new)
        elif (None, "__getattr__") in string.outline.bindings:
            raise RefusalError(f"{where(string.place)} may import it lazily, by name.")
        elif not is_in_all(string) and string.place not in self.change.edits:
            is_inside = any(string.place.contains(place) for place in self.change.edits)
            passed = string.passed_as
            statement = next((outer for outer in string.ancestry() if isinstance(outer.record, syntax.Assign)), None)
            if passed and passed[1] == 0 and statement and statement is self.site.parent:
                self.change.respell([string.place], self.old, self.new)  # `State = TypedDict("State", ...)`
            elif not is_inside:
                super().other_string(string)

    def _is_taken(self, outline: Outline) -> bool:
        path = outline.file.path
        is_submodule = self.snapshot.project.submodule(path, self.new) if path.name == "__init__.py" else None
        return bool(is_submodule or symbols_of(outline, self.new).variables)

    def _follow_imports(self, home: Path) -> None:
        pattern = rf"\bimport\b(?:\s*\((?:[^)#]|#[^\n]*+)*?|(?:[^\n]|\\\r?\n)*?)\b{re.escape(self.old)}\b"
        outlines = [*self.snapshot.outlines_having(self.old, pattern), *self.snapshot.star_importers]
        importers = {outline: self._imports_of_old(outline) for outline in outlines if outline.file.path != home}
        self._homes.add(home)
        while reached := [outline for outline, found in importers.items() if self._homes & set(found.values())]:
            for outline in reached:
                self._importer(outline, importers.pop(outline))
        for outline, found in importers.items():
            for site, source in found.items():
                record = site.record
                if source or not isinstance(record, syntax.Import) or record.name != self.old:
                    continue
                if record.module.rpartition(".")[2] in map(_module_name, self._homes):
                    raise RefusalError(f"{shown_path(outline.file.path)} may import it, from `{record.module}`.")

    def _imports_of_old(self, outline: Outline) -> dict[Site, Path | None]:
        sites = (site for site in outline.imports if getattr(site.record, "name", None) in (self.old, "*"))
        return {site: self.meanings.source_of(site) for site in sites}

    def _importer(self, outline: Outline, sources: dict[Site, Path | None]) -> None:
        if any(getattr(site.record, "name", "") == "*" and self._exports(source) for site, source in sources.items()):
            self._star_importer(outline, sources)
        if self.old not in outline.file.text:
            return
        file, project = outline.file, self.snapshot.project
        imports = symbols_of(outline, self.old).imports
        for imported in imports:
            source = project.locate(file.path, imported.module, imported.level)
            if source not in self._homes:
                continue
            place = Place(file, *imported.span)
            rivals = [
                binding
                for binding in outline.bindings_named(self.old)
                if not (isinstance(binding.record, syntax.Import) and sources.get(binding) in self._homes)
                and (isinstance(binding.record, syntax.Import) or self.scope_of(binding) == imported.scope)
            ]
            if imported.alias not in (None, self.old):
                self.change.edits[place] = self.new
            elif rivals or self._is_taken(outline):
                self.change.edits[place] = self.new if imported.alias else f"{self.new} as {self.old}"
            else:
                self.rename_variable(outline, imported.scope)
                self.change.edits[place] = self.new
                self._homes.update([file.path] if imported.scope == MODULE_SCOPE else [])

    def _exports(self, source: Path | None) -> bool:
        """Whether a star import of a module brings it in."""
        outline = self.snapshot.outline(source) if source and source in self._homes else None
        if outline and (None, "__all__") in outline.bindings:
            return any(is_in_all(string) for string in outline.strings[self.old])
        return outline is not None and not self.old.startswith("_")

    def _star_importer(self, outline: Outline, sources: dict[Site, Path | None]) -> None:
        path = outline.file.path
        rivals = [
            binding for binding in outline.bindings.get((None, self.old), ()) if sources.get(binding) not in self._homes
        ]
        others = (source for source in sources.values() if source and source not in self._homes)
        is_shadowed = any(
            self.meanings.member(Meaning("module", starred), self.old) not in self._own for starred in others
        )
        if rivals or is_shadowed or self._is_taken(outline) or self.new.startswith("_"):
            raise RefusalError(f"{shown_path(path)} gets it by `import *`, and has a clashing name.")
        if self.old in outline.file.text:
            self.rename_variable(outline, MODULE_SCOPE)
        self._homes.add(path)

    @property
    def _own(self) -> tuple[Meaning | None, ...]:
        return None, Meaning("function", definition=self.site), Meaning("class", definition=self.site)


def _module_name(path: Path) -> str:
    return path.parent.name if path.name == "__init__.py" else path.stem
