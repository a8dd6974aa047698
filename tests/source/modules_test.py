"""A module that is parsed piece by piece has the facts of one that is parsed whole."""

import inspect
import sys
from pathlib import Path

import pytest

from agentme_tools.files.text import SourceError, SourceFile
from agentme_tools.source import limits, modules, syntax
from agentme_tools.source.modules import Module
from tests.support.lint import lint_files

AWKWARD = '''\
@decorated(
    "def not_one():")
class A(B,
        C):  # a comment: (
    """Text
def at_the_margin():
    ("""
# a comment at the margin
    async def one(self, a: "int" = {1: 2}) -> dict[
        str, int]:
        self.items.append([
1,
        ])
        total = 1 + \\
2
        def inner():
            yield total
        return f"{shout(a)!r} {{"

    def two(self): self.count += 1; return lambda: self.other()
    if FLAG:
        def three(cls):
\t\t\t\t\t\t\t\t\tglobal x, y
\t\t\t\t\t\t\t\t\tcls.seen[a] = yield
    else:
        class Empty: ...
def own_quotes(d):
    return f"{d["#"]} {d["("]}"
try:
    def last():
        pass
except E:
    pass
def at_the_end():
    return 1'''.replace("\t", "  ")
PADDING = "# padding\n" * 400


def outline(text):
    def plain(record):
        scalars = {name: value for name, value in vars(record).items() if isinstance(value, str | int | None)}
        return type(record), scalars, isinstance(record, syntax.Function) and (record.calls, record.is_generator)

    return list(map(plain, syntax.walk(Module(SourceFile(Path("a.py"), text), pytest.fail).facts)))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        AWKWARD,
        AWKWARD.replace('{d["#"]} {d["("]}', ""),
        inspect.getsource(modules),
        inspect.getsource(sys.modules["re"]),
    ],
    ids=["misleading", "awkward", "ours", "python's"],
)
def test_pieces_give_the_same_facts(monkeypatch, text, line_end):
    text = text.replace("\n", line_end)
    monkeypatch.setattr(modules, "_SHORT_FILE", len(text))
    whole = outline(text)
    monkeypatch.setattr(modules, "_SHORT_FILE", 0)
    assert outline(text) == whole
    monkeypatch.setattr(modules, "BATCH", 10)
    assert outline(text) == whole


def test_what_a_function_calls_and_stores_is_known_without_a_parse():
    facts = Module(SourceFile(Path("a.py"), AWKWARD)).facts
    found = {part.name: part for part in syntax.walk(facts) if isinstance(part, syntax.Function)}
    known = [(found[name].calls, found[name].stores, found[name].is_generator) for name in ("one", "two", "three")]
    assert known == [(["append", "shout"], ["items"], False), (["other"], ["count"], False), ([], ["seen"], True)]
    assert facts.rebound == ["x", "y"]


def graph_with(helpers):
    return {
        "helpers.py": PADDING + helpers,
        "graph.py": 'from helpers import wire\nflow = StateGraph(dict)\nwire(flow)\nflow.add_edge(START, "a")\n',
    }


WIRE = 'def wire(builder):\n    builder.add_node("a", print)\n'
BROKEN = "    x = = 1\n"


def test_a_fault_in_a_needed_body_makes_its_file_unusable_and_nothing_follows_from_it():
    [finding] = lint_files(graph_with(f"def other():\n    pass\n    pass\n{WIRE}{BROKEN}"), "wiring", "unreadable-file")
    assert (finding.rule, finding.place.line_text) == ("unreadable-file", BROKEN.rstrip())


def test_a_fault_in_a_body_that_nothing_needs_shows_only_if_its_file_is_named():
    files = graph_with(f"{WIRE}def other():\n{BROKEN}")
    assert lint_files(files, "wiring", "unreadable-file") == []
    [finding] = lint_files(files, "wiring", "unreadable-file", paths=["helpers.py"])
    assert finding.place.line_text == BROKEN.rstrip()


@pytest.mark.parametrize(
    "broken", ["(\n    builder,\n    a b, c,\n):", "(builder, a b, c):", "(builder):\n    y = 1\xa0"]
)
def test_a_fault_in_a_needed_part_is_where_a_whole_parse_has_it(monkeypatch, broken):
    def fault():
        [finding] = lint_files(graph_with(WIRE.replace("(builder):", broken)), "wiring", "unreadable-file")
        return finding.rule, finding.place.start

    in_pieces = fault()
    monkeypatch.setattr(modules, "_SHORT_FILE", 10_000)
    assert in_pieces == fault() and in_pieces[0] == "unreadable-file"


@pytest.mark.parametrize(
    ("before", "default", "after"),
    [("", '"a"', ""), ('NAME = "a"', "NAME", 'NAME = "b"'), ('NAMES = ["a"]', "NAMES[-1]", 'NAMES.append("b")')],
)
def test_a_default_has_the_value_that_it_had_where_its_function_was_defined(before, default, after):
    wire = f"{before}\ndef wire(builder, name={default}):\n    builder.add_node(name, print)\n{after}\n"
    assert lint_files(graph_with(wire), "wiring") == []
    assert lint_files(graph_with(wire.replace('"a"', '"c"')), "unknown-node")


def test_a_fault_between_bodies_has_its_own_line():
    text = f"{PADDING}{WIRE}    pass\n\n{WIRE}x = = 1\n{WIRE}"
    with pytest.raises(SourceError) as raised:
        Module(SourceFile(Path("a.py"), text))
    assert text.splitlines()[raised.value.line - 1] == "x = = 1"


def test_a_huge_table_is_an_unknown_value_and_any_other_huge_statement_is_refused():
    table = f"[{'1,' * limits.MAX_STATEMENT_SIZE}]"
    first, second = Module(SourceFile(Path("a.py"), f"TABLE: list = {table}\nx = 1\n")).facts.body
    assert (first.targets[0].id, type(first.value), second.value.value) == ("TABLE", syntax.Opaque, 1)
    with pytest.raises(SourceError, match="past the limit") as raised:
        Module(SourceFile(Path("a.py"), f"x = 1\nprint({table})\n"))
    assert raised.value.line == 2


def test_lines_that_start_with_a_bracket_are_not_taken_for_one_huge_statement(monkeypatch):
    for module, limit in [(modules, "_SHORT_FILE"), (modules, "BATCH"), (limits, "MAX_STATEMENT_SIZE")]:
        monkeypatch.setattr(module, limit, 20)
    assert len(Module(SourceFile(Path("a.py"), "(a, b) = [\n[1], 2]\n" * 10)).facts.body) == 10
