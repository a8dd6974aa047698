"""A checkpoint and a run that version 0.1.0 wrote, dumped as SQL. Never regenerate `released/`."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TypedDict

import mlflow
from alembic import command
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import StateGraph
from mlflow.store.db.utils import _get_alembic_config

from agentme_tools import JudgeVerdict, judge, log_verdict, workflow_run
from agentme_tools.runtime.runs.routing import capture_verdicts
from agentme_tools.runtime.runs.store import sqlite_path
from tests.runtime.graphs import ERROR

RELEASED = Path(__file__).parent / "released"
SCHEMA_OF_MLFLOW_3_18 = "f4a9b2c7d1e6"
SAVED = JudgeVerdict.from_findings([{"level": "INFO", "title": "T", "reason": "R", "details": "D"}])


class State(TypedDict, total=False):
    evaluate_a_result: JudgeVerdict
    history: list[JudgeVerdict]


def test_a_checkpointed_loop_resumes_with_its_verdicts():
    node = judge(lambda state: {**state, "history": [*state["history"], ERROR]})
    builder = StateGraph(State).add_node("evaluate_a", node).set_entry_point("evaluate_a")
    counted = []
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as connection:
        connection.executescript((RELEASED / "checkpoint.sql").read_text())
        graph = builder.add_edge("evaluate_a", "evaluate_a").compile(
            SqliteSaver(connection), interrupt_after=["evaluate_a"]
        )
        with capture_verdicts(lambda node, verdict: counted.append(verdict)):
            state = graph.invoke(None, {"configurable": {"thread_id": "1"}})
    assert (state, counted) == ({"evaluate_a_result": SAVED, "history": [SAVED, ERROR]}, [ERROR])


def test_a_run_is_read_and_continued_after_its_project_has_moved_and_mlflow_was_upgraded(mlflow_store):
    database = sqlite_path(mlflow_store.uri)
    command.downgrade(_get_alembic_config(mlflow_store.uri), SCHEMA_OF_MLFLOW_3_18)
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript((RELEASED / "run.sql").read_text())
    with workflow_run("review_workflow"):
        pass
    old, new = mlflow_store.runs()
    assert (old.info.experiment_id, old.data.params) == (new.info.experiment_id, {"model": "m"})
    assert all(run.info.artifact_uri.startswith(database.parent.as_uri()) for run in (old, new))
    with mlflow.start_run(old.info.run_id):
        log_verdict("evaluate_a", SAVED)
        log_verdict("review:tone", SAVED)
    assert mlflow_store.history(old.info.run_id, "evaluate_a.verdicts.info") == [(1, 1), (2, 2)]
    assert mlflow_store.history(old.info.run_id, "review:tone.verdicts.info") == [(1, 1)]
    assert mlflow_store.history(old.info.run_id, "review_tone.verdicts.info") == [(2, 2)]
