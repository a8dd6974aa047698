import pytest

from tests.support.conventions import findings

HOME = "lib/src/shop/app/workflows"
GRAPH = "graph = StateGraph(dict).compile()"


@pytest.mark.parametrize(
    "files",
    [
        {f"{HOME}/order_workflow/graph.py": GRAPH, f"{HOME}/order_workflow/nodes/a.py": "", f"{HOME}/__init__.py": ""},
        {f"{HOME}/order_workflow/graph.py": "from .building import graph"},
        {f"{HOME}/order_workflow/graph.py": "from .building import *"},
        {f"{HOME}/order_workflow/graph.py": "try:\n    graph: object = f()\nexcept OSError:\n    pass"},
        {f"{HOME}/order_workflow/graph.py": f'{GRAPH}\nif __name__ == "__main__":\n    {GRAPH}'},
        {f"{HOME}/_shared/a.py": "", f"{HOME}/__pycache__/a.pyc": ""},
        {"lib/tests/app/workflows/orders/graph_test.py": "", "workflows/orders/a.py": ""},
    ],
)
def test_a_standard_layout_passes(files):
    assert findings("workflow-layout", files=files) == []


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("orders/graph.py", GRAPH, "`orders_workflow`"),
        ("order_workflow/graph.py", f'if __name__ == "__main__":\n    {GRAPH}', "run as a script"),
        ("helpers/a.py", "", "doesn't end in"),
        ("order_workflow/workflow.py", GRAPH, "has no `graph.py`"),
        ("order_workflow/graph.py", "app = StateGraph(dict).compile()", "Rename `app`"),
        ("order_workflow/graph.py", f"def build():\n    {GRAPH}", "exposes no `graph`"),
    ],
)
def test_a_wrong_layout_fires(path, text, said):
    [finding] = findings("workflow-layout", files={f"{HOME}/{path}": text})
    assert said in finding.full_message


BACKEND = "from deepagents.backends import FilesystemBackend, LocalShellBackend"


@pytest.mark.parametrize(
    "code",
    [
        "FilesystemBackend(root_dir='.', virtual_mode=False)",
        "FilesystemBackend('.', False)",
        "def f(): return create_deep_agent(backend=lambda rt: LocalShellBackend(virtual_mode=False))",
        "from settings import VIRTUAL\nclass A:\n    def f(self): self.b = FilesystemBackend(virtual_mode=VIRTUAL)",
        "def f():\n    options = {'virtual_mode': False}\n    return FilesystemBackend(**options)",
        "def f():\n    from deepagents.backends.filesystem import FilesystemBackend as B\n    B(virtual_mode=False)",
        "LocalShellBackend(root_dir='.', virtual_mode=True)",
        "LocalShellBackend()",
        "class Own(LocalShellBackend): ...\nOwn()",
        "partial(FilesystemBackend, virtual_mode=False)",
        "class Own(FilesystemBackend): ...\nOwn(virtual_mode=False)",
        "class Own(FilesystemBackend):\n    def __init__(self): super().__init__(virtual_mode=False)",
        "def make(virtual_mode): return FilesystemBackend(virtual_mode=virtual_mode)\nmake(virtual_mode=False)",
    ],
)
def test_an_open_backend_fires(code):
    assert len(findings("agent-sandbox", BACKEND, code, files={"settings.py": "VIRTUAL = False"})) == 1


@pytest.mark.parametrize(
    "code",
    [
        "FilesystemBackend(root_dir='.')",
        "FilesystemBackend(virtual_mode=True)",
        "def f(virtual): return FilesystemBackend(virtual_mode=virtual)",
        "class Own(LocalShellBackend):\n    def execute(self, command): ...\nOwn(virtual_mode=True)",
        "from other import Machine\nMachine(virtual_mode=False)",
        "class FilesystemBackend: ...\nFilesystemBackend(virtual_mode=False)",
    ],
)
def test_anything_else_passes(code):
    assert findings("agent-sandbox", BACKEND, code) == []
