import pytest

from tests.support.conventions import STATE, body, findings, injected, node_findings, one_node

STORE = 'return {"evaluate_draft_result": FINE}'
TRACKING = {"tracking.py": 'def note(level):\n    mlflow.log_metric("verdict", level == "OK")'}


def check(code, files=None):
    return node_findings("judge-logging", "evaluate_draft", code, files=files)


@pytest.mark.parametrize(
    "code",
    [
        "@judge\n" + body("return FINE"),
        "import agentme_tools\n@agentme_tools.judge\n" + body("return FINE"),
        "@judge\ndef inner(state): return FINE\nwork = lambda state: inner(state)",
        body('log_verdict("evaluate_draft", FINE)', STORE),
        body('mlflow.log_dict(FINE.model_dump(), "verdict.json")', STORE),
        body('mlflow.MlflowClient().set_tag("run", "verdict", FINE.verdict)', STORE),
        "from mlflow import log_metric as put\n" + body('put("verdict", 0)', STORE),
        "from tracking import note\n" + body("note(FINE.verdict)", STORE),
        "def logged(f):\n    @wraps(f)\n    def w(s):\n        mlflow.log_metric('v', 0)\n"
        + "        return f(s)\n    return w\n@logged\n"
        + body(STORE),
        "from other import tracked\n@tracked\n" + body(STORE),
        "from other import publish\n" + body("publish(FINE)", STORE),
        body("result = unknown()", "sink.put(result.verdict)", 'return {"evaluate_draft_result": result}'),
        body('return "no verdict at all"'),
    ],
)
def test_a_verdict_that_may_be_logged_passes(code):
    assert check(code, TRACKING) == []


@pytest.mark.parametrize(
    "code",
    [
        body(STORE),
        body("print(FINE)", "logging.getLogger().info('%s', FINE)", STORE),
        body('return {"evaluate_draft_result": ChatOpenAI().with_structured_output(JudgeVerdict).invoke(state)}'),
        "@mlflow.trace\n" + body(STORE),
        "def log_verdict(node, verdict): print(verdict)\n" + body('log_verdict("evaluate_draft", FINE)', STORE),
        'def main(): mlflow.log_param("model", "m")\n' + body(STORE),
    ],
)
def test_an_unlogged_verdict_fires(code):
    assert [each.place.text for each in check(code, TRACKING)] == ["work"]


def test_an_injected_tracker_may_log():
    code = injected("tracker.record(FINE)", STORE, parameters="tracker")
    assert findings("judge-logging", STATE, 'NAME = "evaluate_draft"', code) == []


def test_a_later_node_may_log():
    later = """
        def report_step(state): mlflow.set_tag("verdict", state["evaluate_draft_result"].verdict)
        review_workflow.add_node(report_step)
    """
    assert findings("judge-logging", STATE, body(STORE), one_node("evaluate_draft"), later) == []


def test_the_caller_may_log():
    files = {"cli.py": 'def main(graph):\n    log_verdict("evaluate_draft", graph.invoke({})["evaluate_draft_result"])'}
    assert check(body(STORE), files) == []


def test_another_judge_does_not_log_for_it():
    other = """
        def evaluate_tone(state):
            log_verdict("evaluate_tone", FINE)
            return {"evaluate_tone_result": FINE}
        review_workflow.add_node(evaluate_tone)
    """
    [finding] = findings("judge-logging", STATE, body(STORE), one_node("evaluate_draft"), other)
    assert "evaluate_draft" in finding.message
