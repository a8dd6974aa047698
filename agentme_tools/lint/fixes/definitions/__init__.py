"""Renaming a function, a method or a class, with everything that refers to it."""

import builtins
import keyword

from agentme_tools.files.text import Place, SourceError
from agentme_tools.lint.fixes.change import Change, RefusalError, where
from agentme_tools.lint.fixes.definitions.members import MemberRenaming
from agentme_tools.lint.fixes.definitions.variables import VariableRenaming
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.source import syntax


def rename_definition(snapshot: Snapshot, place: Place, new: str, *, unobservable: bool = False) -> Change:
    """`unobservable` refuses unless nothing can tell the difference: the name is never read, exported or looked up."""
    site = snapshot.site(place)
    if site is None or not isinstance(site.record, syntax.Function | syntax.ClassDef | syntax.Name):
        raise RefusalError(f"its definition at {where(place)} isn't a `def`, a `class` or an assignment.")
    if not new.isidentifier() or keyword.iskeyword(new) or hasattr(builtins, new):
        raise RefusalError(f"`{new}` can't be used as a name in Python.")
    is_member = site.scope is not None and isinstance(site.scope.record, syntax.ClassDef)
    renaming = (MemberRenaming if is_member else VariableRenaming)(snapshot, site, new)
    try:
        renaming.plan()
    except SourceError as error:
        raise RefusalError(f"a file that uses it can't be analysed: {error.message}") from error
    if unobservable and (observer := renaming.observer()):
        raise RefusalError(f"{observer} `--unsafe-fixes` renames it all the same.")
    return renaming.change
