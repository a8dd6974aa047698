"""Faults in the files of an eval. The runner refuses to start on them, and the linter reports them."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.files.plain_text import printable, shown_path


class Fault(NamedTuple):
    path: Path
    line: int | None
    message: str
    """Whole sentences: what is wrong, then what to do."""

    @property
    def visible_message(self) -> str:
        """With every invisible character spelled out, since a no-break space in a label may be the very fault."""
        return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in self.message)

    def text_from(self, folder: Path) -> str:
        """For a file that is kept, in which a path must not depend on the working folder."""
        place = Path(os.path.relpath(self.path, folder)).as_posix()
        return f"{place}{f':{self.line}' if self.line else ''}: {self.message}"

    def __str__(self) -> str:
        line = "" if self.line is None else f":{self.line}"
        return f"{printable(shown_path(self.path))}{line}: {self.visible_message}"


class InvalidFilesError(AgentmeError):
    """Every fault that was found in a dataset, its schema or `evaluators.yaml`."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = tuple(faults)
        super().__init__(self.faults)

    def __str__(self) -> str:
        if len(self.faults) == 1:
            return str(self.faults[0])
        return "\n".join([f"{len(self.faults)} faults to fix:", *(f"  {fault}" for fault in self.faults)])


def shorten(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def show(value: Any, limit: int = 80) -> str:
    """A value as the user would write it, short enough for a message."""
    return shorten(json.dumps(value, ensure_ascii=False, default=repr), limit)


def show_path(steps: Iterable[str | int]) -> str:
    """The way to a value inside another, as in `items[0].price`. The whole is `$`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).removeprefix(".") or "$"


def describe_error(error: BaseException) -> str:
    text = shorten(" ".join(str(error).split()), 300)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
