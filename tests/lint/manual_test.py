import pytest

from agentme_tools.lint.catalogue import rule_groups
from agentme_tools.lint.manual import rules_page
from agentme_tools.lint.settings import KEYS
from tests.support.commands import agentme
from tests.support.files import CHECKOUT


def test_the_rules_page_is_current():
    is_current = (CHECKOUT / "docs/rules.md").read_text(encoding="utf-8") == rules_page()
    assert is_current, "docs/rules.md is stale: run `python scripts/generate_docs.py`"


def test_every_setting_is_documented():
    page = (CHECKOUT / "docs/linting.md").read_text(encoding="utf-8")
    assert [key for key in KEYS if f"| `{key}` |" not in page] == []


@pytest.mark.parametrize("group", [None, "meta"])
def test_rule_lists_the_rules(group):
    lines = agentme("rule", *filter(None, [group])).stdout.splitlines()
    listed = [line.split()[0] for line in lines if line.startswith(" ")]
    assert listed == [name for name, own in rule_groups().items() if group in (None, own)]


def test_rule_explains_one_with_both_examples():
    text = agentme("rule", "workflow-diagram").stdout
    assert text.startswith("# workflow-diagram\n")
    assert text.index("Bad:") < text.index("draft_reply_llm --> END") < text.index("Good:")
    assert "import operator" not in text


def test_rule_suggests_a_name():
    result = agentme("rule", "workflow-diagrams")
    assert (result.exit_code, "Did you mean `workflow-diagram`?" in result.stderr) == (2, True)
