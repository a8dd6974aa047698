"""Reading CSV as spreadsheets and people write it. Every cell stays text."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agentme_tools.evals.inputs.dataset.limits import MAX_FILE_BYTES
from agentme_tools.evals.inputs.dataset.rows import Record
from agentme_tools.evals.inputs.dataset.tables import SAMPLE_LINES, Header, Headings, Line, find_header, read_table
from agentme_tools.evals.inputs.decoding import WrongEncodingError, read_text
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_OTHER_ENCODING = (
    "If it has another encoding, save it as UTF-8, or name that when you import it with `agentme new-eval` or "
    "`agentme add-rows`, as in `--encoding cp1251`."
)


class _OpenQuoteError(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def read_csv(path: Path, headings: Headings, encoding: str | None, notices: list[Fault]) -> Iterator[Record | Fault]:
    """Each row's record, or its fault. A file that isn't Unicode adds to `notices`, unless `encoding` is given."""
    text = read_text(path, MAX_FILE_BYTES, encoding) if encoding else _unicode_or_windows_text(path, notices)
    separators = _SEPARATORS
    if declared := _SEPARATOR_LINE.match(text):
        separators, text = declared[1], "\n" * declared[0].count("\n") + text[declared.end() :]
    # The module's own limit is shared by the process, so it is only ever raised. Rows are measured later.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if (layout := _find_layout(path, text, separators, headings)) is None:
        return
    separator, header = layout
    # Blanks after the header's separators show a file that was typed or aligned: they are no part of its cells.
    padded = any(cell != cell.strip() for cell in header.cells)
    lines = _lines(text, separator, first=header.number, padded=padded, strict=True)
    cure = f"Put quotes around a cell that holds {show(separator)}, or name the column."
    try:
        yield from read_table(path, header, lines, headings, cure)
    except _OpenQuoteError as error:
        advice = 'Close the quote, and write a quote inside a cell twice ("").'
        yield Fault(path, error.line, f"A quoted cell in this row isn't closed where it ends. {advice}")


def _unicode_or_windows_text(path: Path, notices: list[Fault]) -> str:
    """Windows-1252 is what a Western European Excel saves as "CSV"."""
    try:
        return read_text(path, MAX_FILE_BYTES)
    except WrongEncodingError as error:
        if error.encoding != "utf-8":  # a byte order mark has named the encoding
            raise
        line = error.line
    try:
        text = read_text(path, MAX_FILE_BYTES, "cp1252")
    except WrongEncodingError as error:
        message = f"The file isn't UTF-8, and isn't Windows-1252 either. {_OTHER_ENCODING}"
        raise InvalidFilesError([Fault(path, error.line, message)]) from None
    sample = next((word for word in text.split("\n", line)[line - 1].split() if not word.isascii()), "")
    message = f"The file isn't UTF-8, so Windows-1252 was assumed, which gives {show(sample, 40)}. {_OTHER_ENCODING}"
    notices.append(Fault(path, line, message))
    return text


def _lines(text: str, separator: str, *, first: int = 1, padded: bool = False, strict: bool = False) -> Iterator[Line]:
    """The rows that aren't empty, from line `first` on."""
    source: Iterator[str] = islice(io.StringIO(text), first - 1, None)
    if padded:  # the strict reader allows no blank after a closing quote
        blanks = re.compile(rf'" +(?={re.escape(separator)}|$)')
        source = (blanks.sub('"', line) for line in source)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=padded, strict=strict)
    number = first
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield Line(number, [cell.strip() for cell in cells] if padded else cells)
            number = first + reader.line_num
    except csv.Error:
        raise _OpenQuoteError(number) from None


def _find_layout(path: Path, text: str, separators: str, headings: Headings) -> tuple[str, Line] | None:
    """The separator that gives the most regular table, and that table's header."""
    headers: dict[str, Header] = {}
    for separator in separators:
        with suppress(_OpenQuoteError):
            if sample := list(islice(_lines(text, separator), SAMPLE_LINES)):
                headers[separator] = find_header(sample, headings)
    if not headers:
        return None
    best, *others = sorted(headers, key=lambda separator: headers[separator].fit, reverse=True)
    header = headers[best]
    if others and headers[others[0]].fit == header.fit and header.line.width > 1:
        message = (
            f"Both {show(best)} and {show(others[0])} could be what separates the columns. "
            "Name the right one in a first line, such as `sep=;`."
        )
        raise InvalidFilesError([Fault(path, header.line.number, message)])
    return best, header.line
