import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from agentme_tools.evals.inputs.dataset import load_dataset
from agentme_tools.evals.model.row import UNFILLED
from agentme_tools.testing import ScriptedChatModel, tool_call
from tests.support.commands import agentme
from tests.support.eval_project import numbered_rows, project  # noqa: F401
from tests.support.files import write_tree, write_workbook
from tests.support.golden import entry, write_golden


@pytest.fixture
def evals(project, monkeypatch):  # noqa: F811
    monkeypatch.chdir(project.root)
    return project


def add(*arguments, status=0):
    done = agentme("add-rows", "basic", *arguments)
    assert done.exit_code == status, done.output
    return done.output


def rows_in(evals):
    return load_dataset(evals.folder / "dataset").rows


def test_new_rows_are_appended_once_and_no_old_row_changes(evals):
    before = rows_in(evals)
    write_tree(evals.root, {"more.csv": "ID;Question;Answer\n;q1;Q1\n;q2;other\n002;new;NEW\n9;new;NEW\n;last;LAST\n"})
    said = add("--from", "more.csv", "--tag", "reported")
    assert all(words in said for words in ("Added 2 rows", "3 duplicates", "002 → 002-2", 'Line 3 expects "other"'))
    assert rows_in(evals)[:4] == before
    assert [(row.id, row.input, row.tags) for row in rows_in(evals)[4:]] == [
        ("002-2", "new", ("reported",)),
        ("006", "last", ("reported",)),
    ]
    assert "Added 0 rows" in add("--from", "more.csv") and len(rows_in(evals)) == 6


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.jsonl", '{"input": "a", "expected": 1}'.encode("utf-8-sig")),
        ("rows.jsonl", '{"input": "a", "expected": 1}\r\n'.encode("utf-16")),
        ("rows.csv", b"input,expected\na,1"),
    ],
)
def test_a_workbook_joins_a_dataset_however_that_was_saved(name, content, evals):
    evals.write_rows([], {"properties": {"expected": {"type": "integer"}}})
    (evals.folder / "dataset/rows.jsonl").unlink()
    write_tree(evals.folder / "dataset", {name: content})
    for number, text in enumerate("éb", 2):
        add("--from", write_workbook(evals.root / "more.xlsx", Sheet=[["Input", "Expected"], [text, number]]))
    assert [(row.id, row.input, row.expected) for row in rows_in(evals)] == [
        ("001", "a", 1),
        ("002", "é", 2),
        ("003", "b", 3),
    ]


def test_a_row_that_breaks_the_schema_adds_nothing(evals):
    evals.write_rows(numbered_rows(2), {"properties": {"expected": {"enum": ["Q1", "Q2"]}}})
    write_tree(evals.root, {"more.csv": "input,expected\na,Q1\nb,Q3\n"})
    assert 'more.csv:3: `expected` is "Q3"' in add("--from", "more.csv", status=2)
    assert len(rows_in(evals)) == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.csv", "input,output\nq1 ,Q1\n"),
        ("blank.csv", "input,expected\nq1 ,\n"),
        ("null.jsonl", '{"input": "q1 ", "expected": null}'),
        ("chat.jsonl", '{"turns": [{"input": "hello"}, {"input": "q1 "}]}'),
    ],
)
def test_a_row_without_an_answer_runs_but_cannot_pass(name, content, evals):
    schema = {"required": ["topic"], "properties": {"expected": {"enum": ["Q1"]}}}
    evals.write_rows([{"input": "q1", "expected": "Q1", "topic": 1}], schema)
    assert "1 row can't pass" in add("--from", write_tree(evals.root, {name: content}) / name)
    run = evals.run(lambda text: text.strip().upper(), scorers=[lambda actual: True])
    assert (run.result, run.cases[1].outcome, run.cases[1].actual) == ("INCONCLUSIVE", "inconclusive", "Q1")
    assert "Nobody has filled it in" in run.cases[1].reason
    assert "(not filled in)" in evals.report and "--resume" not in evals.report


def test_conversations_are_added_and_imported(evals):
    turns = [{"input": "q1"}, {"input": "q2", "expected": "Q2"}]
    rows = [{"turns": turns, "expected_tools": [{"name": "find", "args": {}}]}, {"input": "a", "expected": "A"}]
    write_tree(evals.root, {"more.jsonl": "\n".join(map(json.dumps, rows))})
    assert "Added 2 rows" in add("--from", "more.jsonl")
    assert agentme("new-eval", "chat", "--from", "more.jsonl").exit_code == 0
    assert load_dataset(evals.root / "evals/eval-chat/dataset").rows[0].turns == rows_in(evals)[4].turns != ()


def test_a_golden_dataset_gets_a_file_for_each_entry(evals):
    write_golden(evals.root / "evals/shop/eval-returns", {"first": entry("smoke", given={"order": 1})})
    write_tree(evals.root, {"more.json": '[{"input": {"order": 1}}, {"id": "second", "input": {"order": 2}}]'})
    assert "Added 1 row" in agentme("add-rows", "returns", "--from", "more.json").output
    added = json.loads((evals.root / "evals/shop/eval-returns/golden_dataset/data/second.json").read_text())
    assert (added["input"], added["expected_output"], added["test_types"]) == ({"order": 2}, UNFILLED, ["functional"])
    assert "Added 0 rows" in agentme("add-rows", "shop/returns", "--from", "more.json").output


def test_traces_become_rows_and_a_thread_becomes_a_conversation(evals, monkeypatch):
    import mlflow

    def issue_refund(order: str) -> str:
        """Refund an order."""
        return "done"

    model = ScriptedChatModel(["Hello", tool_call("issue_refund", order="A-1"), "Refunded", "Q1", RuntimeError("down")])
    approval = HumanInTheLoopMiddleware({"issue_refund": True})
    agent = create_agent(model, [issue_refund], middleware=[approval], checkpointer=InMemorySaver())
    approve = {"decisions": [{"type": "approve"}]}
    mlflow.set_tracking_uri(evals.store.uri)
    mlflow.set_experiment("production")
    mlflow.langchain.autolog()
    try:
        for sent in ({"messages": [HumanMessage("Hi")]}, {"messages": "Refund A-1"}, Command(resume=approve)):
            agent.invoke(sent, {"configurable": {"thread_id": "it's"}})
        agent.invoke({"messages": [("user", "q1")]}, {"configurable": {"thread_id": "b"}})
        with pytest.raises(RuntimeError):
            agent.invoke({"messages": [{"role": "user", "content": "Crash"}]}, {"configurable": {"thread_id": "c"}})
        mlflow.flush_trace_async_logging()
    finally:
        mlflow.langchain.autolog(disable=True)
    evals.write_script("", "target='shop:agent', input_key='messages'")
    monkeypatch.setattr("agentme_tools.evals.storage.mlflow.saved_traces._PAGE", 2)

    assert "Added 1 row." in add("--from-traces", "production", "--filter", "trace.status = 'ERROR'")
    assert "Left out 2 duplicates" in add("--from-traces", "production")
    crash, conversation = rows_in(evals)[4:]
    assert (crash.input, crash.expected, crash.id[:3]) == ("Crash", UNFILLED, "tr-")
    assert (conversation.input, conversation.expected) == (["Hi", "Refund A-1", {"resume": approve}], UNFILLED)
    assert "has no trace that meets" in add("--from-traces", "production", "--filter", "tags.nothing = 'x'")
    assert "refuses the filter" in add("--from-traces", "production", "--filter", "nonsense", status=2)
    assert "Did you mean `production`?" in add("--from-traces", "prodution", status=2)


def test_an_evals_own_traces_are_duplicates_of_its_rows(evals):
    evals.write_rows([*numbered_rows(1), {"turns": [{"input": "a"}, {"input": "b", "expected": "B"}]}])
    run = evals.run(str.upper, tracing=True)
    assert "Added 0 rows.\nLeft out 2 duplicates." in add("--from-traces", run.experiment_id)


def test_a_wrong_command_line_names_its_fault(evals):
    write_tree(evals.root, {"a.csv": "input,expected\na,b"})
    assert "either --from" in add(status=2)
    assert "go with --from-traces" in add("--from", "a.csv", "--filter", "x", status=2)
    assert "Did you mean `basic`?" in agentme("add-rows", "basik", "--from", "a.csv").output
