import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

import agentme_tools
from agentme_tools import JudgeFinding, JudgeVerdict
from agentme_tools.conventions import LEVELS
from tests.runtime.graphs import verdict_of

EXPLAINED = {"level": "ERROR", "title": "Wrong", "reason": "Why", "details": "It MUST"}


@pytest.mark.parametrize(("name", "limit"), [("title", 10), ("reason", 30), ("details", 400), ("fix", 200)])
def test_texts_stay_under_their_word_limit(name, limit):
    JudgeFinding(**{**EXPLAINED, name: "word\n" * (limit - 1)})
    with pytest.raises(ValidationError, match=f"{name} has {limit} words"):
        JudgeFinding(**{**EXPLAINED, name: "word " * limit})


@pytest.mark.parametrize("change", [{"reason": None}, {"details": " "}, {"title": ""}, {"level": "FATAL"}])
def test_an_incomplete_finding_is_refused(change):
    with pytest.raises(ValidationError, match=next(iter(change))):
        JudgeFinding(**{**EXPLAINED, **change})


@given(st.lists(st.sampled_from(LEVELS), min_size=1), st.sampled_from(LEVELS))
def test_the_verdict_is_the_highest_level(levels, claimed):
    verdict = verdict_of(*levels)
    assert verdict.verdict == next(level for level in ("ERROR", "WARNING", "INFO", "OK") if level in levels)
    assert JudgeVerdict.model_validate_json(verdict.model_dump_json()) == verdict
    if claimed != verdict.verdict:
        with pytest.raises(ValidationError, match="highest level"):
            JudgeVerdict(verdict=claimed, findings=verdict.findings)


def test_no_findings_is_no_verdict():
    with pytest.raises(ValidationError, match="at least 1"):
        JudgeVerdict.from_findings([])


def test_json_leaves_out_what_is_unset():
    verdict = JudgeVerdict.from_findings([{"level": "OK", "title": "Fine", "fix": ""}])
    assert json.loads(verdict.model_dump_json()) == {"verdict": "OK", "findings": [{"level": "OK", "title": "Fine"}]}


def test_every_public_name_loads():
    assert all(getattr(agentme_tools, name) for name in agentme_tools.__all__)
    assert not hasattr(agentme_tools, "nothing")


def test_a_judge_without_a_run_loads_nothing_heavy_and_creates_no_file(tmp_path):
    script = """
import sys, agentme_tools, agentme_tools.testing
assert not {"pydantic", "langchain_core"} & set(sys.modules)
from agentme_tools import *
from agentme_tools.runtime.runs.store import tracking_uri
judge(lambda state: JudgeVerdict.from_findings([JudgeFinding(level="OK", title="Fine")]))({})
tracking_uri()
assert not {"mlflow", "langgraph", "langchain_core"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("strict", ["false", "true"])
def test_verdicts_come_back_from_a_sqlite_checkpoint(tmp_path, strict):
    script = """
from typing import TypedDict
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import StateGraph
from agentme_tools import JudgeVerdict, judge

class State(TypedDict, total=False):
    evaluate_a_result: JudgeVerdict | None

verdict = JudgeVerdict.from_findings([{"level": "INFO", "title": "T", "reason": "R", "details": "D"}])
builder = StateGraph(State).add_node("evaluate_a", judge(lambda state: verdict)).set_entry_point("evaluate_a")
config = {"configurable": {"thread_id": "1"}}
with SqliteSaver.from_conn_string("saved.db") as saver:
    builder.compile(saver).invoke({}, config)
with SqliteSaver.from_conn_string("saved.db") as saver:
    restored = builder.compile(saver).get_state(config).values["evaluate_a_result"]
assert restored == verdict and restored is not verdict and restored.findings[0].level == "INFO", restored
"""
    environment = {**os.environ, "LANGGRAPH_STRICT_MSGPACK": strict}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert b"agentme_tools.runtime" not in (tmp_path / "saved.db").read_bytes()
