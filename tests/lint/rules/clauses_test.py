import re
from pathlib import Path

import pytest

from agentme_tools.lint.catalogue import rule_groups
from agentme_tools.lint.rule import load_rule

RECORDS = Path(__file__).parents[3] / ".xdrs"
CONVENTIONS = [name for name in rule_groups() if load_rule(name).group in ("naming", "judge", "structure", "evals")]


def clauses_by_rule():
    found = {}
    for record in RECORDS.rglob("*.md"):
        for heading, text in re.findall(r"^#### (\S+)\n(.*?)(?=^#|\Z)", record.read_text(), re.M | re.S):
            for rule in re.findall(r"Lint rule: `([\w-]+)`", text):
                found.setdefault(rule, []).append((record.relative_to(RECORDS).as_posix(), heading))
    return found


@pytest.mark.parametrize("name", CONVENTIONS)
def test_a_rule_and_its_clause_name_each_other(name):
    assert clauses_by_rule()[name] == [load_rule(name).enforces]


def test_the_records_name_no_other_rule():
    assert set(clauses_by_rule()) == set(CONVENTIONS)
