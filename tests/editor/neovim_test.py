"""Real headless Neovim, set up as the docs say."""

import json
import re
import shutil
import subprocess

import pytest

from tests.support.files import CHECKOUT

SESSION = """
local function marks(buffer)
  return vim.tbl_map(function(one)
    return { one.code, vim.api.nvim_buf_get_text(buffer, one.lnum, one.col, one.end_lnum, one.end_col, {})[1] }
  end, vim.diagnostic.get(buffer))
end
vim.cmd.edit("orders/nodes.py")
local nodes = vim.api.nvim_get_current_buf()
vim.cmd([[%s/"\\]}/"], "extra": 1}/]])
assert(vim.wait(100000, function() return #marks(nodes) > 0 end))
local seen = { marks = marks(nodes) }

vim.fn.search("notes")
vim.lsp.buf.definition()
assert(vim.wait(100000, function() return vim.api.nvim_get_current_buf() ~= nodes end))
seen.definition = vim.api.nvim_get_current_line()

vim.fn.append(vim.fn.line("."), "    extra: int")
assert(vim.wait(100000, function() return #marks(nodes) == 0 end))
io.stdout:write(vim.json.encode(seen))
"""


def has_neovim():
    version = shutil.which("nvim") and subprocess.run(["nvim", "--version"], capture_output=True, text=True).stdout
    return bool(version) and tuple(map(int, re.findall(r"\d+", version)[:2])) >= (0, 11)


@pytest.mark.skipif(not has_neovim(), reason="needs Neovim 0.11 or later")
def test_neovim_shows_a_finding_as_it_is_typed_and_jumps_to_a_field(root, tmp_path_factory, monkeypatch):
    [set_up] = re.findall(r"```lua\n(.*?)```", (CHECKOUT / "docs" / "editors.md").read_text(), re.DOTALL)
    home = tmp_path_factory.mktemp("home")
    for folder in ("STATE", "CACHE", "DATA", "CONFIG"):
        monkeypatch.setenv(f"XDG_{folder}_HOME", str(home))
    (home / "session.lua").write_text(set_up + SESSION)
    done = subprocess.run(["nvim", "--clean", "--headless", "-l", home / "session.lua"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "marks": [["undeclared-write", '"extra"']],
        "definition": "    notes: Annotated[list[str], operator.add]",
    }
