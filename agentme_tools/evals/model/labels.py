"""The closed set of answers that a classification eval has."""

import json
from collections.abc import Iterable
from typing import Any


def _identity(value: Any) -> tuple[str, Any]:
    """Equal where JSON values are: 1 is 1.0, but neither true nor "1"."""
    if isinstance(value, str):
        return "text", value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return "number", value
    return "other", json.dumps(value, sort_keys=True)


class Labels:
    def __init__(self, values: Iterable[Any] = (), positive: Any = None) -> None:
        distinct = {_identity(value): value for value in values}
        spelled = [value if isinstance(value, str) else json.dumps(value) for value in distinct.values()]
        if len(set(spelled)) < len(spelled):
            spelled = [json.dumps(value) for value in distinct.values()]
        self._names = dict(zip(distinct, spelled, strict=True))
        self.names = tuple(spelled)
        self.positive = None if positive is None else self.name_of(positive)

    def name_of(self, value: Any) -> str | None:
        """The label that a value is, if it is one."""
        return self._names.get(_identity(value))
