import asyncio
import json
import sys
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum

import pytest
from pydantic import BaseModel

from agentme_tools.errors import AgentmeError
from agentme_tools.evals import Score, scorer
from tests.support.eval_project import numbered_rows
from tests.support.files import write_tree
from tests.support.provider_server import ProviderServer, Reply


def upper(text):
    return text.upper()


async def async_upper(text):
    return text.upper()


class Invokable:
    def invoke(self, text):
        return text.upper()


class AsyncInvokable:
    async def invoke(self, text):
        return text.upper()


class AsyncCallable:
    async def __call__(self, text):
        return text.upper()


def outcomes(run):
    return [case.outcome for case in run.cases]


@pytest.mark.parametrize(
    "target", [upper, async_upper, Invokable(), AsyncInvokable(), AsyncCallable(), lambda text: async_upper(text)]
)
def test_every_kind_of_target_is_called(project, target):
    run = project.run(target)
    assert (run.result, run.exit_status) == ("PASS", 0)
    assert [case.observation.output for case in run.cases] == ["Q1", "Q2", "Q3", "Q4"]


def test_a_run_is_logged_and_reported(project):
    run = project.run(lambda text: "no" if text == "q2" else text.upper(), min_accuracy=0.8, model_name="tiny")
    assert (run.result, run.exit_status) == ("FAIL", 1)
    (logged,) = project.store.runs()
    assert (logged.info.run_id, logged.info.status, logged.data.tags["agentme.result"]) == (
        run.run_id,
        "FINISHED",
        "FAIL",
    )
    assert project.store.client.get_experiment(logged.info.experiment_id).name == "eval_basic"
    assert logged.data.params["model_name"] == "tiny"
    assert (logged.data.metrics["accuracy"], logged.data.metrics["samples"]) == (0.75, 4)
    assert project.store.history(run.run_id, "case.passed") == [(1, 1), (2, 0), (3, 1), (4, 1)]
    assert project.store.history(run.run_id, "case.scorer.equals") == [(1, 1), (2, 0), (3, 1), (4, 1)]
    assert "**Overall: FAIL**" in project.report
    assert run.run_id in project.report


def test_it_runs_inside_a_running_event_loop(project):
    async def notebook_cell():
        return project.run(async_upper)

    assert asyncio.run(notebook_cell()).result == "PASS"


def test_input_and_output_keys(project):
    def target(state):
        return {"answer": state["question"].upper()} if state["question"] != "q4" else {"answers": "Q4"}

    run = project.run(target, input_key="question", output_key="answer")
    assert outcomes(run) == ["passed", "passed", "passed", "failed"]
    assert "Did you mean `answers`?" in run.cases[3].reason


def test_outputs_become_json_data(project):
    class Colour(StrEnum):
        RED = "red"

    class Line(BaseModel):
        price: Decimal

    @dataclass
    class Order:
        colour: Colour
        lines: tuple
        tags: set

    loop = []
    loop.append(loop)
    outputs = {"order": Order(Colour.RED, (Line(price=Decimal("1.5")),), {10, 9}), "loop": loop, "odd": "\ud83d\x00"}
    expected = {"colour": "red", "lines": [{"price": 1.5}], "tags": [9, 10]}
    project.write_rows([{"input": name, "expected": expected} for name in (*outputs, "nan")])
    run = project.run(lambda name: outputs.get(name, float("inf")), junit=project.root / "junit.xml")
    assert outcomes(run) == ["passed", "failed", "failed", "failed"]
    assert "contains itself" in run.cases[1].reason
    assert [case.observation.output for case in run.cases[2:]] == ["\ud83d\x00", float("inf")]


def test_a_page_that_cannot_be_written_does_not_cost_the_report(project):
    page = project.root / "page.html"

    def block_the_page(text):
        page.unlink()
        page.mkdir()
        return text

    project.write_rows([{"input": "a", "expected": "a"}])
    with pytest.raises(AgentmeError, match=r"page\.html"):
        project.run(block_the_page, html=page)
    assert "**Overall: PASS**" in (project.root / "evals/eval-basic/eval-report.md").read_text()


def test_a_target_that_changes_its_input_changes_no_row(project):
    project.write_rows([{"input": [1], "expected": 1}])
    run = project.run(lambda items: items.pop(), repeats=2, concurrency=1)
    assert (outcomes(run), run.cases[0].input) == (["passed", "passed"], [1])


@pytest.mark.parametrize("is_async", [False, True])
def test_a_target_that_raises_has_failed_and_its_error_is_never_scored(project, is_async):
    errors = {"q1": ValueError("Q1"), "q2": SystemExit(0), "q3": StopIteration(), "q4": asyncio.CancelledError()}

    def target(text):
        raise errors[text]

    async def async_target(text):
        return await asyncio.create_task(asyncio.to_thread(target, text))

    def generous(output):
        return Score(1, "anything goes")

    run = project.run(async_target if is_async else target, scorers=[generous])
    assert (run.result, outcomes(run)) == ("FAIL", ["failed"] * 4)
    assert all(case.scores == () and case.observation.stop == "error" for case in run.cases)
    assert run.cases[0].reason.startswith("the target raised ValueError: Q1 (at runner_test.py:")


@pytest.mark.parametrize(("wrong", "result"), [(1, "PASS"), (2, "INCONCLUSIVE"), (10, "INCONCLUSIVE")])
def test_a_scorer_that_raises_on_the_wrong_answers_cannot_make_a_pass(project, wrong, result):
    def fragile(expected, output):
        assert output == expected
        return Score(1, "equal")

    project.write_rows(numbered_rows(10))
    run = project.run(
        lambda text: "no" if int(text[1:]) <= wrong else text.upper(), scorers=[fragile], min_accuracy=0.9
    )
    assert (run.result, run.summary.inconclusive) == (result, wrong)
    assert run.exit_status == (0 if result == "PASS" else 3)
    assert len(project.store.history(run.run_id, "case.passed")) == 10 - wrong
    assert ("accuracy" in project.store.metrics(run.run_id)) == (wrong < 10)


def test_gates_weights_and_scorers_of_a_row(project):
    @scorer(severity="gate", weight=0)
    def short(output):
        return Score(output != "Q2", "length")

    @scorer(weight=3)
    def tone(output):
        return Score(1, "polite")

    def style(output):
        return Score(0, "dull")

    rows = numbered_rows(3)
    rows[2]["evaluators"] = ["style"]
    project.write_rows(rows)
    run = project.run(upper, scorers=[short, tone, style])
    assert [(case.outcome, case.mean, case.failed_gates) for case in run.cases] == [
        ("passed", 0.75, ()),
        ("failed", 0.75, ("short",)),
        ("failed", 0, ()),
    ]
    assert {entry.scorer.name: entry.judged for entry in run.summary.scorers} == {"short": 2, "tone": 2, "style": 3}


def test_labels_come_from_the_schema_or_the_script(project):
    rows = [{"input": given, "expected": expected} for expected, given in ("aa", "aa", "ab", "bb", "bz")]
    project.write_rows(rows, {"properties": {"expected": {"enum": ["a", "b"]}}})
    macro = project.run(lambda text: text, min_f1=0.6).summary
    assert (macro.precision.value, macro.recall.value, macro.f1.value) == pytest.approx((0.75, 7 / 12, 0.65))
    project.write_rows(rows)
    assert project.run(lambda text: text, min_f1=0.6, positive_label="b").summary.f1.value == 0.5


def test_scorers_of_the_config_file_see_the_judges_model_and_the_call(project):
    config = """
        evaluators:
          - {name: finished, type: completion}
          - {name: tone, type: llm-judge, config: {promptExtension: The answer is polite.}}
          - {name: same, type: custom-script, config: {function: "def score(expected, actual): return 1"}}
    """
    write_tree(project.folder, {"evaluators.yaml": config})

    def reply(request):
        return (
            Reply('{"reason": "cu', finish_reason="length") if "Q2" in str(request) else '{"score": 1, "reason": "ok"}'
        )

    with ProviderServer(reply=reply) as server:
        run = project.run(upper, judge_model=server.chat_model(), limit=2)
    assert [[score.value for score in case.scores] for case in run.cases] == [[1, 1, 1], [1, None, 1]]
    assert (outcomes(run), run.summary.tokens) == (["passed", "inconclusive"], None)


def test_repeats_report_the_cases_that_flip(project):
    answers = iter(["Q2", "no", "Q2"])
    run = project.run(lambda text: next(answers) if text == "q2" else text.upper(), repeats=3, concurrency=1)
    assert (run.summary.samples, run.summary.passed, run.summary.flipped) == (4, 11, ("002",))
    assert "✗ 2/3" in project.report
    assert "1 flipped between passing and failing: 002" in project.report


@pytest.mark.parametrize(
    ("selection", "ids"), [({"limit": 2}, ["001", "002"]), ({"only": ["004", "002"]}, ["002", "004"])]
)
def test_a_part_of_the_dataset_never_passes(project, selection, ids):
    run = project.run(upper, **selection)
    assert (run.result, run.exit_status, [case.id for case in run.cases]) == ("PARTIAL", 3, ids)
    assert "**Overall: PARTIAL**" in project.report


@pytest.mark.parametrize("place", ["", "src", "lib/src", "evals/eval-basic"])
def test_a_named_target_is_found_without_an_install(project, place):
    write_tree(project.root / place, {"shop/__init__.py": "", "shop/flow.py": "class tools:\n    up = str.upper"})
    assert project.run("shop.flow:tools.up").result == "PASS"


def test_without_a_marked_root_the_project_is_the_folder_that_holds_evals(project):
    (project.root / ".xdrs").rmdir()
    write_tree(project.root, {"src/flow.py": "up = str.upper"})
    assert project.run("flow:up").run_id == project.store.runs()[0].info.run_id


def no_key():
    raise RuntimeError("Set OPENAI_API_KEY.")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "broken:graph"}, r"broken.py:2: the target can't be imported: KeyError: 'KEY'"),
        ({"target": "unparsable:graph"}, r"unparsable.py:2: .*SyntaxError"),
        ({"target": "needy:graph"}, r"needy.py:1: .*No module named 'absent'"),
        ({"target": "quitter:graph"}, r"quitter.py:2: .*SystemExit: 0"),
        ({"target": "absent:graph"}, r"eval-basic.py:2: .*No module named 'absent'.*lib/src/"),
        ({"target": "fine:grahp"}, r"fine.py has no `grahp`. Did you mean `graph`\?"),
        ({"target": "fine.graph"}, r"is not MODULE:ATTR"),
        ({"target": 5}, r"The target is of type int"),
        ({"target": Invokable}, r"the class Invokable"),
        ({"target": no_key}, r"runner_test.py:\d+: the target must take one argument"),
        ({"prepare": no_key}, r"^Set OPENAI_API_KEY.$"),
        ({"min_accuracy": 85}, r"`min_accuracy` must be a number from 0 to 1, not 85"),
        ({"min_acuracy": 0.8}, r"Did you mean `min_accuracy`"),
        ({"timeout": float("nan")}, r"`timeout` must be"),
        ({"concurrency": 0}, r"`concurrency` must be"),
        ({"prices": {"gpt": 1}}, r"`prices` must be"),
        ({"only": ["2"]}, r'no case "2". Did you mean `002`'),
        ({"labels": ["Q1", "Q2", "Q3"]}, r'rows.jsonl:4: `expected` is "Q4", which is none of the labels'),
        ({"positive_label": "yes"}, r"`positive_label` is \"yes\""),
        ({"resume": True, "rescore": True}, r"exclude each other"),
        ({"rescore": True}, r"no saved outputs"),
        ({"junit": "."}, r"is a folder"),
        ({"junit": f"{__file__}/junit.xml"}, r"junit.xml can't be written"),
    ],
)
def test_bad_input_is_refused_before_the_first_call(project, settings, message):
    modules = {
        "broken.py": "import os\ngraph = {}['KEY']",
        "unparsable.py": "x = 1\ndef (",
        "needy.py": "import absent",
        "quitter.py": "import sys\nsys.exit(0)",
        "fine.py": "graph = str",
        "evals/eval-basic/eval-basic.py": '# the script\nTARGET = "absent:graph"',
    }
    write_tree(project.root, modules)
    calls = []
    with pytest.raises(AgentmeError, match=message):
        project.run(**{"target": calls.append} | settings)
    assert calls == project.journals == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "rows.jsonl",
            '\r\n{"input": "é", "expected": "É"}\r\n\r\n{"input": "007", "expected": "007"}'.encode("utf-16"),
        ),
        ("rows.csv", "sep=;\r\n Input ;EXPECTED\r\né;É\r\n;\r\n007;007\r\n".encode("cp1252")),
    ],
)
def test_a_dataset_saved_in_another_way_is_the_same_dataset(project, name, content):
    project.write_rows([{"input": "é", "expected": "É"}, {"input": "007", "expected": "007"}])
    clean = project.run(upper)
    (project.folder / "dataset/rows.jsonl").unlink()
    (project.folder / "dataset" / name).write_bytes(content)
    run = project.run(upper)
    assert (run.result, run.summary, run.dataset_hash) == ("PASS", clean.summary, clean.dataset_hash)


def test_a_fault_in_the_last_row_is_found_before_the_first_call(project):
    with (project.folder / "dataset/rows.jsonl").open("a") as file:
        file.write(json.dumps({"input": "q5"}))
    calls = []
    with pytest.raises(AgentmeError, match=r"rows.jsonl:5: The row has no `expected`"):
        project.run(calls.append)
    assert calls == []


def test_an_eval_runs_only_once_at_a_time_but_others_may_share_its_store(project):
    other = replace(project, name="eval-other")
    other.write_rows(numbered_rows(2))

    def target(text):
        with pytest.raises(AgentmeError, match="eval-basic is already running"):
            project.run(upper)
        return other.run(upper).result and text.upper()

    assert project.run(target, limit=1).summary.passed == 1
    assert [run.data.metrics["samples"] for run in project.store.runs()] == [1, 2]


def test_a_missing_extra_gives_the_install_command(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_core", None)
    with pytest.raises(AgentmeError, match=r"needs the `runtime` extra \(langchain_core is missing\).*pip install"):
        project.run(upper)
