"""Reading one of an eval's files, within its size limit."""

import json
import re
from pathlib import Path

from agentme_tools.evals.model.faults import Fault, InvalidFilesError

_NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "This is a workbook or an archive, not text. Name a workbook `.xlsx`.",
    (b"version https://git-lfs",): "This is a Git LFS pointer, not the file itself. Run `git lfs pull`.",
}


class WrongEncodingError(InvalidFilesError):
    def __init__(self, path: Path, error: UnicodeDecodeError, encoding: str) -> None:
        self.encoding = encoding
        self.line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        problem = f"The byte 0x{error.object[error.start]:02X} isn't valid {encoding.removesuffix('-sig').upper()}"
        super().__init__([Fault(path, self.line, f"{problem}, which the file was read as. Save it as UTF-8.")])


def read_text(path: Path, max_bytes: int, encoding: str | None = None) -> str:
    """A file's text, with `\\n` for every line end. Without `encoding`, it must be UTF-8, 16 or 32."""
    content = read_bytes(path, max_bytes)
    if message := next((message for starts, message in _NOT_TEXT.items() if content.startswith(starts)), None):
        raise InvalidFilesError([Fault(path, None, message)])
    encoding = encoding or json.detect_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise WrongEncodingError(path, error, encoding) from None
    # Files that were joined keep their byte order marks.
    return re.sub(r"\r+\n|\r", "\n", text).lstrip("\ufeff").replace("\n\ufeff", "\n")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """A file past the limit is refused from its size, unread."""
    try:
        if (size := path.stat().st_size) > max_bytes:
            message = f"The file has {size:,} bytes, over the limit of {max_bytes:,}. Shorten or split it."
        elif not path.is_file():
            message = "This is not a file. Put a file of this name in its place."
        else:
            return path.read_bytes()
    except OSError as error:
        message = f"The file can't be read: {error.strerror}."
    raise InvalidFilesError([Fault(path, None, message)])
