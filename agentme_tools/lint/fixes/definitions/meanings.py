"""What a dotted name stands for, across files: a module, a class, an instance of one, or something else."""

from pathlib import Path
from typing import Literal, NamedTuple

from agentme_tools.lint.fixes.outline import Outline, Site
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.source import syntax

_PLAIN_BASES = frozenset({"object", "ABC", "Generic", "Protocol", "BaseModel"})
_MAX_DEPTH = 30


class Meaning(NamedTuple):
    kind: Literal["module", "class", "instance", "function", "foreign"]
    """`foreign` is anything that a library or a literal makes."""
    module: Path | None = None
    definition: Site | None = None


FOREIGN = Meaning("foreign")


def name_of(definition: Site) -> str:
    return definition.place.text


class Meanings:
    """Each answer is None where it isn't certain."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._project = snapshot, snapshot.project
        self._open: set[Site] = set()

    def of(self, site: Site) -> Meaning | None:
        if site in self._open or len(self._open) > _MAX_DEPTH:
            return None
        self._open.add(site)
        try:
            return self._of(site)
        finally:
            self._open.remove(site)

    def receiver(self, attribute: Site) -> Meaning | None:
        """What stands before an attribute's dot, or a call's brackets."""
        chain = attribute.parent
        assert chain is not None and isinstance(chain.record, syntax.Chain)
        return self._of_chain(chain, chain.record, chain.record.links.index(attribute.record))  # type: ignore[arg-type]

    def source_of(self, site: Site) -> Path | None:
        """The module that an import reads."""
        assert isinstance(site.record, syntax.Import)
        return self._project.locate(site.outline.file.path, site.record.module, site.record.level)

    def lineage(self, owner: Site) -> list[Site]:
        """A class and its ancestors within the project."""
        found = [owner]
        for ancestor in found:
            meanings = (self.of(base) for base in _bases(ancestor))
            found.extend(
                base.definition for base in meanings if base and base.definition and base.definition not in found
            )
        return found

    def foreign_base(self, owner: Site) -> Site | None:
        """An ancestor from outside the project, which may call any method by its name."""
        for base in (base for ancestor in self.lineage(owner) for base in _bases(ancestor)):
            meaning = self.of(base)
            is_plain = base.place.text.partition("[")[0].rpartition(".")[2] in _PLAIN_BASES
            if not is_plain and not (meaning and meaning.kind == "class"):
                return base
        return None

    def _of(self, site: Site) -> Meaning | None:
        record = site.record
        match record:
            case syntax.Name():
                return self._agreed(bindings_of(site, record.id)) or self._starred(site, record.id)
            case syntax.Chain():
                return self._of_chain(site, record, len(record.links))
            case syntax.Quoted():
                return self.of(site.child(record.value))
            case syntax.Constant() | syntax.FString() | syntax.Display() | syntax.DictDisplay():
                return FOREIGN
        return None

    def _of_chain(self, site: Site, chain: syntax.Chain, stop: int) -> Meaning | None:
        meaning, links = self.of(site.child(chain.base)), chain.links[:stop]
        if getattr(chain.base, "id", None) == "super" and links:
            owner = next((outer for outer in site.ancestry() if isinstance(outer.record, syntax.ClassDef)), None)
            meaning = Meaning("class", definition=owner) if owner else None
        for link in links:
            if meaning is None:
                break
            if isinstance(link, syntax.Attribute):
                meaning = self.member(meaning, link.name)
            elif isinstance(link, syntax.Call):
                meaning = self._result(meaning, link)
            elif meaning.kind != "class":
                meaning = None
        return meaning

    def _result(self, callee: Meaning, call: syntax.Call) -> Meaning | None:
        if callee.kind == "class":
            return callee._replace(kind="instance")
        if callee.definition and isinstance(callee.definition.record, syntax.Function):
            return self._annotated(callee.definition, callee.definition.record.returns)
        # With arguments, a library's function may hand back anything: `cast`, `copy`, `import_module`.
        return FOREIGN if callee == FOREIGN and not call.arguments else None

    def member(self, holder: Meaning, name: str) -> Meaning | None:
        if holder.module is not None:
            submodule = self._project.submodule(holder.module, name)
            outline = self._snapshot.outline(holder.module)
            found = outline and self._exported(outline, name)
            return found or (Meaning("module", submodule) if submodule else None)
        if holder.definition is None or holder.kind == "function":
            return FOREIGN if holder == FOREIGN else None
        for owner in self.lineage(holder.definition):
            stored = [attribute for attribute in owner.outline.attributes[name] if stores_on(attribute, owner)]
            if bindings := [
                *owner.outline.bindings.get((owner, name), ()),
                *(attribute.expression for attribute in stored),
            ]:
                return self._agreed(bindings)
        return None

    def _exported(self, outline: Outline, name: str) -> Meaning | None:
        if bindings := outline.bindings.get((None, name)):
            return self._agreed(bindings)
        for star in outline.bindings.get((None, "*"), ()):
            if star not in self._open and (source := self.source_of(star)):
                self._open.add(star)
                found = self.member(Meaning("module", source), name)
                self._open.remove(star)
                if found:
                    return found
        return None

    def _starred(self, site: Site, name: str) -> Meaning | None:
        return None if bindings_of(site, name) else self._exported(site.outline, name)

    def _agreed(self, bindings: list[Site]) -> Meaning | None:
        if not self._open.isdisjoint(bindings):
            return None
        self._open.update(bindings)
        meanings = {self._bound(binding) for binding in bindings}
        self._open.difference_update(bindings)
        return meanings.pop() if len(meanings) == 1 else None

    def _bound(self, binding: Site) -> Meaning | None:
        record, statement = binding.record, binding.parent
        if isinstance(record, syntax.ClassDef | syntax.Function):
            return Meaning("class" if isinstance(record, syntax.ClassDef) else "function", definition=binding)
        if isinstance(record, syntax.Import):
            return self._imported(binding, record)
        if isinstance(record, syntax.Parameter):
            owner = owner_of_self(binding)
            return Meaning("instance", definition=owner) if owner else self._annotated(binding, record.annotation)
        if statement and isinstance(assign := statement.record, syntax.Assign):
            value = self.of(statement.child(assign.value)) if assign.value else None
            return self._annotated(statement, assign.annotation) or value
        return None

    def _imported(self, binding: Site, record: syntax.Import) -> Meaning | None:
        if record.name is None and record.alias is None:
            source = self._project.locate(binding.outline.file.path, record.module.partition(".")[0])
        else:
            source = self.source_of(binding)
        if source is None:
            return None if record.level else FOREIGN
        return self.member(Meaning("module", source), record.name) if record.name else Meaning("module", source)

    def _annotated(self, near: Site, annotation: syntax.Expr | None) -> Meaning | None:
        declared = self.of(near.child(annotation)) if annotation else None
        if declared and declared.definition and declared.kind == "class":
            is_protocol = any("Protocol" in base.place.text for base in _bases(declared.definition))
            return None if is_protocol else declared._replace(kind="instance")
        return None


def bindings_of(site: Site, name: str) -> list[Site]:
    """What binds a name where `site` stands."""
    scope = site.scope
    while True:
        is_visible = scope is site.scope or scope is None or isinstance(scope.record, syntax.Function)
        if is_visible and (found := site.outline.bindings.get((scope, name))):
            return found
        if scope is None:
            return []
        scope = scope.scope


def owner_of_self(parameter: Site) -> Site | None:
    """The class whose method has this as its `self` or `cls`."""
    method = parameter.parent
    if not (method and method.scope and isinstance(method.record, syntax.Function)):
        return None
    is_static = any(getattr(decorator, "id", None) == "staticmethod" for decorator in method.record.decorators)
    is_first = method.record.parameters[0] is parameter.record
    return method.scope if is_first and not is_static and isinstance(method.scope.record, syntax.ClassDef) else None


def stores_on(attribute: Site, owner: Site) -> bool:
    """Whether it is the target of a `self.name = ...` in that class."""
    chain = attribute.expression
    statement = chain.parent.record if chain.parent else None
    is_target = isinstance(statement, syntax.Assign) and chain.record in statement.targets
    return is_target and len(getattr(chain.record, "links", ())) == 1 and owner in attribute.ancestry()


def _bases(owner: Site) -> list[Site]:
    bases = owner.record.bases if isinstance(owner.record, syntax.ClassDef) else []
    return [owner.child(base.value) for base in bases if base.keyword is None]
