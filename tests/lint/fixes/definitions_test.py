"""Functions, methods and classes, with what refers to them."""

import inspect
import textwrap
from pathlib import Path

import pytest

from agentme_tools.files.text import Place, SourceFile
from agentme_tools.lint.context import open_projects
from agentme_tools.lint.fixes.change import RefusalError
from agentme_tools.lint.fixes.definitions import rename_definition, symbols
from agentme_tools.lint.fixes.editing import edited_contents
from agentme_tools.lint.fixes.outline import Outline
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.lint.rule import tidy
from agentme_tools.source.modules import Module
from tests.support.lint import write_project


def renamed(files, **options):
    """`OLD` marks what must be renamed, and `old` what must stay. The first `OLD` in `a.py` is the definition."""
    files = {path: tidy(text) for path, text in files.items()}
    write_project(Path(), {path: text.replace("OLD", "old") for path, text in files.items()})
    snapshot = Snapshot(lambda overlay: open_projects([])[0], {})
    home = next(path for path in files if path.endswith("a.py"))
    start = files[home].index("OLD")
    place = Place(snapshot.outline(Path(home).absolute()).file, start, start + 3)
    contents = edited_contents(rename_definition(snapshot, place, "new", **options).edits, snapshot.content)
    return {path: contents.get(Path(path).absolute(), Path(path).read_bytes()).decode() for path in files}


FUNCTION = "def OLD(state): ...\n"
METHOD = "class A:\n    def OLD(self, state): ...\n"
CASES = {
    "scopes": {
        "a.py": """
            def OLD(state):
                return OLD(state.old, old=f"é {OLD} old")  # old
            def shadowed(old):
                return old, [old for old in ()]
            def rebinds():
                global OLD
                OLD = wrap(OLD)
            class Holder:
                old = OLD
                def method(self):
                    assert self.old, OLD
        """
    },
    "imports": {
        "app/a.py": FUNCTION + '__all__ = ["OLD"]\n',
        "app/__init__.py": 'from .a import OLD as OLD\n__all__ = []\n__all__ += ["OLD"]\n',
        "plain.py": "from app import (\n    other,\n    OLD,\n)\nOLD()\n",
        "alias.py": "from app.a import OLD as kept\nold = kept\n",
        "dotted.py": "import app.a\nimport app.a as m\nfrom app import a\napp.OLD, app.a.OLD, m.OLD, a.OLD\n",
        "message.py": "import app\nassert 1, app.a.OLD\n",
        "local.py": "def use():\n    from app import OLD\n    return OLD\ndef other(old):\n    return old\n",
        "star.py": "from app.a import *\n",
        "through_star.py": "from star import *\nOLD()\n",
        "namesake.py": "def old(): ...\n",
        "uses_namesake.py": "from namesake import old\nimport namesake, os\nold(), namesake.old, os.old\n",
    },
    "module of the same name": {
        "old/__init__.py": "from .a import OLD\n",
        "old/a.py": FUNCTION,
        "b.py": "from old import OLD\nimport old.a as m\n",
    },
    "references in text": {
        "a.py": FUNCTION,
        "a_test.py": 'import a\npatch("a.OLD"), patch("b.old"), patch.object(a, "OLD"), getattr(a, "OLD"), "old"\n',
        "langgraph.json": '{"graphs": {"old": "./a.py:OLD", "two": "a:OLD", "three": "./b.py:old"}}',
    },
    "annotations": {
        "a.py": """
            class OLD(TypedDict):
                parent: "OLD | None"
            def node(state: "OLD", kind: Literal["old"], more: list["OLD"]) -> Annotated["OLD", "old"]:
                return cast("OLD", state)
            T = TypeVar("T", bound="OLD")
            Many = Optional["OLD"]
        """,
        "b.py": """
            from __future__ import annotations
            import a
            def node(state: OLD, other: "a.OLD", more: list["a.OLD"]): ...
            if TYPE_CHECKING:
                from a import OLD
        """,
    },
    "newer syntax": {
        "a.py": """
            class OLD[T]:
                pass
            type Many[T] = list[OLD[T]]
            def use[U: OLD](value: U, /, other=OLD, *rest: OLD):
                match value:
                    case OLD(old=1) | [OLD()]:
                        return f"{value!r:{OLD}} {f"{OLD}"}", lambda old=OLD: old
        """
    },
    "functional TypedDict": {"a.py": 'OLD = TypedDict("OLD", {"old": int})\nx: OLD\n'},
    "nested function": {"a.py": "def build():\n    def OLD(): ...\n    return OLD\nold = 1\n"},
    "methods": {
        "a.py": METHOD + "    alias = OLD\n    def run(self):\n        self.OLD(old)\n",
        "b.py": """
            from a import A
            class B(A):
                def OLD(self, state):
                    return super().OLD(state)
            class Unrelated:
                def old(self):
                    return self.old
            class Holder:
                def __init__(self, given: A):
                    self.old = 2
                    self.part = B()
                    given.OLD, self.part.OLD, self.old
            one = B()
            one.OLD, A.OLD, A().OLD, Unrelated().old, patch.object(A, "OLD"), patch("a.A.OLD")
        """,
    },
}


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_exactly_the_references_change(files):
    assert renamed(files) == {path: tidy(text).replace("OLD", "new") for path, text in files.items()}


@pytest.mark.parametrize("rest", ["new = 1\n", "old = old or None\n"])
def test_an_importer_with_a_clash_keeps_its_own_name(rest):
    assert (
        renamed({"a.py": FUNCTION, "b.py": f"from a import old\n{rest}"})["b.py"] == f"from a import new as old\n{rest}"
    )


REFUSED = {
    "already uses the name": {"a.py": FUNCTION + "def f(new):\n    return old(new)\n"},
    "more than once": {"a.py": FUNCTION + "def old(): ...\n"},
    "may publish it": {"a.py": "@tool\n" + FUNCTION},
    "can't be parsed": {"a.py": FUNCTION, "b.py": "from a import old\n(\n"},
    "clashing name": {"a.py": FUNCTION, "b.py": "from a import *\nnew = old\n"},
    "may import it, from": {"a.py": FUNCTION, "b.py": "from installed.a import old\n"},
    "lazily": {"a.py": FUNCTION, "b.py": 'LAZY = {"old": "a"}\ndef __getattr__(name): ...\n'},
    "imported by name": {"a.py": FUNCTION, "b.py": 'from importlib import import_module\nimport_module("a").old\n'},
    "may or may not be": {"a.py": METHOD, "b.py": "def use(thing):\n    thing.old()\n"},
    "may override": {"a.py": "from library import Base\n" + METHOD.replace("A:", "A(Base):")},
    "doesn't define": {"a.py": METHOD + "class Mixin:\n    def run(self):\n        self.old()\n"},
    "already has a": {"a.py": METHOD, "b.py": "from a import A\nclass B(A):\n    def new(self): ...\n"},
}


@pytest.mark.parametrize(("reason", "files"), REFUSED.items(), ids=REFUSED)
def test_refusals(reason, files):
    with pytest.raises(RefusalError, match=reason):
        renamed(files)


@pytest.mark.parametrize("use", ["print(OLD.__name__)", "bind_tools([OLD])", '__all__ = ["OLD"]', 'globals()["old"]'])
def test_a_name_that_can_be_observed_is_no_safe_fix(use):
    with pytest.raises(RefusalError):
        renamed({"a.py": FUNCTION + use}, unobservable=True)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("batch", [1000, 100_000])
def test_leaving_out_the_statements_without_a_name_loses_none_of_its_places(monkeypatch, line_end, batch):
    monkeypatch.setattr(symbols, "BATCH", batch)
    text = inspect.getsource(textwrap).replace("\n", line_end)
    outline = Outline(Module(SourceFile(Path("textwrap.py"), text)))
    whole = symbols._symbols_in(text)
    for name in ("TextWrapper", "text", "width", "re", "_whitespace", "predicate"):
        found = symbols.symbols_of(outline, name)
        assert sorted(map(sorted, found.variables.values())) == sorted(map(sorted, whole[name].variables.values()))
        assert sorted(found.attributes) == sorted(whole[name].attributes)
