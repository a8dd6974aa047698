"""What CSV files and workbooks share: finding a table's header, and reading the lines under it as records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agentme_tools.conventions import snake_case
from agentme_tools.evals.inputs.dataset.limits import MAX_ROW_CHARACTERS, row_too_long
from agentme_tools.evals.inputs.dataset.rows import EXPECTED_KEYS, ROW_KEYS, Record
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show

SAMPLE_LINES = 50
"""The header is looked for among this many lines that aren't empty."""


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return max((index for index, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


class Headings(NamedTuple):
    """The names by which a header is known: that of an input's column beside that of an answer's, or `turns`."""

    inputs: Sequence[str] = ("input",)
    answers: Sequence[str] = EXPECTED_KEYS
    required: bool = False

    def are_in(self, line: Line) -> bool:
        names = {column_name(cell) for cell in line.cells if len(cell) < 100}
        return "turns" in names or all(names & set(map(column_name, wanted)) for wanted in (self.inputs, self.answers))


class Header(NamedTuple):
    line: Line
    fit: tuple[bool, bool, float]
    """Whether it has the headings, whether the table has several columns, and the share of lines as wide as that."""


def column_name(heading: str) -> str:
    """A heading without its case and spacing: ` Expected Output` is `expected_output`."""
    name = snake_case(heading) or heading.strip()
    # Odd capitals, as in `iD`, don't split one of our own keys into words.
    return next((key for key in ROW_KEYS if key.replace("_", "") == name.replace("_", "")), name)


def find_header(sample: Sequence[Line], headings: Headings) -> Header:
    """The first line that has the headings, else the first that is no title."""
    top = named = next((line for line in sample if headings.are_in(line)), None)
    if top is None:
        # A title is narrower than the table under it.
        widths = Counter(line.width for line in sample)
        usual = max(widths, key=lambda width: (width > 1 and widths[width] > 1, widths[width], width))
        top = next(line for line in sample if line.width >= usual)
    regular = sum(line.number >= top.number and len(line.cells) == len(top.cells) for line in sample) / len(sample)
    fit = (named is not None, top.width > 1 and regular >= 0.5, regular)
    # Several cells just above the table are no title, but a header that its rows have outgrown.
    above = next((line for line in sample if line.number == top.number - 1), None)
    return Header(above if above and not named and sum(map(bool, above.cells)) > 1 else top, fit)


def read_table(
    path: Path, header: Line, lines: Iterable[Line], headings: Headings, cure: str
) -> Iterator[Record | Fault]:
    """The record or the fault of each line under the header. `cure` is the advice for one with too many cells."""
    names = _column_names(path, header)
    if headings.required and not headings.are_in(header):
        message = f"The header needs the columns `input` and `expected`, but has {show(names, 200)}. Rename them."
        raise InvalidFilesError([Fault(path, header.number, message)])
    heading = [cell.strip() for cell in header.cells]
    for line in lines:
        # The header is repeated where two files were joined.
        if line.number <= header.number or [cell.strip() for cell in line.cells] == heading:
            continue
        if (size := sum(map(len, line.cells))) > MAX_ROW_CHARACTERS:
            yield Fault(path, line.number, row_too_long(size))
        elif line.width > len(names):
            yield Fault(path, line.number, f"The row has {line.width} cells, but the header has {len(names)}. {cure}")
        else:
            cells = enumerate(zip(names, line.cells, strict=False), 1)
            yield Record(
                line.number, {name or f"column_{index}": cell for index, (name, cell) in cells if name or cell}
            )


def _column_names(path: Path, header: Line) -> list[str]:
    names = [column_name(cell) for cell in header.cells[: header.width]]
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            message = f"The header has {count} columns that are read as `{name}`. Give each its own name."
            raise InvalidFilesError([Fault(path, header.number, message)])
    return names
