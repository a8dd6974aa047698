"""Reading CSV as spreadsheets and people write it. Every cell stays text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from agentme_tools.conventions import snake_case
from agentme_tools.evals.inputs.dataset.limits import MAX_FILE_BYTES, MAX_ROW_CHARACTERS, row_too_long
from agentme_tools.evals.inputs.dataset.rows import EXPECTED_KEYS, ROW_KEYS, Record
from agentme_tools.evals.inputs.decoding import read_text
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_SAMPLE_ROWS = 50


class _Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return max((index for index, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


class _Layout(NamedTuple):
    separator: str
    header: _Line
    fit: tuple[bool, bool, float]
    """Whether the header names a row's keys, whether it has several columns, and the share of rows as wide as it."""


def column_name(heading: str) -> str:
    """A heading without its case and spacing: ` Expected Output` is `expected_output`."""
    name = snake_case(heading) or heading.strip()
    # Odd capitals, as in `iD`, don't split one of our own keys into words.
    return next((key for key in ROW_KEYS if key.replace("_", "") == name.replace("_", "")), name)


def read_csv(path: Path, *, of_rows: bool = False) -> Iterator[Record | Fault]:
    """Each row's record, or its fault. With `of_rows`, the header must name an input and an expected value."""
    text = read_text(path, MAX_FILE_BYTES, windows_fallback=True)
    separators = _SEPARATORS
    if declared := _SEPARATOR_LINE.match(text):
        separators, text = declared[1], "\n" * declared[0].count("\n") + text[declared.end() :]
    # The module's own limit is shared by the process, so it is only ever raised. Rows are measured below.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    layout = _find_layout(path, text, separators)
    if layout is None:
        return
    names = _column_names(path, layout.header)
    if of_rows and not _names_row_keys(layout.header):
        message = f"The header needs the columns `input` and `expected`, but has {show(names, 200)}. Rename them."
        raise InvalidFilesError([Fault(path, layout.header.number, message)])
    # Blanks after the header's separators show a file that was typed or aligned: they are no part of its cells.
    padded = any(cell != cell.strip() for cell in layout.header.cells)
    for line in _lines(text, layout.separator, first=layout.header.number, padded=padded, strict=True):
        if isinstance(line, int):
            advice = 'Close the quote, and write a quote inside a cell twice ("").'
            yield Fault(path, line, f"A quoted cell in this row isn't closed where it ends. {advice}")
            return
        if _same_cells(line, layout.header):  # the header itself, or that of a file joined to this one
            continue
        if (size := sum(map(len, line.cells))) > MAX_ROW_CHARACTERS:
            yield Fault(path, line.number, row_too_long(size))
        elif line.width > len(names):
            advice = f"Put quotes around a cell that holds {show(layout.separator)}, or name the column."
            yield Fault(path, line.number, f"The row has {line.width} cells, but the header has {len(names)}. {advice}")
        else:
            cells = zip(names, (cell.strip() if padded else cell for cell in line.cells), strict=False)
            fields = {name or f"column_{index}": cell for index, (name, cell) in enumerate(cells, 1) if name or cell}
            yield Record(line.number, fields)


def _lines(
    text: str, separator: str, *, first: int = 1, padded: bool = False, strict: bool = False
) -> Iterator[_Line | int]:
    """The rows that aren't empty, from line `first` on. A bare number is the line at which the quoting broke."""
    source: Iterator[str] = islice(io.StringIO(text), first - 1, None)
    if padded:  # the strict reader allows no blank after a closing quote
        blanks = re.compile(rf'" +(?={re.escape(separator)}|$)')
        source = (blanks.sub('"', line) for line in source)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=padded, strict=strict)
    number = first
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield _Line(number, cells)
            number = first + reader.line_num
    except csv.Error:
        yield number


def _find_layout(path: Path, text: str, separators: str) -> _Layout | None:
    layouts = [layout for separator in separators if (layout := _layout_with(text, separator))]
    if not layouts:
        return None
    best, *others = sorted(layouts, key=lambda layout: layout.fit, reverse=True)
    if others and others[0].fit == best.fit and best.header.width > 1:
        message = (
            f"Both {show(best.separator)} and {show(others[0].separator)} could be what separates the columns. "
            "Name the right one in a first line, such as `sep=;`."
        )
        raise InvalidFilesError([Fault(path, best.header.number, message)])
    return best


def _layout_with(text: str, separator: str) -> _Layout | None:
    sample = [line for line in islice(_lines(text, separator), _SAMPLE_ROWS) if isinstance(line, _Line)]
    if not sample:
        return None
    header = next((line for line in sample if _names_row_keys(line)), None)
    named = header is not None
    if header is None:
        # A title is narrower than the table under it.
        widths = Counter(line.width for line in sample)
        usual = max(widths, key=lambda width: (width > 1 and widths[width] > 1, widths[width], width))
        header = next(line for line in sample if line.width >= usual)
    table = [line for line in sample if line.number >= header.number]
    regular = sum(len(line.cells) == len(header.cells) for line in table) / len(sample)
    return _Layout(separator, header, (named, header.width > 1 and regular >= 0.5, regular))


def _names_row_keys(line: _Line) -> bool:
    names = {column_name(cell) for cell in line.cells if len(cell) < 100}
    return "input" in names and not names.isdisjoint(EXPECTED_KEYS)


def _same_cells(line: _Line, header: _Line) -> bool:
    return line.number == header.number or line.cells == header.cells


def _column_names(path: Path, header: _Line) -> list[str]:
    names = [column_name(cell) for cell in header.cells[: header.width]]
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            message = f"The header has {count} columns that are read as `{name}`. Give each its own name."
            raise InvalidFilesError([Fault(path, header.number, message)])
    return names
