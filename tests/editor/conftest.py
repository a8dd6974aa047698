import pytest
import pytest_asyncio

from tests.support.applications import application
from tests.support.editor import editor_on
from tests.support.files import write_tree


@pytest.fixture
def root(tmp_path, monkeypatch):
    files = {name: text.encode() for name, text in application("orders").items()}
    monkeypatch.chdir(tmp_path)
    return write_tree(tmp_path, files | {"pyproject.toml": '[tool.agentme]\nselect = ["bugs"]\n'})


@pytest_asyncio.fixture
async def editor(root):
    async with editor_on(root) as editor:
        yield editor
