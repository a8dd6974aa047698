"""Each finding with its source lines, underlined and labelled."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from agentme_tools.files.plain_text import counted, printable, shown_path
from agentme_tools.files.text import Place
from agentme_tools.lint.catalogue import is_bug, is_convention
from agentme_tools.lint.engine import LintResult
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.reporters.style import location, paint

_LINE_WIDTH = 140
_HEADING_WIDTH = 80
_LEAD = 40
"""Of a longer line, a window is shown that starts this far before the first mark."""


class _Mark(NamedTuple):
    place: Place
    label: str
    style: str | None
    underline: str


def report(result: LintResult, colour: bool) -> str:
    return listing(result.findings, colour, head_bugs=any(is_convention(finding.rule) for finding in result.findings))


def listing(findings: Sequence[Finding], colour: bool, *, head_bugs: bool) -> str:
    """The bugs come last, since the end is what a terminal shows. `head_bugs` sets them off with a heading."""
    bugs = [_finding(finding, colour) for finding in findings if is_bug(finding.rule)]
    blocks: list[Iterable[str]] = [_finding(finding, colour) for finding in findings if not is_bug(finding.rule)]
    if bugs and head_bugs:
        blocks.append([paint(f" {counted(len(bugs), 'bug')} ".center(_HEADING_WIDTH, "="), "error", colour)])
    return "".join("\n".join(block) + "\n\n" for block in (*blocks, *bugs))


def _finding(finding: Finding, colour: bool) -> Iterator[str]:
    heading = paint(f"{finding.severity}[{finding.rule}]", finding.severity, colour)
    yield heading + paint(f": {printable(finding.message)}", "strong", colour)
    by_file: dict[Path, list[_Mark]] = {finding.place.path: [_Mark(finding.place, "", finding.severity, "^")]}
    for place, label in dict.fromkeys(finding.related):
        by_file.setdefault(place.path, []).append(_Mark(place, printable(label), "frame", "-"))
    margin = " " * max(len(str(mark.place.line)) for marks in by_file.values() for mark in marks)
    bar = paint(f"{margin} |", "frame", colour)
    for path, marks in by_file.items():
        arrow = paint(f"{margin}{'-->' if path == finding.place.path else ':::'}", "frame", colour)
        in_text = [mark for mark in marks if mark.place.file.text]
        for mark in marks:
            if not mark.place.file.text:
                yield f"{arrow} {printable(shown_path(path))}{mark.label and ': '}{mark.label}"
        if in_text:
            yield from (f"{arrow} {location(in_text[0].place)}", bar)
            yield from _excerpt(in_text, len(margin), colour)
            yield bar
    if finding.help:
        yield f"{margin} {paint('= help:', 'help', colour)} {printable(finding.help)}"


def _excerpt(marks: list[_Mark], margin: int, colour: bool) -> Iterator[str]:
    previous = None
    ordered = sorted(marks, key=lambda mark: mark.place.start)
    for index, group in groupby(ordered, key=lambda mark: mark.place.file.line_index(mark.place.start)):
        on_line = list(group)
        if previous is not None and index > previous + 1:
            yield paint("...", "frame", colour)
        previous = index
        first = on_line[0].place
        line = first.line_text.rstrip()
        start = max(0, first.column - 1 - _LEAD) if len(line) > _LINE_WIDTH else 0
        stop = start + _LINE_WIDTH
        lead = "..." if start else ""
        shown = lead + _visible(line[start:stop]) + ("..." if len(line) > stop else "")
        yield f"{paint(f'{first.line:>{margin}} |', 'frame', colour)} {shown}".rstrip()
        for mark in on_line:
            begin = min(mark.place.column - 1, stop)
            end = min(begin + mark.place.end - mark.place.start, stop)
            indent = len(lead) + _width(line[start:begin])
            underline = f"{mark.underline * max(1, _width(line[begin:end]))} {mark.label}".rstrip()
            yield f"{paint(' ' * margin + ' |', 'frame', colour)} {' ' * indent}{paint(underline, mark.style, colour)}"


def _visible(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _width(text: str) -> int:
    """In terminal cells."""
    return sum(0 if combining(each) else 2 if east_asian_width(each) in "WF" else 1 for each in _visible(text))
