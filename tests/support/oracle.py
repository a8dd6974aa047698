"""Running a bug rule's examples with the real libraries."""

import warnings

import pytest

from agentme_tools.lint.catalogue import rule_groups
from agentme_tools.lint.rule import load_rule
from tests.support.recovery import run_project

SILENT = (AssertionError, None)
"""The library raises nothing, so the example's own `assert` shows the fault."""


def each_rule_of(group):
    return pytest.mark.parametrize("name", [name for name, own in rule_groups().items() if own == group])


def run_examples(name, error, text):
    """The bad example raises `error` with a message that matches `text`, and the good one runs."""
    rule = load_rule(name)
    with warnings.catch_warnings(action="ignore"):
        with pytest.raises(error, match=text):
            run_project(rule.files_of(rule.bad), preamble="")
        run_project(rule.files_of(rule.good), preamble="")
