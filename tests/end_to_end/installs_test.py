"""The product as a newcomer gets it: installed outside the checkout, and used through its own command and make."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.files import CHECKOUT, write_tree
from tests.support.provider_server import ProviderServer, Reply
from tests.support.scaffolds import TOOLS, outside_environment, run

UV = shutil.which("uv", path=os.pathsep.join([str(TOOLS), os.environ["PATH"]]))
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
# By LangGraph's own annotations, ty rejects this.
ROUTING_NODE = """\
from typing import Literal

from langgraph.graph import END
from langgraph.types import Command


def finish_step(state: dict) -> Command[Literal["__end__"]]:
    return Command(goto=END)
"""


@pytest.fixture
def place(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)  # pytest would keep each project's environment, of nearly a gigabyte


def shell(place, *, with_uv):
    """An environment whose PATH holds the system's programs, Python and perhaps uv, and nothing of the checkout."""
    programs = place / "programs"
    programs.mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    if with_uv:
        (programs / "uv").symlink_to(UV)
    system = [str(Path(shutil.which(name)).parent) for name in ("make", "git")]
    path = os.pathsep.join([str(programs), *system, os.defpath])
    return outside_environment(PATH=path, PRE_COMMIT_HOME=str(place / "pre-commit"), GIT_CONFIG_GLOBAL=os.devnull)


def copy_of_the_checkout(place):
    """What a commit of the working tree would hold."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0")
    files = {name: (CHECKOUT / name).read_bytes() for name in listed if (CHECKOUT / name).is_file()}
    return write_tree(place / "source", files)


def commit_all(folder, env, status=0):
    run("git", "add", "--all", cwd=folder, env=env)
    return run(*GIT, "commit", "--quiet", "--message", "Work", cwd=folder, env=env, status=status)


def install_the_core(place, requirement):
    run(UV, "venv", "--python", sys.executable, "tools", cwd=place)
    run(UV, "pip", "install", "--python", "tools", requirement, cwd=place)
    return place / "tools/bin/agentme"


def check_lint_and_new_eval_in_a_foreign_project(place, agentme, env):
    graph = """
        from langgraph.graph import MessagesState, StateGraph

        builder = StateGraph(MessagesState)
        builder.add_node("process", lambda state: {})
        builder.set_entry_point("process")
        app = builder.compile()
    """
    foreign = write_tree(place / "foreign", {"bot.py": graph, "cases.csv": "input,expected\nhi,ho\n"})
    assert "node-role" in run(agentme, "lint", cwd=foreign, env=env, status=1)
    assert "bot:app" in run(agentme, "new-eval", "tone", "--from", "cases.csv", cwd=foreign, env=env)
    run(agentme, "lint", "--select", "evals", "--strict", cwd=foreign, env=env)


def always_refund(request):
    """A provider that reads the policy, chooses one action whatever is asked, and approves of every reply."""
    if "response_format" in request:
        return json.dumps({"findings": [{"level": "OK", "title": "Fine"}]})
    if "tools" not in request:
        return "We will refund you."
    if request["messages"][-1]["role"] != "tool":
        return Reply(tool_calls=[("read_policy", {"topic": "returns"})])
    return Reply(tool_calls=[("Resolution", {"action": "refund", "reason": "The policy says so."})])


def test_from_a_wheel_in_a_folder_with_a_space(place):
    env = shell(place, with_uv=True)
    run(UV, "build", "--out-dir", place / "my wheels", copy_of_the_checkout(place), cwd=place)
    (wheel,) = (place / "my wheels").glob("*.whl")
    shutil.rmtree(place / "source")
    agentme = install_the_core(place, wheel)
    check_lint_and_new_eval_in_a_foreign_project(place, agentme, env)

    run(agentme, "init", "help desk", cwd=place, env=env)
    project = place / "help desk"
    assert f"@ {wheel.as_uri()}" in (project / "lib/pyproject.toml").read_text()
    run("make", "lint", "test", cwd=project, env=env)

    env["UV_OFFLINE"] = "1"
    assert "OPENAI_API_KEY is not set" in run("make", "eval", cwd=project, env=env, status=2)
    with ProviderServer(reply=always_refund) as provider:
        (project / ".env").write_text(f"OPENAI_API_KEY=unused\nOPENAI_BASE_URL={provider.base_url}\nMODEL_NAME=lazy\n")
        run("make", "eval", "ARGS=--no-tracing", cwd=project, env=env, status=2)
        report = (project / "evals/eval-basic/eval-report.md").read_text()
        assert "**Overall: FAIL**" in report
        assert "| Accuracy  | 0.23 " in report  # 7 of the 30 cases expect a refund
        assert "measures no model" not in report
        assert {request["model"] for request in provider.requests} == {"lazy"}

        run(agentme, "new-workflow", "summarise_ticket", cwd=project, env=env)
        run(agentme, "new-eval", "summaries", cwd=project, env=env)
        run(agentme, "new-eval", "summarise-ticket", cwd=project, env=env)
        assert "summarise_ticket_workflow" in run("make", "all", cwd=project, env=env)
        assert len(provider.requests) == 4 * 30  # the unit tests added none, although .env names a provider
    assert list((project / "lib/dist").glob("help_desk-*.whl"))


def test_from_a_git_url_on_a_machine_without_uv(place):
    env = shell(place, with_uv=False)
    source = copy_of_the_checkout(place)
    run("git", "init", "--quiet", cwd=source, env=env)
    commit_all(source, env)
    agentme = install_the_core(place, f"git+{source.as_uri()}")
    check_lint_and_new_eval_in_a_foreign_project(place, agentme, env)

    run(agentme, "init", "desk", "--template", "agent", "--standard", "0.33", "--provider", "azure", cwd=place, env=env)
    project = place / "desk"
    commit = run("git", "rev-parse", "HEAD", cwd=source).strip()
    assert f"@ git+{source.as_uri()}@{commit}" in (project / "lib/pyproject.toml").read_text()
    run("git", "init", "--quiet", cwd=project, env=env)
    write_tree(project, {"lib/src/desk/shared/steps.py": ROUTING_NODE, ".env": "MODEL_PROVIDER=stand-in\n"})
    printed = run("make", "setup", "lint", "test", "eval", "ARGS=--no-tracing", cwd=project, env=env)
    assert "workflow-order-assistant/eval-basic: PASS" in printed
    validate = [UV, "tool", "run", "--from", "langgraph-cli", "langgraph", "validate"]
    assert "is valid" in run(*validate, cwd=project, env=env | {"LANGGRAPH_CLI_NO_ANALYTICS": "1"})

    commit_all(project, env)
    graph = project / "lib/src/desk/app/workflows/order_assistant_workflow/graph.py"
    graph.write_text(graph.read_text().replace('"cancel_order"', '"cancel_ordr"'))
    assert "Did you mean `cancel_order`" in commit_all(project, env, status=1)
