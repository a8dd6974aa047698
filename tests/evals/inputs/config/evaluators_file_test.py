import json

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from agentme_tools.evals.inputs.config import EDITOR_SCHEMA
from agentme_tools.evals.inputs.config.editor_schema import render
from agentme_tools.evals.inputs.config.evaluators_file import load_config
from agentme_tools.evals.model.faults import InvalidFilesError
from tests.support.files import write_tree

EVERYTHING = """
passThreshold: 0.8
evaluators:
  - name: totals
    description: The totals are right.
    weight: 2
    severity: gate
    type: exact-diff
    config: {rules: {"lineItems": {order: unordered, matchBy: sku}, "lineItems[].price": {numericTolerance: 0.01}}}
  - {name: tone, type: llm-judge, config: {promptExtension: It is polite., mode: discrete, labels: {good: 1, bad: 0}}}
  - {name: own, type: custom-script, config: {function: "def score(expected, actual): return 1", timeoutMs: 100}}
  - {name: path, type: trajectory}
  - {name: words, type: contains, config: {phrases: [sorry]}}
  - {name: ended, type: completion}
  - {name: short, type: step-budget, config: {budget: 5}}
  - {name: judged, type: verdict, config: {node: evaluate_tone, level: INFO}}
metrics:
  - {name: reply_tone, value: $judge.tone.score, baseline: rolling_mean, tolerance: 0.05, gate: true}
"""


def load(folder, text):
    return load_config(write_tree(folder, {"evaluators.yaml": text}) / "evaluators.yaml").content


def faults(folder, text):
    with pytest.raises(InvalidFilesError) as raised:
        load(folder, text)
    return [(fault.line, fault.message) for fault in raised.value.faults]


def test_the_shipped_schema_is_current():
    assert EDITOR_SCHEMA.read_text() == render(), "Run: python -m agentme_tools.evals.inputs.config.editor_schema"


def test_the_models_and_the_shipped_schema_accept_the_same_file(tmp_path):
    assert len(load(tmp_path, EVERYTHING).evaluators) == 8
    schema = json.loads(EDITOR_SCHEMA.read_text())
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(YAML(typ="safe").load(EVERYTHING))
    assert not Draft202012Validator(schema).is_valid(YAML(typ="safe").load(EVERYTHING.replace("matchBy", "match_by")))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding, tmp_path):
    assert load(tmp_path, EVERYTHING.replace("\n", "\r\n").encode(encoding)) == load(tmp_path, EVERYTHING)


@pytest.mark.parametrize("text", ["", "# nothing yet", "evaluators:\n#  - name: a\nmetrics:"])
def test_an_empty_file_configures_nothing(text, tmp_path):
    assert load(tmp_path, text).evaluators == []


def test_plain_words_and_numbers_are_read_as_editors_read_them(tmp_path):
    text = """
        evaluators:
          - &base {name: a, type: exact-diff, weight: .3e1, config:{numericTolerance: 1e-3}}
          - {<<: *base, <<: {weight: 9}, name: b}
          - {name: c, type: contains, config: {phrases: [no, 007, 2026-01-01, 12:30, 1_000, 0x1F, =, .inf]}}
          - {name: d, type: llm-judge, config: {promptExtension: It is right., mode: discrete, labels: {yes: 1, 0: 0}}}
    """
    _, merged, contains, judge = load(tmp_path, text).evaluators
    assert (merged.name, merged.weight, merged.config.numeric_tolerance) == ("b", 3, 0.001)
    assert contains.config.phrases == ["no", "007", "2026-01-01", "12:30", "1_000", "0x1F", "=", ".inf"]
    assert judge.config.labels == {"yes": 1, "0": 0}


def test_all_faults_are_listed_each_on_its_line(tmp_path):
    text = """
        pass_threshold: 0.5
        evaluators:
          - name: My Check
            type: exact-diff
            weight: -1
            weight: 2
            rules: {}
            config:
              rules:
                a:
                  ordr: unordered
          - name: b
            type: llm_judge
          - name: b
            type: verdict
            severity: Gate
    """
    assert faults(tmp_path, text) == [
        (1, "`pass_threshold` is no known key here. Did you mean `passThreshold`?"),
        (3, '`name` is "My Check", but must match `^[a-z0-9-]+$`. Write `my-check`.'),
        (5, "`weight` is -1, but must be greater than or equal to 0."),
        (6, 'The key "weight" is already on line 5. Keep one.'),
        (7, "`rules` is no known key here. It belongs under `config`."),
        (11, "`ordr` is no known key here. Did you mean `order`?"),
        (13, '"llm_judge" is no type of scorer. Did you mean `llm-judge`?'),
        (14, 'The name "b" is taken. Give each its own.'),
        (14, "`node` is missing from `config`. Add it."),
        (16, '`severity` is "Gate", but must be `soft` or `gate`. Did you mean `gate`?'),
    ]


@pytest.mark.parametrize(
    ("kind", "config", "cause"),
    [
        ("exact-diff", "{weight: 2}", "belongs beside `type`"),
        ("exact-diff", "{rules: {a: {ignore: true, order: ordered}}}", "stands alone"),
        ("exact-diff", "{rules: {a: {ignore: false}}}", "must be true"),
        ("exact-diff", "{rules: {'a[]': {order: unordered}}}", 'Move it to "a"'),
        ("exact-diff", "{rules: {'a[]': {items: exactly}}}", "belongs on the array"),
        ("exact-diff", "{rules: {a: {matchBy: id}}}", "needs `order: unordered`"),
        ("exact-diff", "{rules: {a: {order: unordered, matchBy: [id, id]}}}", "none twice"),
        ("exact-diff", "{rules: {a: {order: unordered, matchBy: []}}}", "at least one"),
        ("exact-diff", "{rules: {a: {order: unordered, matchBy: 3}}}", "a dotted path"),
        ("exact-diff", "{rules: {a: {order: unordered, matchBy: 'a,b'}}}", "can't identify"),
        ("exact-diff", "{rules: {a: {order: unordered, matchBy: 'a[0]'}}}", "can't identify"),
        ("exact-diff", "{rules: {a: {order: unordered, matchBy: 'a.*'}}}", "can't identify"),
        ("exact-diff", "{rules: {'a[0]': {}}}", "holds an index"),
        ("exact-diff", "{rules: {a..b: {}}}", "is no path"),
        ("exact-diff", "{rules: {a: {}, $.a: {}}}", "again"),
        ("exact-diff", "{rules: {a: {numericTolerance: -1}}}", "greater than or equal to 0"),
        ("exact-diff", "{rules: {a: {numericTolerance: 1e999}}}", "finite"),
        ("exact-diff", "{rules: {}, paths: [a]}", "legacy key"),
        ("exact-diff", "{paths: ['a[x]']}", "is no path"),
        ("exact-diff", "{paths: a}", "must be a list"),
        ("exact-diff", "{allowExtraFields: no}", "true or false"),
        ("llm-judge", "{}", "`promptExtension` is missing"),
        ("llm-judge", "{promptExtension: short}", "at least 10 characters"),
        ("llm-judge", "{promptExtension: It is right., mode: discrete}", "needs `labels`"),
        ("llm-judge", "{promptExtension: It is right., labels: {a: 1}}", "mode: discrete"),
        ("llm-judge", "{promptExtension: It is right., mode: discrete, labels: {a: 2}}", "less than or equal to 1"),
        ("llm-judge", "{promptExtension: It is right., reasoningEffort: hihg}", "Did you mean `high`?"),
        ("custom-script", "{}", "either `function` or `path`"),
        ("custom-script", "{scoreScript: x}", "def score(expected, actual)"),
        ("custom-script", "{function: 'function scoreScript(e: E, a: A): number { return 1 }'}", "TypeScript"),
        ("custom-script", "{function: 'def score(e, a) return 1'}", "on its line 1"),
        ("custom-script", "{function: 'def scor(e, a): return 1'}", "Did you mean `scor`?"),
        ("custom-script", "{function: 'def score(a): return 1'}", "two arguments"),
        ("custom-script", f"{{function: '{'x' * 10_001}'}}", "at most 10000"),
        ("custom-script", f"{{function: '{'-' * 9_000}1'}}", "can't be parsed"),
        ("custom-script", "{path: a.py}", "file.py:name"),
        ("custom-script", "{path: 'gone.py:score'}", "no file"),
        ("custom-script", "{function: 'score = max', timeoutMs: 30001}", "30000"),
        ("custom-script", "{function: 'score = max', memoryLimitMb: 51}", "50"),
        ("contains", "{phrases: [12]}", "put it in quotes"),
        ("step-budget", "{budget: true}", "a whole number"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_setting_is_explained(kind, config, cause, tmp_path):
    [(line, message)] = faults(tmp_path, f"evaluators:\n- name: a\n  type: {kind}\n  config: {config}")
    assert line == 4 and cause in message


@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        ("name: a, value: $acuracy", "Did you mean `$accuracy`?"),
        ("name: a, value: $judge.tone", "Did you mean `$judge.tone.score`?"),
        ("name: a, value: true", "a number, or a reference"),
        ("name: ../a, value: 1", "must match"),
        ("name: a, value: 1, baseline: mean", "`rolling_mean`"),
        ("name: a, value: 1, baseline: best, baseline_value: 1", "disagree"),
        ("name: a, value: 1, tolerancePct: 1", "Did you mean `tolerance_pct`?"),
    ],
)
def test_a_bad_metric_is_explained(metric, cause, tmp_path):
    [(line, message)] = faults(tmp_path, f"metrics:\n- {{{metric}}}")
    assert line == 2 and cause in message


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB, "each use of an alias"),
        ("a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 25)), "alias"),
        ("a: &a [*a]", "contains itself"),
        ("a: " + "[" * 100_000, "nested deeper"),
        ("#" * 256_001, "over the limit"),
        ("a: !!python/object/apply:os.getcwd []", "tag"),
        ("evaluators:\n\t- name: a", "Indent with spaces"),
        ("a: Rate it: good or bad", "in quotes"),
        ("a: {b[].c: 1}", "in quotes"),
        ("a: !!float 1.2.3", "valid YAML"),
        ("%YAML 1.3\n---\na: 1", "valid YAML"),
        ("a: \x07", "control character"),
        ("a: 1\n---\nb: 1", "single document"),
        ("- name: a", "must be a mapping"),
        ("evaluators: [a]", "must be a mapping"),
        ("evaluators: [{name: a}]", "has no `type`"),
        ("evaluators: [{name: a, type: [b]}]", "no type of scorer"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_used_is_refused(text, cause, tmp_path):
    [(_, message)] = faults(tmp_path, text)
    assert cause in message
