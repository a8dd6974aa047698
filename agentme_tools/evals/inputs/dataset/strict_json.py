"""JSON without Python's leniencies: no repeated key, no NaN, no broken text, no endless nesting."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from agentme_tools.evals.inputs.dataset.limits import MAX_DEPTH
from agentme_tools.evals.model.faults import shorten, show

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_PUNCTUATION = re.compile(r"[\s,:]*")
_TOO_DEEP = f"The value is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it."


class JsonError(Exception):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.message, self.line = message, line


def parse_json(text: str) -> Any:
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise JsonError(
            f"This isn't valid JSON: {cause} at column {error.colno}.{_hint(error)}", error.lineno
        ) from None
    except RecursionError:
        raise JsonError(_TOO_DEEP) from None
    except ValueError:
        raise JsonError("A number has too many digits. Write it as text.") from None
    if text.count("[") + text.count("{") > MAX_DEPTH and isinstance(value, dict | list) and _too_deep(value):
        raise JsonError(_TOO_DEEP)
    if _SURROGATE_ESCAPE.search(text):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            half = json.dumps(error.object[error.start])
            raise JsonError(f"A text holds {half}, which is half of a character. Complete or remove it.") from None
    return value


def members(text: str, start: int) -> Iterator[tuple[str | int, int]]:
    """The keys or indexes of the valid JSON object or array at `start`, each with the offset of its value."""
    position, index = _skip(text, start + 1), 0
    while text[position] not in "]}":
        key: str | int = index
        if text[start] == "{":
            key, position = _DECODER.raw_decode(text, position)
            position = _skip(text, position)
        yield key, position
        position, index = _skip(text, _DECODER.raw_decode(text, position)[1]), index + 1


def line_of(text: str, steps: Iterable[str | int]) -> int:
    """The line of valid JSON on which the value at the end of `steps` starts."""
    position = _skip(text, 0)
    for step in steps:
        if text[position] in "[{":
            position = dict(members(text, position)).get(step, position)
    return text.count("\n", 0, position) + 1


def _skip(text: str, position: int) -> int:
    match = _PUNCTUATION.match(text, position)
    return match.end() if match else position


def _hint(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if rest.startswith(("'", "\u201c", "\u201d")):
        return ' Use straight double quotes (").'
    if rest.startswith(("True", "False", "None")):
        return " Write true, false and null in lower case."
    if rest.startswith("```"):
        return " Remove the Markdown fence."
    if rest.startswith(("#", "//")):
        return " JSON has no comments."
    if rest.startswith(("}", "]", ",")):
        return " Look for a stray comma."
    return " It seems to be cut short." if not rest.strip() or "Unterminated" in error.msg else ""


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        containers = (holder.values() if isinstance(holder, dict) else holder for holder in level)
        level = [child for children in containers for child in children if isinstance(child, dict | list)]
        if not level:
            return False
    return True


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise JsonError(f"The key {show(key)} appears twice in one object. Keep one.")
    return fields


def _float(text: str) -> float:
    number = float(text)
    return number if math.isfinite(number) else _not_a_number(text)


def _not_a_number(text: str) -> NoReturn:
    raise JsonError(f"{shorten(text)} is no number that JSON can hold. Write null, or put it in quotes.")


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_float, parse_constant=_not_a_number)
