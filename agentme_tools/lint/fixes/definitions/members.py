"""Renaming a method or an inner class, with those that override it or that it overrides."""

import re

from agentme_tools.files.text import Place
from agentme_tools.lint.fixes.change import RefusalError, where
from agentme_tools.lint.fixes.definitions.meanings import Meaning, name_of, stores_on
from agentme_tools.lint.fixes.definitions.renaming import Renaming
from agentme_tools.lint.fixes.outline import Site


class MemberRenaming(Renaming):
    def rename_variables(self) -> None:
        assert self.site.scope is not None
        if self.old.startswith("__") or self.new.startswith("__"):
            raise RefusalError("Python gives names that start with `__` a meaning of their own.")
        self._family = self._related_classes(self.site.scope)
        for owner in self._family:
            if base := self.meanings.foreign_base(owner):
                raise RefusalError(f"it may override a method of `{base.place.text}`.")
            for definition in owner.outline.bindings.get((owner, self.old), ()):
                self.rename_variable(owner.outline, self.scope_of(definition))
        for outline in self.snapshot.outlines_having(self.new):
            for owner in outline.classes:
                stores = any(stores_on(attribute, owner) for attribute in outline.attributes[self.new])
                if (stores or (owner, self.new) in outline.bindings) and self._is_kin(owner):
                    raise RefusalError(f"`{name_of(owner)}` already has a `{self.new}`.")
        self.change.claims |= {
            (ancestor, self.new) for owner in self._family for ancestor in self.meanings.lineage(owner)
        }

    def _related_classes(self, owner: Site) -> set[Site]:
        """Those that define it, where one class inherits it from two of them or overrides another's."""
        family, groups = {owner}, []
        for outline in self.snapshot.outlines_having(
            self.old, rf"(?:def|class)\s+{re.escape(self.old)}\b|\b{re.escape(self.old)}\s*[:=]"
        ):
            for subclass in outline.classes:
                if (subclass, self.old) in outline.bindings:
                    groups.append(set(self._definers(subclass)))
        while joining := [group for group in groups if group & family and not group <= family]:
            family.update(*joining)
        return family

    def _definers(self, owner: Site) -> list[Site]:
        return [
            ancestor for ancestor in self.meanings.lineage(owner) if (ancestor, self.old) in ancestor.outline.bindings
        ]

    def _is_kin(self, owner: Site) -> bool:
        is_ancestor = any(owner in self.meanings.lineage(relative) for relative in self._family)
        return is_ancestor or not self._family.isdisjoint(self.meanings.lineage(owner))

    def holds(self, holder: Meaning) -> bool:
        owner = holder.definition
        if owner is None or holder.kind == "function":
            return False
        if definers := self._definers(owner):
            if not self._family.isdisjoint(definers) and not self._family.issuperset(definers):
                raise RefusalError(f"`{name_of(owner)}` inherits another `{self.old}` as well.")
            return definers[0] in self._family
        stored = (
            stores_on(attribute, one)
            for one in self.meanings.lineage(owner)
            for attribute in one.outline.attributes[self.old]
        )
        if self._is_kin(owner) or not any(stored):
            raise RefusalError(f"`{name_of(owner)}` uses a `{self.old}` that it doesn't define, which may be this one.")
        return False

    def unknown_holder(self, place: Place) -> None:
        for node in (node for workflow in self.snapshot.workflows for node in workflow.nodes):
            action, definition = node.behaviour.place, node.behaviour.definition
            if definition and action.contains(place) and action.end == place.end and definition.name == self.old:
                if definition.place in self.change.edits:
                    self.change.edits[place] = self.new
                return
        raise RefusalError(f"the `.{self.old}` at {where(place)} may or may not be this one.")
