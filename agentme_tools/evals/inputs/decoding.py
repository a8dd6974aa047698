"""Reading one of an eval's files as text."""

import json
import re
from pathlib import Path

from agentme_tools.evals.model.faults import Fault, InvalidFilesError

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LFS_POINTER = b"version https://git-lfs"


def read_text(path: Path, max_bytes: int, *, windows_fallback: bool = False) -> str:
    """A file's text, with `\\n` for every line end. It is UTF-8, 16 or 32 or, if allowed, Windows-1252."""
    content = _read_bytes(path, max_bytes)
    encoding = json.detect_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        text = _decode_windows(path, error, allowed=windows_fallback and encoding == "utf-8")
    if "\r" in text:
        text = re.sub(r"\r+\n|\r", "\n", text)
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise _refusal(path, line, "The file holds a NUL character, so it isn't plain text. Save it as UTF-8.")
    # Files that were joined keep their byte order marks.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n")


def _read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise _refusal(path, None, "This is not a file. Put a file of this name in its place.")
        if size > max_bytes:
            message = f"The file has {size:,} bytes, over the limit of {max_bytes:,}. Shorten or split it."
            raise _refusal(path, None, message)
        content = path.read_bytes()
    except OSError as error:
        raise _refusal(path, None, f"The file can't be read: {error.strerror}.") from error
    if content.startswith(_WORKBOOK_SIGNATURES):
        raise _refusal(path, None, "This is a workbook or an archive, not text. Export it as CSV.")
    if content.startswith(_LFS_POINTER):
        raise _refusal(path, None, "This is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    return content


def _decode_windows(path: Path, error: UnicodeDecodeError, *, allowed: bool) -> str:
    content = error.object
    line = content[: error.start].decode(error.encoding, "replace").count("\n") + 1
    problem = f"The byte 0x{content[error.start]:02X} isn't valid {error.encoding.upper()}"
    if allowed:
        # Windows-1252 would garble whatever is UTF-8 already. Within one line that can be chance.
        if any(not each.isascii() and _is_utf8(each) for each in content.splitlines()):
            problem += ", though other lines are, so the file mixes encodings"
        else:
            try:
                return content.decode("cp1252")
            except UnicodeDecodeError:
                problem += ", and the file isn't Windows-1252 either"
    raise _refusal(path, line, f"{problem}. Save the file as UTF-8.")


def _is_utf8(content: bytes) -> bool:
    return content.decode("utf-8", "ignore").encode() == content


def _refusal(path: Path, line: int | None, message: str) -> InvalidFilesError:
    return InvalidFilesError([Fault(path, line, message)])
