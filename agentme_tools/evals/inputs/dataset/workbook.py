"""Reading a spreadsheet's workbook. Each cell becomes text, as it would in a CSV export."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.evals.inputs.dataset.limits import MAX_FILE_BYTES, MAX_SHEET_CELLS
from agentme_tools.evals.inputs.dataset.rows import Record
from agentme_tools.evals.inputs.dataset.tables import SAMPLE_LINES, Headings, Line, find_header, read_table
from agentme_tools.evals.inputs.decoding import read_bytes
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, shorten, show

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>')


def read_workbook(path: Path, headings: Headings, notices: list[Fault]) -> Iterator[Record | Fault]:
    """The rows of every sheet that has the headings, else of the first sheet. The others are named in `notices`."""
    sheets = {name: lines for name, lines in _sheets(path) if lines}
    headers = {name: find_header(lines[:SAMPLE_LINES], headings).line for name, lines in sheets.items()}
    chosen = [name for name, header in headers.items() if headings.are_in(header)] or list(headers)[:1]
    if others := [name for name in sheets if name not in chosen]:
        notices.append(
            Fault(path, None, f"Only the sheets {show(chosen, 200)} were read, and not {show(others, 200)}.")
        )
    for name in chosen:
        for entry in read_table(path, headers[name], sheets[name], headings, "Name the column."):
            if isinstance(entry, Fault) and len(chosen) > 1:
                entry = entry._replace(message=f"In the sheet {show(name)}: {entry.message}")
            yield entry


def _sheets(path: Path) -> Iterator[tuple[str, list[Line]]]:
    """The lines that aren't empty, of each sheet that isn't hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    content = io.BytesIO(read_bytes(path, MAX_FILE_BYTES))
    try:
        if zipfile.is_zipfile(content):
            _require_within_limits(path, zipfile.ZipFile(content))
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                rows = workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                lines = (Line(number, list(map(_text, cells))) for number, cells in enumerate(rows, 1))
                yield sheet.name, [line for line in lines if line.width]
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        message = f"The file can't be read as a workbook: {shorten(str(error), 200)}. Save it again, or as CSV."
        raise InvalidFilesError([Fault(path, None, message)]) from error


def _require_within_limits(path: Path, archive: zipfile.ZipFile) -> None:
    """A sheet is read as a full grid, so one stray value in a far corner would take all memory."""
    if (size := sum(part.file_size for part in archive.infolist())) > MAX_FILE_BYTES:
        message = f"The workbook unpacks to {size:,} bytes, over the limit of {MAX_FILE_BYTES:,}. Split it."
        raise InvalidFilesError([Fault(path, None, message)])
    for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
        last_column, last_row = b"A", 1
        for cell in _FILLED_CELL.finditer(archive.read(name)):
            last_column = max(last_column, cell[1], key=lambda letters: (len(letters), letters))
            last_row = max(last_row, int(cell[2]))
        width = sum(26**place * (letter - ord("A") + 1) for place, letter in enumerate(reversed(last_column)))
        if width * last_row > MAX_SHEET_CELLS:
            message = (
                f"A sheet reaches to column {last_column.decode()} and row {last_row:,}, over the limit of "
                f"{MAX_SHEET_CELLS:,} cells. Remove any stray value out there, or split it."
            )
            raise InvalidFilesError([Fault(path, None, message)])


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):  # every number is a float, of which a spreadsheet shows 15 digits
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return str(cell).replace("\r\n", "\n")
