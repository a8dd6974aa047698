"""Reading YAML into plain data, with the line of every key, within limits."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from agentme_tools.evals.inputs.decoding import read_text
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show

MAX_BYTES = 256_000
MAX_DEPTH = 32
MAX_VALUES = 20_000

Steps = tuple[str | int, ...]

_TAG = "tag:yaml.org,2002:"
# YAML 1.2, as editors read it. PyYAML's 1.1 would take the label `no` for false, and `1e-6` for text.
_PLAIN_SCALARS = {
    "null": re.compile(r"~|null|Null|NULL|"),
    "bool": re.compile(r"true|True|TRUE|false|False|FALSE"),
    "int": re.compile(r"[-+]?(?:0|[1-9][0-9]{0,17})"),
    "float": re.compile(r"[-+]?(?:(?:\.[0-9]+|[0-9]+\.[0-9]*)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)"),
    "merge": re.compile(r"<<"),
}
_TOO_DEEP = f"The file is nested deeper than the limit of {MAX_DEPTH} levels, or an alias contains itself."
_TOO_MANY = f"The file holds more than the limit of {MAX_VALUES:,} values, counting each use of an alias."


class _RefusalError(Exception):
    def __init__(self, line: int, message: str) -> None:
        self.line, self.message = line, message


class _Composer(yaml.SafeLoader):
    depth = count = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        self.count += 1
        if self.depth > MAX_DEPTH or self.count > MAX_VALUES:
            raise _RefusalError(self.line + 1, _TOO_DEEP if self.depth > MAX_DEPTH else _TOO_MANY)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is yaml.ScalarNode and implicit[0]:
            return _TAG + next((tag for tag, pattern in _PLAIN_SCALARS.items() if pattern.fullmatch(value)), "str")
        return super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]


class YamlFile:
    """Raises `InvalidFilesError` if there is no data to be had. Lesser faults are in `faults`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.faults: list[Fault] = []
        self._lines: dict[Steps, int] = {}
        self._count = 0
        text = read_text(path, MAX_BYTES)
        try:
            root = yaml.compose(text, _Composer)
            self.data = None if root is None else self._convert(root, (), 0)
        except _RefusalError as error:
            raise InvalidFilesError([Fault(path, error.line, error.message)]) from None
        except yaml.YAMLError as error:
            raise InvalidFilesError([_syntax_fault(path, text, error)]) from None

    def fault(self, steps: Sequence[str | int], message: str) -> Fault:
        """A fault at a key or, if the file lacks it, at the nearest one above."""
        above = (tuple(steps[:length]) for length in range(len(steps), 0, -1))
        return Fault(self.path, next((self._lines[each] for each in above if each in self._lines), 1), message)

    def _convert(self, node: yaml.Node, steps: Steps, depth: int) -> Any:
        line = node.start_mark.line + 1
        self._count += 1
        if depth > MAX_DEPTH or self._count > MAX_VALUES:
            raise _RefusalError(line, _TOO_DEEP if depth > MAX_DEPTH else _TOO_MANY)
        tag = node.tag.removeprefix(_TAG)
        if isinstance(node, yaml.MappingNode) and tag == "map":
            return self._mapping(node, steps, depth)
        if isinstance(node, yaml.SequenceNode) and tag == "seq":
            self._lines.update({(*steps, index): item.start_mark.line + 1 for index, item in enumerate(node.value)})
            return [self._convert(item, (*steps, index), depth + 1) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            if tag in ("str", "merge"):
                return node.value
            if tag in _PLAIN_SCALARS and _PLAIN_SCALARS[tag].fullmatch(node.value):
                return _scalar(tag, node.value)
        raise _RefusalError(line, f"The tag {show(tag)} can't be used here. Remove it, or put the value in quotes.")

    def _mapping(self, node: yaml.MappingNode, steps: Steps, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise _RefusalError(line, 'A key must be text. Put a path such as "[]" in quotes.')
            if key.tag == f"{_TAG}merge":
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise _RefusalError(line, "`<<` merges mappings only.")
                    merged = self._convert(source, steps, depth + 1) | merged
            elif key.value in own:
                message = f"The key {show(key.value)} is already on line {lines[key.value]}. Keep one."
                self.faults.append(Fault(self.path, line, message))
            else:
                lines[key.value] = line
                own[key.value] = self._convert(value, (*steps, key.value), depth + 1)
        self._lines.update({(*steps, key): line for key, line in lines.items()})
        return merged | own


def _scalar(tag: str, text: str) -> Any:
    if tag == "bool":
        return text.lower() == "true"
    return None if tag == "null" else int(text) if tag == "int" else float(text)


def _syntax_fault(path: Path, text: str, error: yaml.YAMLError) -> Fault:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        return Fault(path, line, "This isn't valid YAML: the line holds a control character. Remove it.")
    mark, start = error.problem_mark, error.context_mark
    cause = ", ".join(filter(None, [error.context, error.problem]))
    character = text[mark.index : mark.index + 1]
    hints = {
        "\t": " Indent with spaces.",
        "[": ' Put a path such as "a[].b" in quotes.',
        "?": " Put the text in quotes.",
    }
    hint = " Put a text that holds `: ` in quotes." if "mapping values" in cause else hints.get(character, "")
    # What is never closed is noticed at the end of the file, and mended where it opened.
    line = (start if start and not character else mark).line + 1
    return Fault(path, line, f"This isn't valid YAML: {cause}.{hint}")
