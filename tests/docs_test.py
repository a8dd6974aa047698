"""The examples in the docs run, and their links lead somewhere."""

import ast
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.files import CHECKOUT, run_agentme, write_tree

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^( *)(```+)([^\n`]*)\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

README_AGENT = """
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver


def issue_refund(order_id: str) -> str:
    '''Refund an order.'''
    return "refunded"


agent = create_agent(
    "openai:gpt-5",
    tools=[issue_refund],
    middleware=[HumanInTheLoopMiddleware({"issue_refunds": True})],
    checkpointer=InMemorySaver(),
)
"""


def blocks_of(page):
    return [(match[3], textwrap.dedent(match[4])) for match in BLOCK.finditer(page.read_text())]


@each_page
def test_the_examples_run(page, tmp_path):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}\n{done.stderr}"

    script = []
    for fence, code in blocks_of(page):
        if title := re.search(r'title="(.+)"', fence):
            write_tree(tmp_path, {title[1]: code})
        elif fence == "sh test":
            run("bash", "-euo", "pipefail", "-c", code)
        elif fence == "python fragment":
            ast.parse(code)
        elif fence == "python":
            script.append(code)
    if script:
        run(sys.executable, write_tree(tmp_path, {"example.py": "\n".join(script)}) / "example.py")


@each_page
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def test_the_readme_shows_a_real_finding(tmp_path):
    printed = run_agentme("lint", "--select", "bugs", cwd=write_tree(tmp_path, {"agent.py": README_AGENT})).stdout
    assert printed.startswith(blocks_of(PAGES[0])[0][1])
