"""A router that can't be edited, such as `tools_condition`, keeps its answers, and a path map translates them."""

from agentme_tools.files.text import Place
from agentme_tools.lint.fixes.change import Change, RefusalError, where
from agentme_tools.lint.fixes.outline import Site
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.lint.fixes.string_uses import returned_labels
from agentme_tools.source import syntax
from agentme_tools.workflow.model.workflow import END, Branch

_ROUTING_METHODS = ("add_conditional_edges", "set_conditional_entry_point")


def quoted(text: str, near: Place) -> str:
    """In the quotes that the file mostly has."""
    source = near.file.text
    return f"'{text}'" if source.count("('") > source.count('("') else f'"{text}"'


def pin_labels(snapshot: Snapshot, change: Change, branch: Branch, old: str, new: str) -> None:
    refusal = RefusalError(
        f"the router at {where(branch.router.place)} may return `{old}` from where it can't be edited. "
        f"Give it a dict as its path map first."
    )
    router = snapshot.site(branch.router.place)
    passed = router and router.passed_as
    if not (router and passed and passed[0].callee in _ROUTING_METHODS and isinstance(passed[0].record, syntax.Call)):
        raise refusal
    call, arguments = passed[0], passed[0].record.arguments
    later = arguments[[argument.value for argument in arguments].index(router.record) + 1 :]  # type: ignore[arg-type]
    given = next((call.child(argument.value) for argument in later if argument.keyword in (None, "path_map")), None)
    signature = branch.router.signature
    labels = (signature and signature.declared_labels) or returned_labels(branch)
    if given is None and all(label.text and label.text.isprintable() for label in labels):
        names = dict.fromkeys(label.text or "" for label in labels)
        pairs = ", ".join(
            f"{_spelled(name, router)}: {_spelled(new if name == old else name, router)}" for name in names
        )
        end = router.place.end
        change.edits[Place(router.place.file, end, end)] = f", {'path_map=' if passed[1] == 'path' else ''}{{{pairs}}}"
    elif given and isinstance(given.record, syntax.Display) and len(given.record.items) == len(branch.path_map or ()):
        _list_to_dict(change, given, given.record, branch, old)
    else:
        raise refusal


def _spelled(name: str, near: Site) -> str:
    return "END" if name == END and _imports_end(near) else quoted(name, near.place)


def _imports_end(near: Site) -> bool:
    bindings = near.outline.bindings.get((None, "END"), [])
    return bool(bindings) and all(getattr(binding.record, "module", "").startswith("langgraph") for binding in bindings)


def _list_to_dict(change: Change, site: Site, display: syntax.Display, branch: Branch, old: str) -> None:
    file, start, end = site.place
    change.edits |= {Place(file, start, start + 1): "{", Place(file, end - 1, end): "}"}
    for item, (label, _) in zip(display.items, branch.path_map or (), strict=True):
        written = site.child(item).place
        key = quoted(old, written) if label.text == old else written.text
        change.edits[Place(file, written.start, written.start)] = f"{key}: "
