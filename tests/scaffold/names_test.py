import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentme_tools.scaffold.names import eval_folder_name, package_for, package_name, workflow_name
from agentme_tools.scaffold.plan import ScaffoldError


@pytest.mark.parametrize(
    ("folder", "package"),
    [
        ("My Help-Desk", "my_help_desk"),
        ("café.bot", "cafe_bot"),
        ("2026 plans", "app_2026_plans"),
        ("json", "json_app"),
        ("class", "class_app"),
        ("LangChain_", "lang_chain"),
        ("evals", "evals_app"),
        ("examples", "examples_app"),
        ("mlflow", "mlflow_app"),
        ("日本語", "workflows"),
    ],
)
def test_a_folder_gives_its_package_a_name(folder, package):
    assert package_for(folder) == package


@pytest.mark.parametrize("spelling", ["order_triage", "order-triage", "OrderTriageWorkflow", "order_triage_workflow"])
def test_a_workflow_may_be_spelled_in_any_way(spelling):
    assert workflow_name(spelling) == "order_triage_workflow"


@pytest.mark.parametrize("name", ["main", "workflow", "run", "workflow1", "", "../up", "2fa", "x" * 36])
def test_a_workflow_name_that_would_not_lint_or_import_is_refused(name):
    with pytest.raises(ScaffoldError, match=r"Try `|Name its purpose"):
        workflow_name(name)


def test_the_eval_prefix_is_not_doubled():
    assert eval_folder_name("eval-tone") == eval_folder_name("tone") == "eval-tone"


@pytest.mark.parametrize("check", [package_name, workflow_name, eval_folder_name])
@given(name=st.text(max_size=80) | st.text("aB1_- é/", max_size=80))
def test_every_suggestion_is_accepted(check, name):
    try:
        accepted = check(name)
    except ScaffoldError as error:
        accepted = check(re.search(r"`([^`]+)`\.$", str(error))[1])
    assert re.fullmatch(r"[a-z][a-z0-9_-]*", accepted)
