"""The findings that a project has accepted for now, kept without line numbers."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.files.plain_text import decode_text, shown_path
from agentme_tools.files.writing import write_atomically
from agentme_tools.lint import catalogue
from agentme_tools.lint.context import Context
from agentme_tools.lint.filters.scope import Scope
from agentme_tools.lint.finding import Finding

VERSION = 1
_FORMAT = "agentme-baseline"
_CODE_LENGTH = 120


class Entry(NamedTuple):
    path: str
    """Relative to the project's root."""
    rule: str
    code: str
    """The source at the finding, without what a formatter would change."""
    message: str


def read_baseline(path: Path) -> list[Entry]:
    shown = shown_path(path)
    rewrite = f"`agentme lint --write-baseline {shown}`"
    if not path.exists():
        raise AgentmeError(f"{shown}: there is no such baseline. Create it with {rewrite}.")
    text = decode_text(path, path.read_bytes()).text
    try:
        stored = json.loads(text)
        if stored["format"] != _FORMAT:
            raise ValueError
        if stored["version"] > VERSION:
            raise AgentmeError(f"{shown} was written by a newer agentme-tools. Upgrade to read it.")
        entries = [Entry(*(finding[field] for field in Entry._fields)) for finding in stored["findings"]]
        if not all(isinstance(value, str) for entry in entries for value in entry):
            raise ValueError
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        if _FORMAT not in text:
            raise _NotABaselineError(f"{shown} is no baseline. Name a file that `--write-baseline` made.") from error
        line = f":{error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        cause = "has a merge conflict" if "\n<<<<<<<" in text else "is damaged"
        raise _DamagedError(f"{shown}{line}: the baseline {cause}. Mend it, or run {rewrite}.") from error
    return entries


def write_baseline(path: Path, findings: Sequence[Finding], context: Context, rules: Sequence[str]) -> int:
    """Returns how many entries it holds. Those of rules and files that this run didn't check are kept."""
    try:
        earlier = read_baseline(path) if path.exists() and path.stat().st_size else []
    except _DamagedError:
        earlier = []
    except _NotABaselineError as error:
        raise AgentmeError(f"{shown_path(path)} exists and is no baseline. Name another file.") from error
    entries = [_entry(finding, context.root) for finding in findings]
    entries += [entry for entry in _match(earlier, entries, context.root)[1] if not _checked(entry, context, rules)]
    # One sorted line for each finding, so that branches which change different findings merge.
    lines = ",".join(f"\n    {json.dumps(entry._asdict())}" for entry in sorted(entries))
    text = f'{{\n  "format": "{_FORMAT}",\n  "version": {VERSION},\n  "findings": [{lines}\n  ]\n}}\n'
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode())
    return len(entries)


def compare_with_baseline(
    accepted: list[Entry], findings: Sequence[Finding], context: Context, rules: Sequence[str]
) -> tuple[list[Finding], int]:
    """The new findings, and how many entries were looked for and not found."""
    new, unmatched = _match(accepted, [_entry(finding, context.root) for finding in findings], context.root)
    # One entry at a wrapper or a base class stands for all that use it, so these aren't paired off.
    shared = {
        index: {
            _gist(_entry(findings[index]._replace(place=place), context.root))
            for place in findings[index].shared_places
        }
        for index in new
    }
    known, needed = set(map(_gist, accepted)), set().union(*shared.values())
    outdated = sum(_checked(entry, context, rules) for entry in unmatched if _gist(entry) not in needed)
    return [findings[index] for index in new if known.isdisjoint(shared[index])], outdated


def _match(accepted: list[Entry], current: list[Entry], root: Path) -> tuple[list[int], list[Entry]]:
    """Pair them off, each entry once. Returns the indexes of `current` and the entries that are left."""
    gone = {path for path in {entry.path for entry in accepted} if not (root / path).exists()}
    stages: list[tuple[Callable[[Entry], bool], Callable[[Entry], Hashable]]] = [
        (lambda entry: True, lambda entry: entry),
        (lambda entry: bool(entry.code), _gist),
        # The file was moved.
        (lambda entry: entry.path in gone, lambda entry: entry[1:]),
    ]
    new, left = list(range(len(current))), dict(enumerate(accepted))
    for applies, identity in stages:
        waiting = defaultdict(list)
        for number, entry in left.items():
            if applies(entry):
                waiting[identity(entry)].append(number)
        unpaired = []
        for index in new:
            if numbers := waiting.get(identity(current[index])):
                del left[numbers.pop()]
            else:
                unpaired.append(index)
        new = unpaired
    return new, list(left.values())


def _gist(entry: Entry) -> Hashable:
    """Another release may word a message differently, but it names the same things."""
    names = frozenset(re.findall(r"`([^`]+)`", entry.message.partition("Did you mean")[0]))
    return entry[:3], names or entry.message


def _checked(entry: Entry, context: Context, rules: Sequence[str]) -> bool:
    """Whether this run would have reported the entry's finding."""
    path = context.root / entry.path
    ran = entry.rule in rules or entry.rule not in catalogue.rule_groups()
    scope = context.shared(Scope, context)
    return ran and (context.root in context.project.paths or scope.was_asked_about(path))


def _entry(finding: Finding, root: Path) -> Entry:
    path = finding.place.path
    code = re.sub(r"\s#[^\r\n]*|\s|\\$", "", finding.place.text, flags=re.MULTILINE).replace('"', "'")
    code = re.sub(r",(?=[)\]}])", "", code)[:_CODE_LENGTH]
    return Entry(
        (path.relative_to(root) if path.is_relative_to(root) else path).as_posix(), finding.rule, code, finding.message
    )


class _DamagedError(AgentmeError):
    pass


class _NotABaselineError(AgentmeError):
    pass
