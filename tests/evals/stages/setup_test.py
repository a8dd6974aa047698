import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.faults import InvalidFilesError
from agentme_tools.evals.scorers import scorer
from agentme_tools.testing import ScriptedChatModel
from tests.support.scoring import setup_of


def polite(actual):
    return 1


def test_every_default_is_resolved(tmp_path):
    config = """
        passThreshold: 0.8
        evaluators:
          - {name: soft, type: exact-diff}
          - {name: gate, type: exact-diff, severity: gate}
          - {name: judge-gate, type: llm-judge, severity: gate, config: {promptExtension: It is polite.}}
          - {name: path, type: trajectory}
          - {name: exact-path, type: trajectory, severity: gate}
          - {name: words, type: contains}
          - {name: soft-words, type: contains, severity: soft}
          - {name: own, type: completion, weight: 3, threshold: 0}
    """
    functions = [polite, scorer(polite, name="strict", severity="gate", weight=0)]
    scorers = setup_of(tmp_path, config, functions=functions, judge_model=ScriptedChatModel([])).scorers
    assert {each.name: (each.gate, each.weight, each.threshold) for each in scorers.all} == {
        "soft": (False, 1, 0.8),
        "gate": (True, 1, 1),
        "judge-gate": (True, 1, 0.8),
        "path": (False, 1, 0.8),
        "exact-path": (True, 0, 1),
        "words": (True, 0, 1),
        "soft-words": (False, 1, 0.8),
        "own": (True, 3, 0),
        "polite": (False, 1, 0.8),
        "strict": (True, 0, 1),
    }


@pytest.mark.parametrize(
    ("top", "legacy", "threshold"),
    [
        ("", [], 0.7),
        ("passThreshold: 0", [(1, 0.9)], 0),
        ("", [(3, 1), (1, 0.6), (5, "null")], 0.9),
        ("", [(1, 0.8), (1, 0.8), (1, 0.8)], 0.8),
        ("", [(0, 0.9)], 0.7),
    ],
)
def test_the_pass_threshold_falls_back_on_the_legacy_values(top, legacy, threshold, tmp_path):
    entries = (
        f"- {{name: s{index}, type: exact-diff, weight: {weight}, config: {{passThreshold: {value}}}}}"
        for index, (weight, value) in enumerate(legacy)
    )
    assert setup_of(tmp_path, "\n".join([top, "evaluators:", *entries])).scorers.pass_threshold == threshold


def test_a_row_may_choose_its_scorers(tmp_path):
    choices = ["null", '["polite", "polite"]', "[]"]
    rows = "\n".join(f'{{"input": 1, "expected": 1, "evaluators": {choice}}}' for choice in choices)
    setup = setup_of(tmp_path, {"type": "completion"}, {"dataset/rows.jsonl": rows}, functions=[polite])
    chosen = [[each.name for each in setup.scorers.for_row(row)] for row in setup.dataset.rows]
    assert chosen == [["check", "polite"], ["polite"], ["equals"]]


def test_faults_between_the_files_and_the_script_come_together(tmp_path):
    config = """
        evaluators:
          - {name: polite, type: completion}
        metrics:
          - {name: a, value: $judge.score}
          - {name: b, value: $judge.polite.score}
          - {name: c, value: $scorer.polit.score}
    """
    rows = {"dataset/rows.jsonl": '{"input": 1, "expected": 1, "evaluators": ["polit"]}'}
    with pytest.raises(InvalidFilesError) as raised:
        setup_of(tmp_path, config, rows, functions=[polite])
    assert [(fault.path.name, fault.line, fault.message.rpartition(". ")[2]) for fault in raised.value.faults] == [
        ("rows.jsonl", 1, "Did you mean `polite`?"),
        ("evaluators.yaml", 2, "Give each its own name."),
        ("evaluators.yaml", 4, "Add one."),
        ("evaluators.yaml", 5, "Write `$scorer.polite.score`."),
        ("evaluators.yaml", 6, "Did you mean `polite`?"),
    ]


def test_a_misnamed_config_is_not_passed_over(tmp_path):
    with pytest.raises(InvalidFilesError, match="Rename it"):
        setup_of(tmp_path, files={"evaluators.yml": ""})


def test_metrics_of_the_script_join_those_of_the_file(tmp_path):
    config = "metrics: [{name: a, value: $f1, baseline: 0.5}]"
    own = {"name": "b", "value": "$scorer.polite.score", "baseline_value": 0}
    metrics = setup_of(tmp_path, config, functions=[polite], metrics=[own]).metrics
    assert [(metric.name, metric.pinned) for metric in metrics] == [("a", 0.5), ("b", 0)]
    for metric, cause in [(own, "no scorer"), ({"name": "A", "value": 1}, "twice"), ({"name": "c"}, "`value`")]:
        with pytest.raises(AgentmeError, match=cause):
            setup_of(tmp_path, config, metrics=[metric])


def test_the_digest_changes_with_whatever_decides_a_score(tmp_path):
    def digest(returned=1, **entry):
        files = {"s.py": f"def score(expected, actual): return {returned}"}
        entry = {"type": "custom-script", "config": {"path": "s.py:score"}, **entry}
        return setup_of(tmp_path, entry, files).scorers.digest

    assert digest() == digest(description="Only words.")
    assert len({digest(), digest(returned=0), digest(weight=2), digest(severity="gate")}) == 4
