"""Which node names or state keys can stand at a place in code that is still being typed."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.source.scanning import structure_of
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.analysis.symbols import users_of_state
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.workflow import Behaviour, Workflow

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_TAKES_NODES = re.compile(r"\b(?:add_edge|add_conditional_edges|set_entry_point|set_finish_point)\s*$")
_NODE_KEYWORD = re.compile(r"\b(?:goto|destinations|as_node|interrupt_before|interrupt_after)\s*=[^=]*$")
_DEFINITION = re.compile(
    r"^([ \t]*)(?:async[ \t]+)?def[ \t]+(\w+)\s*\((?:\s*(?:self|cls)\s*,)?\s*(\w*)(?:\s*:\s*([\w.]+))?", re.MULTILINE
)
_LAMBDA = re.compile(r".*\blambda +(\w+)")
_OPEN_FIELD = re.compile(r"""(?i)(?<=\b[fr])[fr]?["'].*\{(?=[^}]*$)""")


class _Function(NamedTuple):
    name: str = ""
    parameter: str = "state"
    """Its first."""
    hint: str = ""
    """The class that the first parameter's hint names."""
    returned: frozenset[str] = frozenset()
    """The variables that it returns, or gives as an `update`."""


class Gap(NamedTuple):
    """What is being typed."""

    kind: Literal["node", "key", "label"]
    start: int
    """Where the name starts."""
    needs_quotes: bool
    function: _Function
    """The one that it is in."""


class Choice(NamedTuple):
    name: str
    detail: str


class _Bracket(NamedTuple):
    opener: str
    before: str
    """The code on its line, up to it."""
    item: str
    """The code since it or since its last comma, without inner brackets."""
    position: int
    """How many items come before."""


def gap_at(cursor: Place) -> Gap | None:
    """None where no node name or state key belongs."""
    code = structure_of(cursor.file.text[: cursor.start])
    line_start = code.rfind("\n") + 1
    if field := _OPEN_FIELD.search(code, line_start):  # What follows an f-string's `{` is code again.
        code = code[: field.start()].ljust(field.end()) + structure_of(cursor.file.text[field.end() : cursor.start])
    quote = re.compile("[\"']").search(code, line_start)  # Only that of an unfinished string is left.
    start = quote.end() if quote else len(re.sub(r"\w+$", "", code[line_start:])) + line_start
    code = code[: quote.start() if quote else start]
    function, after = _function_around(code, cursor.file.text), cursor.file.text[cursor.start :]
    is_state = re.compile(rf"\b(?:\w*state|{function.parameter})$", re.IGNORECASE).search
    if quote and (tested := re.match(r"""\w*["'] +(?:not +)?in +([\w.]+)""", after)) and is_state(tested[1]):
        return Gap("key", start, False, function)
    if not quote and code.endswith("."):
        return Gap("key", start, False, function) if is_state(code[line_start:-1]) else None
    brackets = list(islice(_open_brackets(code), 3))
    if not brackets:
        is_returned = quote and re.search(r"\breturn\b(?:.*\belse)?\s*$", code[line_start:])
        return Gap("label", start, False, function) if is_returned else None
    inner, outer = brackets[0], brackets[1] if len(brackets) > 1 else None
    is_first = inner.position == 0 and not inner.item.strip()
    is_read = is_state(inner.before.removesuffix(".get")) and (inner.opener == "[" or inner.before.endswith(".get"))
    if is_first and (is_read or (inner.opener == "[" and inner.before.strip() in function.returned)):
        return Gap("key", start, not quote, function)
    if _names_a_node(inner, outer):
        return Gap("node", start, not quote, function)
    if inner.opener == "{" and ":" not in inner.item and _is_update(outer, function):
        return Gap("key", start, not quote, function)
    return None


def choices_for(gap: Gap, cursor: Place, workflows: Sequence[Workflow]) -> list[Choice]:
    """From the workflows that the code around the cursor most likely belongs to."""

    def is_around(behaviour: Behaviour) -> bool:
        found = behaviour.definition
        return found is not None and found.name == gap.function.name and found.place.path == cursor.path

    def is_in_file(behaviour: Behaviour) -> bool:
        return behaviour.definition is not None and behaviour.definition.place.path == cursor.path

    def running(matches: Callable[[Behaviour], bool]) -> list[Workflow]:
        return [workflow for workflow in workflows if any(matches(body) for _, body in users_of_state(workflow))]

    if gap.kind != "key":  # An agent's tool can go only to the nodes of a graph.
        workflows = [workflow for workflow in workflows if not isinstance(workflow, Host)]
    own = running(is_around)
    if gap.kind == "label":
        branches = [(workflow, branch) for workflow in own for branch in workflow.branches if is_around(branch.router)]
        labelled = (branch.path_map or () for _, branch in branches if branch.has_labels)
        labels = [
            Choice(label.text, target.name) for pairs in labelled for label, target in pairs if label.text and target
        ]
        return labels or _nodes_of([workflow for workflow, _ in branches])
    hinted = [workflow for workflow in workflows if workflow.schema and workflow.schema.name == gap.function.hint]
    likeliest = own or hinted or _built_before(cursor, workflows) or running(is_in_file) or workflows
    if gap.kind == "node":
        return _nodes_of(likeliest)
    fields = (field for workflow in likeliest for field, *_ in Channels(workflow).fields.values())
    lines = {field.name: field.place.line_text.partition(":")[2].strip() for field in fields}
    return [Choice(*pair) for pair in lines.items()]


def repairs(cursor: Place) -> list[str]:
    """Versions of the text that may parse though the cursor's line is unfinished, the most faithful first."""
    text, line = cursor.file.text, cursor.line_text
    start = cursor.start - cursor.column + 1
    code = structure_of(line)
    quote = re.search("[\"']", code)
    closed = line + (quote[0] if quote else "") + _closers(code[: quote.start() if quote else None])
    outer = _closers(structure_of(text[:start]))
    indent = line[: len(line) - len(line.lstrip())]
    lines = (closed, "", outer) if outer else (closed, f"{indent}pass", f"{indent}if 1:", "")
    return [text, *(text[:start] + other + text[start + len(line) :] for other in lines)]


def _closers(code: str) -> str:
    return "".join(_CLOSERS[bracket.opener] for bracket in _open_brackets(code))


def _is_update(outer: _Bracket | None, function: _Function) -> bool:
    if outer is None:
        return bool(function.name)
    is_payload = outer.before.endswith("Send") and outer.position == 1
    return is_payload or bool(re.search(r"(?:\bupdate\s*=|\blambda\b[^:]*:)\s*$", outer.item))


def _names_a_node(inner: _Bracket, outer: _Bracket | None) -> bool:
    if inner.opener == "(" and inner.before.endswith("Send"):
        return inner.position == 0
    if inner.opener == "[" and inner.before.endswith("Literal"):
        return outer is not None and outer.before.endswith("Command")
    is_call = inner.opener == "(" and re.search(r"\w$", inner.before)
    call = inner if is_call else outer
    if call is None or (inner.opener == "{" and ":" not in inner.item and "destinations" not in call.item):
        return False
    is_router = call.before.endswith("conditional_edges") and call.position == 1 and "=" not in call.item
    return bool(_NODE_KEYWORD.search(call.item) or (_TAKES_NODES.search(call.before) and not is_router))


def _open_brackets(code: str) -> Iterator[_Bracket]:
    """Those that the end of the code is inside, innermost first."""
    depth, commas, item = 0, 0, ""
    for index in range(len(code) - 1, -1, -1):
        char = code[index]
        if char in "([{" and depth == 0:
            yield _Bracket(char, code[code.rfind("\n", 0, index) + 1 : index], item, commas)
            commas, item = 0, ""
        elif char in "([{)]}":
            depth += 1 if char in ")]}" else -1
        elif depth == 0:
            commas += char == ","
            item = item if commas else char + item


def _function_around(code: str, text: str) -> _Function:
    """The innermost that the end of `code` is in. `text` is the whole file."""
    if header := _LAMBDA.match(code, code.rfind("\n") + 1):
        return _Function(parameter=header[1])
    for header in reversed(list(_DEFINITION.finditer(code))):
        left = re.compile(rf"\n[ \t]{{0,{len(header[1])}}}[^\s)]")
        if not left.search(code + "x", header.end()):
            end = left.search(text, len(code))
            returned = re.findall(r"\b(?:return +|update *= *)(\w+)", text[len(code) : end.start() if end else None])
            return _Function(header[2], header[3] or "state", (header[4] or "").rpartition(".")[2], frozenset(returned))
    return _Function()


def _built_before(cursor: Place, workflows: Sequence[Workflow]) -> list[Workflow]:
    """Those of the builder that the statement names, or else of the nearest one above."""
    above = [graph for graph in workflows if graph.place.path == cursor.path and graph.place.start < cursor.start]
    receivers = re.findall(r"(\w+)\.(?:add|set)_\w+\(", cursor.file.text[: cursor.start])
    named = [graph for graph in above if graph.variable and [graph.variable.name] == receivers[-1:]] or above
    return [graph for graph in named if graph.place.start == max(other.place.start for other in named)]


def _nodes_of(workflows: Sequence[Workflow]) -> list[Choice]:
    nodes = {node.name: node.behaviour.name or "" for workflow in workflows for node in workflow.nodes}
    return [Choice(*pair) for pair in nodes.items()]
