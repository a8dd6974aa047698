"""What the formats for people share."""

from agentme_tools.files.plain_text import printable, shown_path
from agentme_tools.files.text import Place

_CODES = {"error": "1;31", "warning": "1;33", "frame": "1;34", "help": "1;36", "strong": "1", "good": "1;32"}


def paint(text: str, style: str | None, colour: bool) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if colour and style and text else text


def location(place: Place) -> str:
    return f"{printable(shown_path(place.path))}:{place.line}:{place.column}"


def end_of(place: Place) -> Place:
    return Place(place.file, place.end, place.end)
