import pytest

from agentme_tools.lint.catalogue import rule_groups
from agentme_tools.lint.rule import load_rule
from tests.support.lint import lint_files

each_rule = pytest.mark.parametrize("name", rule_groups())


def findings_on(rule, example):
    # A suppression is judged only if the rule that it names ran.
    select = [rule.name, "node-role"] if rule.group == "meta" else [rule.name]
    return [each for each in lint_files(rule.files_of(example), *select, preamble="") if each.rule == rule.name]


@each_rule
def test_the_bad_example_fires_the_rule(name):
    rule = load_rule(name)
    findings = findings_on(rule, rule.bad)
    assert findings
    for finding in findings:
        assert finding.message.endswith((".", "?"))
        assert finding.help.endswith((".", "?")) or name == "unreadable-file"


@each_rule
def test_the_good_example_is_clean(name):
    rule = load_rule(name)
    assert findings_on(rule, rule.good) == []


@each_rule
def test_the_rule_describes_itself(name):
    rule = load_rule(name)
    assert rule.name == name
    assert rule.summary.endswith(".") and "\n" not in rule.summary
    assert rule.explanation.strip()
