import ast
import json
import os
import sys

import jsonschema
import pytest
from langchain.agents import create_agent
from ruamel.yaml import YAML

from agentme_tools.evals import run_eval
from agentme_tools.evals.inputs.dataset import load_dataset
from agentme_tools.testing import ScriptedChatModel
from tests.support.eval_project import project  # noqa: F401
from tests.support.files import write_tree
from tests.support.mlflow_store import copy_store
from tests.support.scaffolds import TOOLS, agentme, new_project, outside_environment, run, snapshot, succeed

GRAPH = """
from typing import Literal, TypedDict
from langgraph.graph import StateGraph

class State(TypedDict):
    question: str
    queue: Literal["billing", "returns"]
    answer: str

def build():
    triage_workflow = StateGraph(State)
    triage_workflow.add_node("route_step", lambda state: {"queue": "billing"})
    triage_workflow.set_entry_point("route_step")
    return triage_workflow.compile()
"""
EXPOSED = GRAPH + "\napp = build()\n"
OTHER = EXPOSED.replace("triage_workflow", "refund_check_workflow")
PARENT = """
from langgraph.graph import StateGraph
from bot import State, app

outer = StateGraph(State)
outer.add_node("inner", app)
outer.set_entry_point("inner")
whole = outer.compile()
"""


AGENT = "from langchain.agents import create_agent\nagent = create_agent('openai:gpt-5')\n"
FACTORY = "from deepagents import create_deep_agent\ndef make(model):\n    return create_deep_agent(model)\n"


def served(**graphs):
    return {"langgraph.json": json.dumps({"graphs": graphs})}


BOTH_SERVED = served(triage="bot:app", help_desk={"path": "./chat.py:agent"})


def settings_of(root, name="tone"):
    """The literal arguments of the script's call."""
    script = ast.parse((root / f"evals/eval-{name}/eval-{name}.py").read_text())
    keywords = [node for node in ast.walk(script) if isinstance(node, ast.keyword)]
    return {each.arg: each.value.value for each in keywords if isinstance(each.value, ast.Constant)}


def rows_of(root):
    return [(row.id, row.input, row.expected) for row in load_dataset(root / "evals/eval-tone/dataset").rows]


def test_a_bare_eval_in_an_empty_folder_runs_at_once_and_does_not_pass(tmp_path):
    root = tmp_path / "it's empty"
    root.mkdir()
    assert "placeholder" in succeed("new-eval", "tone", "--input-key", "in", "--output-key", "out", cwd=root)
    succeed("lint", "--strict", cwd=root)

    copy_store(root)
    env = outside_environment(PATH=f"{TOOLS}{os.pathsep}{os.defpath}")
    run("make", "eval", "ARGS=--no-tracing", cwd=root, env=env, status=2)

    report = (root / "evals/eval-tone/eval-report.md").read_text()
    assert "**Overall: FAIL**" in report
    assert "The target is a placeholder" in report


def test_the_makefile_prefers_the_projects_python_and_takes_another(tmp_path):
    succeed("new-eval", "tone", cwd=tmp_path)
    make = ["make", "--silent", "--dry-run", "-C", "evals/eval-tone"]
    env = outside_environment(PATH=os.defpath)
    assert run(*make, "eval", cwd=tmp_path, env=env).split() == ["python3", "eval-tone.py"]

    (tmp_path / ".venv").symlink_to(sys.prefix)
    assert run(*make, "run", cwd=tmp_path, env=env).split() == [
        '"../../.venv/bin/python"',
        "eval-tone.py",
        "--no-enforce",
    ]
    assert run(*make, "eval", "PYTHON=uv run python", cwd=tmp_path, env=env).startswith("uv run python eval-tone.py")


def test_editors_find_a_schema_that_the_scorers_meet_even_with_the_example_turned_on(tmp_path):
    succeed("new-eval", "tone", cwd=tmp_path)
    path = tmp_path / "evals/eval-tone/evaluators.yaml"
    schema = json.loads((path.parent / path.read_text().splitlines()[0].partition("$schema=")[2]).read_text())

    text = path.read_text().replace("  # -", "  -").replace("  #   ", "    ")
    config = YAML(typ="safe").load(text.replace("# metrics:\n#", "metrics:\n"))

    jsonschema.validate(config, schema)
    assert config["metrics"][0]["gate"]
    assert [(each["type"], each.get("severity")) for each in config["evaluators"]] == [
        ("exact-diff", "gate"),
        ("llm-judge", None),
    ]


@pytest.mark.parametrize(
    ("files", "name", "target"),
    [
        ({"bot.py": EXPOSED}, "tone", "bot:app"),
        ({"src/shop/__init__.py": EXPOSED}, "tone", "shop:app"),
        ({"shop/flow.py": GRAPH, "shop/serve.py": "from .flow import build\nbot = build()"}, "tone", "shop.serve:bot"),
        ({"bot.py": EXPOSED, "tests/bot_test.py": OTHER, "examples/try.py": OTHER}, "tone", "bot:app"),
        ({"bot.py": EXPOSED, "parent.py": PARENT}, "tone", "parent:whole"),
        ({"bot.py": EXPOSED, "other.py": OTHER}, "refund-check", "other:app"),
        ({"bot.py": EXPOSED, "other.py": OTHER}, "tone", None),
        ({"bot.py": GRAPH}, "tone", None),
        ({"bot.py": GRAPH + "if __name__ == '__main__':\n    app = build()\n"}, "tone", None),
        ({"bot.py": EXPOSED + "raise SystemExit('imported')", "broken.py": "StateGraph("}, "tone", "bot:app"),
    ],
)
def test_the_target_is_found_or_left_as_a_placeholder(tmp_path, files, name, target):
    printed = succeed("new-eval", name, cwd=write_tree(tmp_path, files))
    settings = settings_of(tmp_path, name)
    assert (settings.get("target"), settings.get("stand_in")) == (target, None if target else True)
    assert (target or "The target is a placeholder") in printed


@pytest.mark.parametrize(
    ("files", "arguments", "target"),
    [
        ({"chat.py": AGENT}, ["tone"], "chat:agent"),
        ({"chat.py": AGENT + "graph = agent\n"}, ["tone"], "chat:graph"),
        ({"chat.py": FACTORY, "serve.py": "from chat import make\nbot = make('a')"}, ["tone"], "serve:bot"),
        ({"chat.py": FACTORY + "sales, care = make('a'), make('b')"}, ["care"], "chat:care"),
        ({"chat.py": AGENT, "bot.py": EXPOSED, **served(help_desk="./chat.py:agent")}, ["tone"], "chat:agent"),
        ({"chat.py": AGENT, "bot.py": EXPOSED, **BOTH_SERVED}, ["help-desk"], "chat:agent"),
        ({"chat.py": AGENT, "bot.py": EXPOSED, **BOTH_SERVED}, ["tone", "--target", "help_desk"], "chat:agent"),
        ({"chat.py": AGENT, "bot.py": EXPOSED, **BOTH_SERVED}, ["tone"], None),
        ({"chat.py": FACTORY, "bot.py": EXPOSED, **served(help_desk="./chat.py:make")}, ["help-desk"], None),
    ],
)
def test_agents_are_found_by_their_names_in_langgraph_json_too(tmp_path, files, arguments, target):
    succeed("new-eval", *arguments, cwd=write_tree(tmp_path, files))
    keys = {"input_key": "messages", "output_key": "messages[-1]"} if target else {"stand_in": True}
    assert settings_of(tmp_path, arguments[0]) == {**({"target": target} if target else {}), **keys}


@pytest.mark.parametrize(("reply", "result"), [("Yes, it has shipped.", "PASS"), ("Which order?", "FAIL")])
def test_a_chats_eval_passes_a_right_reply_and_no_other(project, reply, result):  # noqa: F811
    rows = "input,expected\n" + "Has it shipped?,shipped\n" * 2 + "Yes or no?,yes\n" * 2
    write_tree(project.root, {"chat.py": AGENT, "rows.csv": rows})
    succeed("new-eval", "tone", "--from", "rows.csv", cwd=project.root)

    agent = create_agent(ScriptedChatModel(respond=lambda _: reply))
    settings = settings_of(project.root) | {"target": agent, "min_f1": 0.8, "tracing": False}
    outcome = run_eval(project.root / "evals/eval-tone/eval-tone.py", **settings)

    assert (outcome.result, [entry.scorer.type for entry in outcome.summary.scorers]) == (
        result,
        ["contains", "completion"],
    )


def test_the_gate_forgives_only_rounding_noise(project):  # noqa: F811
    rows = [{"input": 0.1 + 0.2, "expected": 0.3}, {"input": 1234567.89, "expected": 1234567.1}]
    write_tree(project.root, {"rows.jsonl": "\n".join(map(json.dumps, rows))})
    succeed("new-eval", "tone", "--from", "rows.jsonl", cwd=project.root)

    outcome = run_eval(project.root / "evals/eval-tone/eval-tone.py", lambda given: given, tracing=False)

    assert [case.outcome for case in outcome.cases] == ["passed", "failed"]


def test_several_workflows_are_listed(tmp_path):
    printed = succeed("new-eval", "tone", cwd=write_tree(tmp_path, {"bot.py": EXPOSED, "other.py": OTHER}))
    assert "  bot:app\n  other:app\n" in printed


def test_in_a_new_project_the_target_and_its_model_are_wired_up(tmp_path):
    root = new_project(tmp_path)
    makefile = (root / "Makefile").read_bytes()

    succeed("new-eval", "tone", cwd=root / "lib")

    assert settings_of(root) == {"target": "help_desk.app.workflows.support_reply_workflow.graph:graph"}
    assert "stand_in=model.is_stand_in" in (root / "evals/eval-tone/eval-tone.py").read_text()
    assert [list(part) for part in rows_of(root)[0][1:]] == [["message"], ["reply"]]
    assert (root / "Makefile").read_bytes() == makefile


def test_a_target_may_be_given_as_a_file_and_keys_stay_text(tmp_path):
    write_tree(tmp_path, {"src/shop/bot.py": EXPOSED})
    key = 'a"b\\\n{{ x }}'
    succeed("new-eval", "tone", "--target", "src/shop/bot.py:app", "--input-key", key, cwd=tmp_path)
    assert settings_of(tmp_path) == {"target": "shop.bot:app", "input_key": key}


@pytest.mark.parametrize(
    ("rows", "keys"),
    [
        ('{"input": "Why?", "expected": "billing"}', {"input_key": "question", "output_key": "queue"}),
        ('{"input": "Why?", "expected": "Because."}', {"input_key": "question", "output_key": "answer"}),
        ('{"input": {"question": "Why?"}, "expected": {"queue": "billing"}}', {}),
    ],
)
def test_plain_values_get_the_keys_of_the_state_that_they_belong_to(tmp_path, rows, keys):
    succeed(
        "new-eval", "tone", "--from", "rows.jsonl", cwd=write_tree(tmp_path, {"bot.py": EXPOSED, "rows.jsonl": rows})
    )
    assert settings_of(tmp_path) == {"target": "bot:app", **keys}


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", "id,input,expected\n007,é,yes\n008,b,no\n", []),
        ("a.csv", "Cases\n\nID;Question;Answer\r\n007;é;yes\r\n;;\r\n008;b;no".encode("cp1252"), []),
        ("a.tsv", "id\tMail\tTeam\n007\té\tyes\n008\tb\tno\n", ["--input-column", "Mail", "--expected-column", "team"]),
        ("a.csv", "id,mail,team\n007,é,yes\n008,b,no\n", ["--input-key", "mail", "--output-key", "team"]),
        (
            "a.jsonl",
            '{"id":"007","input":"é","expected_output":"yes"}\n{"id":"008","input":"b","expected":"no"}'.encode(
                "utf-16"
            ),
            [],
        ),
        ("a.json", '[{"id":"007","input":"é","label":"yes"},\n{"id":"008","input":"b","label":"no"}]', []),
    ],
)
def test_rows_are_imported_from_files_as_people_save_them(tmp_path, name, content, options):
    succeed("new-eval", "tone", "--from", name, *options, cwd=write_tree(tmp_path, {name: content}))
    assert rows_of(tmp_path) == [("007", "é", "yes"), ("008", "b", "no")]
    succeed("lint", "--strict", cwd=tmp_path)


def test_repeated_values_become_labels_and_nothing_of_a_row_is_lost(tmp_path):
    text = "{{ 1 + 1 }} {% raw %} \u2028 | <b>"
    rows = [{"input": text, "expected": label, "note": [1.5]} for label in ("yes", "no", "yes", "no")]
    write_tree(tmp_path, {"a`b.jsonl": "\n".join(map(json.dumps, rows))})

    succeed("new-eval", "tone", "--from", "a`b.jsonl", cwd=tmp_path)

    dataset = load_dataset(tmp_path / "evals/eval-tone/dataset")
    assert dataset.labels == ("no", "yes")
    assert (dataset.rows[0].input, dataset.rows[0].fields) == (text, {"note": [1.5]})
    assert len((dataset.folder / "cases.jsonl").read_text().splitlines()) == len(rows)
    assert "`a_b.jsonl`" in (dataset.folder / "README.md").read_text()


@pytest.mark.parametrize(
    ("files", "arguments", "complaint"),
    [
        ({}, ["Reply_Tone"], "Try `reply-tone`"),
        ({}, ["../tone"], "Try `tone`"),
        ({"evals/eval-tone/notes.md": "ours"}, ["tone"], "evals/eval-tone already exists"),
        ({"evals": "a file"}, ["tone"], "overwrite:\n  evals\n"),
        ({}, ["tone", "--target", "shop.graph"], "such as `shop.graph:graph`"),
        ({}, ["tone", "--target", "missing.py:graph"], "not an importable MODULE:ATTR"),
        ({}, ["tone", "--from", "missing.csv"], "does not exist"),
        ({}, ["tone", "--input-column", "mail"], "Add --from"),
        ({"a.jsonl": '{"input": "a"}'}, ["tone", "--from", "a.jsonl"], "The rows have no `expected`"),
        ({"a.csv": ""}, ["tone", "--from", "a.csv"], "no rows"),
        ({"a.csv": "mail,team\na,b\n"}, ["tone", "--from", "a.csv"], "Name it with --input-column"),
        ({"a.csv": "input,answer,label\na,b,c\n"}, ["tone", "--from", "a.csv"], "Name it with --expected-column"),
        ({"a.csv": "mail,team\na,b\n"}, ["tone", "--from", "a.csv", "--input-column", "mial"], "Did you mean `mail`"),
        ({"a.csv": "input,mail,expected\na,b,c\n"}, ["tone", "--from", "a.csv", "--input-column", "mail"], "same name"),
        ({"a.csv": "id,input,expected\n1,a,b\n1,c,d\n"}, ["tone", "--from", "a.csv"], 'a.csv:3: The id "1"'),
        (
            {"a.jsonl": '{"input":1,"expected":2}\n{"input":1}'},
            ["tone", "--from", "a.jsonl"],
            "a.jsonl:2: The row has no",
        ),
        ({"a.jsonl": '{"input":1,"expected":2}\n{oops'}, ["tone", "--from", "a.jsonl"], "a.jsonl:2:"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(tmp_path, files, arguments, complaint):
    before = snapshot(write_tree(tmp_path, {"Makefile": "all:\n", **files}))
    result = agentme("new-eval", *arguments, cwd=tmp_path)
    assert result.exit_code == 2
    assert complaint in result.stderr
    assert snapshot(tmp_path) == before
