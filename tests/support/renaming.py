"""Small projects that are run for real before and after an edit."""

import importlib
import sys
from pathlib import Path

from agentme_tools.lint.rule import IMPORTS, tidy
from tests.support.commands import agentme
from tests.support.lint import write_project

HEADER = f"""{IMPORTS}

class State(TypedDict, total=False):
    n: int
    plan: str
    log: Annotated[list, operator.add]

"""


def project(graph, **modules):
    """Write `graph.py`, after HEADER, and other modules to the working folder. `a__b` stands for `a/b.py`."""
    files = {f"{name.replace('__', '/').replace('/init', '/__init__')}.py": text for name, text in modules.items()}
    write_project(Path(), {"graph.py": HEADER + tidy(graph), **files})


def files():
    paths = (path for path in Path().rglob("*") if path.is_file() and ".cache" not in path.parts)
    return {path.as_posix(): path.read_bytes() for path in paths}


def text(path="graph.py"):
    return Path(path).read_text().removeprefix(HEADER)


def load(use, module="graph"):
    """`use(module)`, on a fresh import from the working folder."""
    folder, wrote_bytecode = str(Path.cwd()), sys.dont_write_bytecode
    sys.path.insert(0, folder)
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        return use(importlib.import_module(module))
    finally:
        sys.path.remove(folder)
        sys.dont_write_bytecode = wrote_bytecode
        for name, loaded in list(sys.modules.items()):
            if str(getattr(loaded, "__dict__", {}).get("__file__")).startswith(folder):
                del sys.modules[name]


def runs(inputs=({"n": 0}, {"n": 1})):
    """For each input, the nodes that ran and the final state."""

    def run(graph, given):
        events = list(graph.stream(given, stream_mode=["updates", "values"]))
        nodes = sorted(name for mode, event in events if mode == "updates" for name in event)
        return nodes, [event for mode, event in events if mode == "values"][-1]

    return load(lambda module: [run(module.graph, given) for given in inputs])


def rename(old="plan", new="plan_step", *arguments, inputs=({"n": 0}, {"n": 1})):
    """Rename, and check that the graph takes the same paths to the same output."""
    before = runs(inputs)
    assert any(old in nodes for nodes, _ in before)
    result = agentme("rename", old, new, *arguments)
    assert result.exit_code == 0, result.stderr
    assert runs(inputs) == [(sorted(new if each == old else each for each in nodes), state) for nodes, state in before]
    return result.stderr


def refusal(old="plan", new="plan_step", *arguments):
    before = files()
    result = agentme("rename", old, new, *arguments)
    assert (result.exit_code, files()) == (2, before), result.stderr
    assert "unexpected" not in result.stderr
    return result.stderr
