"""Which box of a flowchart stands for which node. People draw "Draft reply" for `draft_reply_llm`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from agentme_tools.conventions import ROLE_SUFFIXES, name_words, role_of
from agentme_tools.workflow.diagrams.mermaid import drawn_names
from agentme_tools.workflow.diagrams.mermaid_reader import DrawnNode, Flowchart
from agentme_tools.workflow.model.workflow import END, START, Workflow

_TERMINAL_WORDS = {
    **dict.fromkeys(("start", "begin", "entry", "entrypoint"), START),
    **dict.fromkeys(("end", "stop", "done", "finish", "finished", "exit"), END),
}
_DATA_WORDS = {
    "user",
    "input",
    "incoming",
    "question",
    "query",
    "request",
    "final",
    "output",
    "answer",
    "result",
    "return",
}
_FILLER = {*(suffix[1:] for suffix in ROLE_SUFFIXES.values()), "node", "the", "a", "an"}


def match_nodes(chart: Flowchart, workflow: Workflow) -> dict[DrawnNode, str]:
    """The boxes that stand for a node, START or END. Exact spellings are served first."""
    names = [name for name in drawn_names(workflow) if name not in (START, END)]
    known = {*names, START, END}
    matched: dict[DrawnNode, str] = {}
    for box in chart.nodes.values():
        # A box with a sentence in it may borrow a node's name as its id; one that spells another name may not.
        spellings = [box.label] if _spells_a_name(box.label) and box.id not in (START, END) else [box.id, *_texts(box)]
        if (name := next((text for text in spellings if text in known), None)) is not None:
            matched[box] = name
    if chart.drawn_for is None:
        for key in (_squeezed, _stem):
            _match_loosely(chart, names, matched, key)
        _match_functions(chart, workflow, matched)
        _match_mentions(chart, names, matched)
    for box in chart.nodes.values():
        terminals = (_TERMINAL_WORDS.get(_squeezed(text)) for text in (box.label, box.id))
        if box not in matched and not box.is_group and (terminal := next(filter(None, terminals), None)):
            matched[box] = terminal
    return matched


def looks_like_a_node(box: DrawnNode) -> bool:
    """Whether a box is spelled as code, rather than being a remark such as "User question" or a database."""
    text = box.label.partition("\n")[0].strip()
    if role_of(text) or role_of(box.id) or _spells_a_name(text):
        return True
    return box.shape in ("", "[", "(") and re.fullmatch(r"[a-z]\w*", text) is not None


def looks_like_data(box: DrawnNode) -> bool:
    """Whether a box shows what goes in or comes out, rather than something that runs."""
    words = name_words(box.label)
    return box.shape in ("([", "((", "(((", "[/", "[\\", ">") or not words or words[0] in _DATA_WORDS


def _spells_a_name(text: str) -> bool:
    return re.fullmatch(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+", text) is not None


def _texts(box: DrawnNode) -> Iterator[str]:
    """The label, its lines, and its first line without a number before it or a remark after it."""
    lines = [line.strip() for line in box.label.split("\n")]
    yield box.label
    yield from lines
    yield re.split(r"\s*[(:\u2013\u2014]|\s-\s", re.sub(r"^\W*\d+[.):]\s*", "", lines[0]))[0]


def _match_loosely(
    chart: Flowchart, names: list[str], matched: dict[DrawnNode, str], key: Callable[[str], str]
) -> None:
    by_key = _unambiguous((key(name), name) for name in set(names) - set(matched.values()))
    # Diamonds last: "Review?" is likelier the router after the node `review` than the node itself.
    for diamonds in (False, True):
        taken = set(matched.values())
        for box in chart.nodes.values():
            if box in matched or (box.shape == "{") != diamonds:
                continue
            # A name in code style that lacks or changes its role is out of date, not loosely drawn.
            if key is _stem and role_of(box.label) and _spells_a_name(box.label):
                continue
            texts = [box.label] if _spells_a_name(box.label) else [*_texts(box), box.id]
            candidates = (by_key.get(key(text)) for text in texts)
            if name := next((each for each in candidates if each and each not in taken), None):
                matched[box] = name


def _match_functions(chart: Flowchart, workflow: Workflow, matched: dict[DrawnNode, str]) -> None:
    """A box that is named after the function behind a node that is still missing."""
    taken = set(matched.values())
    missing = (nodes[0] for name, nodes in workflow.by_name.items() if name not in taken)
    by_function = _unambiguous((found.name, node.name) for node in missing if (found := node.behaviour.definition))
    for box in chart.nodes.values():
        if box not in matched and (name := next(filter(None, map(by_function.get, _texts(box))), None)):
            matched[box] = name


def _match_mentions(chart: Flowchart, names: list[str], matched: dict[DrawnNode, str]) -> None:
    """A box whose words hold all those of one node that is still missing, and the only such box."""
    missing = {name: set(name_words(name)) - _FILLER for name in set(names) - set(matched.values())}
    pairs = [
        (name, box)
        for box in chart.nodes.values()
        if box not in matched and not box.is_group and box.shape != "{" and not _spells_a_name(box.label)
        for words in [set(name_words(box.label))]
        for name, needed in missing.items()
        if needed and needed <= words
    ]
    uses = Counter(each for pair in pairs for each in pair)
    matched.update((box, name) for name, box in pairs if uses[name] == uses[box] == 1)


def _unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    names: dict[str, str | None] = {}
    for key, name in pairs:
        names[key] = None if key in names or not key else name
    return names


def _squeezed(text: str) -> str:
    return "".join(name_words(text))


def _stem(text: str) -> str:
    return "".join(word for word in name_words(text) if word not in _FILLER)
