"""Reading a spreadsheet's workbook. Each cell becomes text, as it would in a CSV export."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.evals.inputs.dataset.limits import MAX_FILE_BYTES
from agentme_tools.evals.inputs.dataset.rows import Record
from agentme_tools.evals.inputs.dataset.tables import SAMPLE_LINES, Headings, Line, find_header, read_table
from agentme_tools.evals.inputs.decoding import read_bytes
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, shorten, show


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
            size = sum(part.file_size for part in zipfile.ZipFile(content).infolist())
            if size > MAX_FILE_BYTES:
                message = f"The workbook unpacks to {size:,} bytes, over the limit of {MAX_FILE_BYTES:,}. Split it."
                raise InvalidFilesError([Fault(path, None, message)])
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                rows = workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                lines = (Line(number, list(map(_text, cells))) for number, cells in enumerate(rows, 1))
                yield sheet.name, [line for line in lines if line.width]
    except (CalamineError, zipfile.BadZipFile) as error:
        message = f"The file can't be read as a workbook: {shorten(str(error), 200)}. Save it again, or as CSV."
        raise InvalidFilesError([Fault(path, None, message)]) from error


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):  # every number is a float, of which a spreadsheet shows 15 digits
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return str(cell).replace("\r\n", "\n")
