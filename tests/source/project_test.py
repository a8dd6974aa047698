import json
from pathlib import Path

import pytest

from agentme_tools.files.text import SourceFile
from agentme_tools.files.tree import MAX_FILE_BYTES
from agentme_tools.source import syntax
from agentme_tools.source.modules import Module
from agentme_tools.source.project import Project
from agentme_tools.workflow.recovery.project import recover
from tests.support.files import write_tree

GRAPH = 'from langgraph.graph import StateGraph\n\nStateGraph(dict).add_node("café", print)\n'


def node_places(root, **options):
    project = Project(root, **options)
    nodes = [node for workflow in recover(project).workflows for node in workflow.nodes]
    return [(node.name, node.place.line, node.place.column) for node in nodes]


@pytest.mark.parametrize(
    "content",
    [
        GRAPH.encode("utf-8-sig"),
        GRAPH.replace("\n", "\r\n").encode(),
        GRAPH.replace("\n", "\r").encode(),
        GRAPH.rstrip().encode(),
        GRAPH.replace("\n\n", "\n\f\n").encode(),
        ("# coding: latin-1, é\n" + GRAPH.replace("\n\n", "\n")).encode("latin-1"),
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(tmp_path, content):
    assert node_places(write_tree(tmp_path, {"graph.py": content})) == [("café", 3, 27)]


def test_every_name_has_its_exact_place_in_any_syntax():
    text = """
@deco(i)  # i in a comment
async def f[T: i = n, *V](i, /, n: "list[i]" = (n), *f, o, **r) -> t:
    if not i in n or (n) is not o: raise i from n
    elif lambda l, a=a: (yield from m): del d, e
    async with (a as s, w): assert a, "i # n"
    try: f"{i!r:>{n}} {{ {f'{"r"}' + r=}", t"{t}"
    except E as e: [i async for i, *n in n if f]
    except A, B: await a
    match m:
        case [1, *_] | {"k": _} | None if c: s[s:e, ::i]
        case _: pass
    type t[T] = ({**d, k: v}, {*s}, .5, ...)
    while w: return - e ** e if i else e
"""
    names = [
        each for each in syntax.walk(Module(SourceFile(Path("a.py"), text)).facts) if isinstance(each, syntax.Name)
    ]
    assert len(names) == 49
    for name in names:
        assert text[name.start : name.end] == name.id
        assert not (text[name.start - 1].isalnum() or text[name.end].isalnum())
        assert "#" not in text[text.rindex("\n", 0, name.start) : name.start]


@pytest.mark.parametrize(
    ("content", "reason", "line"),
    [
        (b"x = 1\ndef f(:\n", "isn't valid Python", 2),
        (b"x = 1\ny = '\xff'\n", "isn't valid utf-8", 2),
        ("x = 1".encode("utf-16"), "UTF-8", 1),
        (b"# coding: nope\n", "coding line", 1),
        (b"#" * (MAX_FILE_BYTES + 1), "larger than the limit", 1),
        (b"\nx = " + b"(" * 5000 + b")" * 5000, "nesting limit", 2),
        (b"x = f'{" + b"[" * 5000 + b"]" * 5000 + b"}'", "nesting limit", 1),
        (b"x = " + b"-" * 100_000 + b"1", "nesting limit", 1),
        (b"x = " + b"not " * 2000 + b"1", "nesting limit", 1),
        (b"x = " + b"lambda: " * 50_000 + b"1", "nesting limit", 1),
        (b"x = " + b"lambda a, b: " * 50_000 + b"1", "nesting limit", 1),
        (b"x = (" + b"'a'\n" * 50_000 + b")", "nesting limit", 3000),
        (b"if a: pass\n" + b"elif a: pass\n" * 50_000, "nesting limit", 1),
        (b"".join(b" " * depth + b"if a:\n" for depth in range(1500)) + b" " * 1500 + b"pass", "", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_by_name(tmp_path, content, reason, line):
    project = Project(write_tree(tmp_path, {"a.py": content}))
    assert project.module(tmp_path / "a.py") is None
    [problem] = project.problems
    assert reason in problem.reason and problem.place.path.name == "a.py"
    assert line in (None, problem.place.line)


@pytest.mark.parametrize(
    "text",
    ["x = " + " + ".join(["'a'"] * 1400), "if a: pass\n" + "elif a: pass\n" * 1000, "x = " + "[" * 90 + "]" * 90],
    ids=["sum", "elif", "brackets"],
)
def test_long_code_within_the_limits_is_read(tmp_path, text):
    assert node_places(write_tree(tmp_path, {"graph.py": f"{GRAPH}{text}\n"})) == [("café", 3, 27)]


def test_a_notebook_is_one_module_with_the_lines_of_its_json(tmp_path):
    cells = [
        {"cell_type": "code", "source": ["%pip install x\n", "from langgraph.graph import StateGraph\n", "!ls"]},
        {"cell_type": "markdown", "source": ["Not Python"]},
        {"cell_type": "code", "source": ["%%bash\n", "if then"]},
        {"cell_type": "code", "source": ["g = StateGraph(dict)\n", "g.add_node('one', print)\n", "await g.x()"]},
    ]
    text = json.dumps({"cells": cells}, indent=1)
    [(name, line, _)] = node_places(write_tree(tmp_path, {"flow.ipynb": text}))
    assert name == "one" and "add_node" in text.splitlines()[line - 1]


def test_ignored_hidden_and_looping_paths_are_left_out(tmp_path):
    names = ["a.py", "build/b.py", ".hidden/c.py", "env/d.py", "sub/e.py", "sub/keep.py", "old/f.py"]
    write_tree(tmp_path, {**dict.fromkeys(names, ""), "env/pyvenv.cfg": "", ".gitignore": "build/\n"})
    write_tree(tmp_path, {"sub/.gitignore": "*.py\n!keep.py\n"})
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    (tmp_path / "self.py").symlink_to("self.py")
    found = Project(tmp_path, exclude=["old"]).files
    assert [path.relative_to(tmp_path).as_posix() for path in found] == ["a.py", "sub/keep.py"]


@pytest.mark.parametrize(
    ("text", "is_read"),
    [
        ('"""Use a StateGraph."""\n# StateGraph\n', False),
        ("x = '#'; StateGraph\n", True),
        ('x = \'"""\'\nStateGraph\ny = \'"""\'\n', True),
        ('x = """\nStateGraph\n"""y\n"""', True),
        ("# note\rStateGraph\r", True),
    ],
)
def test_a_mention_in_prose_alone_is_no_reason_to_read_a_file(tmp_path, text, is_read):
    project = Project(write_tree(tmp_path, {"a.py": text.encode()}))
    assert project.uses_name(tmp_path / "a.py", ["StateGraph"]) is is_read
