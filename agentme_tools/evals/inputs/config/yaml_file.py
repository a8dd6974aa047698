"""Reading YAML 1.2 into plain data, with the line of every key, within limits."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.scanner import Scanner

from agentme_tools.evals.inputs.decoding import read_text
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show

MAX_BYTES = 256_000
MAX_DEPTH = 32
MAX_VALUES = 20_000

Steps = tuple[str | int, ...]

_TAG = "tag:yaml.org,2002:"
_SCALAR_TAGS = ("bool", "int", "float", "timestamp", "value", "merge")
# YAML would also take `007`, `1_000` or a date for something other than text. Here they are phrases and labels.
_TYPED = re.compile(r"true|false|[-+]?(0|[1-9]\d{0,17}|(?=\d*[.e])[\d.]+(e[-+]?\d+)?)", re.IGNORECASE)
_POINT_FIRST = re.compile(r"[-+]?\.\d+(e[-+]?\d+)?", re.IGNORECASE)  # the library misses `.5e3`
_TOO_DEEP = f"The file is nested deeper than the limit of {MAX_DEPTH} levels, or an alias contains itself."
_TOO_MANY = f"The file holds more than the limit of {MAX_VALUES:,} values, counting each use of an alias."
_HINTS = {
    "\t": " Indent with spaces.",
    "[": ' Put a path such as "a[].b" in quotes.',
    "`": " Remove the Markdown fence.",
}


class _Scanner(Scanner):
    def scan_plain(self) -> Any:
        """YAML 1.2 ends the key of `{rules:{}}` before its colon. ruamel.yaml 0.19 takes the colon along."""
        token, reader = super().scan_plain(), self.reader
        if self.flow_context[-1:] == ["{"] and token.value.endswith(":") and reader.peek() in "[{,}":
            token.value = token.value[:-1].rstrip()
            reader.pointer, reader.index, reader.column = reader.pointer - 1, reader.index - 1, reader.column - 1
        return token


class YamlFile:
    """Raises `InvalidFilesError` if there is no data to be had. Lesser faults are in `faults`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.faults: list[Fault] = []
        self._lines: dict[Steps, int] = {}
        self._count = 0
        text = read_text(path, MAX_BYTES)
        yaml = YAML(typ="safe", pure=True)
        yaml.Scanner, yaml.max_depth = _Scanner, MAX_DEPTH
        yaml.composer.warn_double_anchors = False
        try:
            if (root := yaml.compose(text)) is not None:
                self._prepare(root, (), 0)
            self.data: Any = root and yaml.constructor.construct_document(root)
        except YAMLError as error:
            raise InvalidFilesError([_syntax_fault(path, text, error)]) from None
        except (ValueError, AssertionError) as error:  # how the library refuses `!!float 1.2.3` and `%YAML 1.3`
            raise InvalidFilesError([Fault(path, None, f"This isn't valid YAML: {error}.")]) from None

    def fault(self, steps: Sequence[str | int], message: str) -> Fault:
        """A fault at a key or, if the file lacks it, at the nearest one above."""
        above = (tuple(steps[:length]) for length in range(len(steps), 0, -1))
        return Fault(self.path, next((self._lines[place] for place in above if place in self._lines), 1), message)

    def _prepare(self, node: Node, steps: Steps, depth: int) -> None:
        """Note the lines under a node, hold it to the limits, and leave only what JSON could hold."""
        self._count += 1
        if depth > MAX_DEPTH or self._count > MAX_VALUES:
            raise self._refusal(node, _TOO_DEEP if depth > MAX_DEPTH else _TOO_MANY)
        tag = str(node.tag).removeprefix(_TAG)
        if isinstance(node, MappingNode) and tag == "map":
            self._prepare_mapping(node, steps, depth)
        elif isinstance(node, SequenceNode) and tag == "seq":
            for index, item in enumerate(node.value):
                self._lines[(*steps, index)] = item.start_mark.line + 1
                self._prepare(item, (*steps, index), depth + 1)
        elif not isinstance(node, ScalarNode) or tag not in ("str", "null", *_SCALAR_TAGS):
            raise self._refusal(node, f"The tag {show(tag)} can't be used here. Remove it, or put the value in quotes.")
        elif tag in _SCALAR_TAGS and not _TYPED.fullmatch(node.value):
            node.tag = f"{_TAG}str"
        elif node.style is None and _POINT_FIRST.fullmatch(node.value):
            node.tag = f"{_TAG}float"

    def _prepare_mapping(self, node: MappingNode, steps: Steps, depth: int) -> None:
        merges = [pair for pair in node.value if pair[0].tag == f"{_TAG}merge"]
        sources = [
            item for _, value in merges for item in (value.value if isinstance(value, SequenceNode) else [value])
        ]
        for source in sources:
            self._prepare(source, steps, depth + 1)
        own: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self._refusal(key, 'A key must be text. Put a path such as "[]" in quotes.')
            if key.value in own:
                message = f"The key {show(key.value)} is already on line {self._lines[(*steps, key.value)]}. Keep one."
                self.faults.append(Fault(self.path, key.start_mark.line + 1, message))
            elif key.tag != f"{_TAG}merge":
                own[key.value] = ScalarNode(f"{_TAG}str", key.value, key.start_mark), value
                self._lines[(*steps, key.value)] = key.start_mark.line + 1
                self._prepare(value, (*steps, key.value), depth + 1)
        node.value = [*((key, SequenceNode(f"{_TAG}seq", sources)) for key, _ in merges[:1]), *own.values()]

    def _refusal(self, node: Node, message: str) -> InvalidFilesError:
        return InvalidFilesError([Fault(self.path, node.start_mark.line + 1, message)])


def _syntax_fault(path: Path, text: str, error: YAMLError) -> Fault:
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        return Fault(path, line, "This isn't valid YAML: the line holds a control character. Remove it.")
    mark, start = error.problem_mark, error.context_mark
    if isinstance(error, MaxDepthExceededError):
        return Fault(path, mark.line + 1, _TOO_DEEP)
    cause = ", ".join(filter(None, [error.context, error.problem]))
    character = text[mark.index : mark.index + 1]
    hint = " Put a text that holds `: ` in quotes." if "mapping values" in cause else _HINTS.get(character, "")
    if re.search(r"(?m)(:|^ *-?)\xa0", text[: mark.index]):
        hint = " Replace the no-break space before it by an ordinary one."
    # What is never closed is noticed at the end of the file, and mended where it opened.
    line = (start if start and not character else mark).line + 1
    return Fault(path, line, f"This isn't valid YAML: {cause}.{hint}")
