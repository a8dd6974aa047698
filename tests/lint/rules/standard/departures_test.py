"""A project that follows agentme 0.33 is clean, and each departure from it gets its own finding and no other."""

import json
from pathlib import Path

import pytest

from agentme_tools.lint.rule import all_rules
from tests.support.commands import agentme
from tests.support.lint import lint_files, write_project
from tests.support.newest_project import EVAL, FILES, PACKAGE, PROMPT, WORKFLOW, edited

MAKE, DATA = f"{EVAL}/Makefile", f"{EVAL}/golden_dataset/data"
GRAPH, STATES, AGENTS = (f"{WORKFLOW}/{name}.py" for name in ("graph", "states", "agents"))
MAIN = f"{PACKAGE}/adapters/cli/main.py"
HELPER = '{"name": "helper", "description": "Helps.", "system_prompt": load("other")}'
NESTED = 'return create_deep_agent(query).invoke({"messages": []})'
GUARDRAILS = "<GUARDRAILS>\nNEVER invent a clause.\n</GUARDRAILS>\n\n"
LONE_AGENT = f"""from deepagents import create_deep_agent
def build(model):
    return create_deep_agent(model, system_prompt=open("{PROMPT}").read())
"""
DEPARTURES = [
    ("eval-layout", "has no `eval.py`", (f"{EVAL}/eval.py", "", None)),
    ("eval-layout", "has no `golden_dataset/`", ("", "golden_dataset", "dataset")),
    ("eval-layout", "no component's folder", ("", "workflow-claim-review/", "")),
    ("eval-layout", "The component `Claim_Review`", ("", "workflow-claim-review", "Claim_Review")),
    ("eval-layout", "isn't named `eval-<name>`", ("", "eval-basic", "basic")),
    ("eval-layout", "holds no `eval-<name>`", ("evals/common/helpers.py", "", "")),
    ("eval-missing", "has no eval", ("evals", "", None)),
    ("eval-makefile", "doesn't declare `TEST_TYPES`", (MAKE, "TEST_TYPES", "TYPES")),
    ("eval-makefile", "disagree about `bias`", (MAKE, "functional bias", "functional")),
    ("eval-makefile", "no target `lint`", (MAKE, "lint:", "check:")),
    ("eval-makefile", "no target `eval-bias`", (MAKE, "eval-%: lint\n\tpython eval.py --type=$*", "")),
    ("eval-makefile", "`eval-%` doesn't depend on `lint`", (MAKE, "eval-%: lint", "eval-%:")),
    ("eval-makefile", "`eval` doesn't pass `--type=all`", (MAKE, "--type=all", "--type=bias")),
    ("eval-makefile", "`run` succeeds", (MAKE, "--type=all\neval-", "--type=all || true\neval-")),
    ("eval-makefile", "sets `EVAL_MIN_ACCURACY`", (MAKE, "", "EVAL_MIN_ACCURACY = 0.9\n")),
    ("eval-makefile", "sets `REPEAT_COUNT`", (MAKE, "", "REPEAT_COUNT ?= 5\n")),
    ("eval-makefile", "passes `--min-accuracy`", (MAKE, "--type=all", "--type=all --min-accuracy=$(LEAST)")),
    ("eval-makefile", "`lint` checks nothing", (MAKE, "\nlint:", "\nlint:\n\t@echo linting\ncheck:")),
    *(
        ("eval-makefile", "no target `lint`", (MAKE, "", include), (MAKE, "lint:", "check:"))
        for include in ("include $(ROOT)/.env\n", "ifneq (,$(wildcard local.mk))\n  include local.mk\nendif\n")
    ),
    ("eval-makefile", "`make lint` doesn't check", ("Makefile", "eval-basic lint", "eval-other lint")),
    ("eval-makefile", "`make eval` doesn't run", ("Makefile", "eval-basic eval", "eval-basic lint")),
    ("eval-makefile", "`make all` runs", ("Makefile", "all: lint", "all: eval lint")),
    ("eval-makefile", "`make all` runs", ("Makefile", "all: lint test", f"all:\n\tmake -C {EVAL} eval-bias")),
    ("eval-makefile", "`eval` doesn't run `eval.py`", (MAKE, "python eval.py --type=all", "echo done")),
    ("eval-port", "is below 5100", (MAKE, "5100", "5000")),
    ("eval-dataset", "functionl", (f"{DATA}/late.json", "functional", "functionl")),
    ("eval-dataset", "No other `bias` entry", (f"{DATA}/him.json", "", None)),
    ("eval-fixture", "`model` matches no folder", (f"{DATA}/late.json", "claim-store", "model")),
    (
        "eval-fixture",
        "`chat` stands in for a model",
        (f"{DATA}/late.json", "claim-store", "chat"),
        (f"{PACKAGE}/adapters/connectors/chat/client.py", "", "from langchain_openai import ChatOpenAI\n"),
    ),
    ("router-name", "is named `decide`", ("", "route_after_evaluate_clause", "decide")),
    ("workflow-name-mismatch", "`ClaimWorkflow`", ("", "ClaimReviewWorkflow", "ClaimWorkflow")),
    ("workflow-name-mismatch", "`claim_workflow_state`", ("", "claim_review_workflow_state", "claim_workflow_state")),
    ("workflow-name-mismatch", "`claim_workflow` and", ("", "claim_review_workflow/", "claim_workflow/")),
    ("agent-state", "has no state class", ("", "policy_research_agent_state", "research_agent_state")),
    ("state-field-name", "`result`", ("", "claim_id", "result")),
    ("state-field-group", "`decision` is written by the `claim` nodes", ("", "claim_decision", "decision")),
    ("state-field-group", "`clause` is written by the `policy` nodes", ("", "policy_clause", "clause")),
    ("node-group", "`fetch_claim_tool`", ("", "claim_fetch_tool", "fetch_claim_tool")),
    ("judge-level", "numbers", (STATES, 'Literal["OK", "INFO", "WARNING", "ERROR"]', "int")),
    ("diagram-label", "`claim_close_step`", (f"{WORKFLOW}/README.md", "|otherwise|", "")),
    ("agent-nesting", "has subagents", (AGENTS, "=Clause", f"=Clause, subagents=[{HELPER}]")),
    ("agent-nesting", "runs another agent", (AGENTS, 'return {"clauses": []}', NESTED)),
    ("tool-result", "plain string", (AGENTS, "-> dict", "-> str")),
    ("output-length", "`reason`", (STATES, " [max 30 words]", "")),
    ("agent-output", "doesn't demand JSON", (PROMPT, "ALWAYS return valid JSON.", "")),
    ("agent-output", "plain dict", (STATES, "Clause(BaseModel)", "Clause(TypedDict)"), (STATES, "= Field(", "# (")),
    ("prompt-sections", "lacks `<INPUT>`", ("", "INPUT>", "DATA>")),
    ("prompt-sections", "lacks `<WORKFLOW_CONTEXT>`", ("", "WORKFLOW_CONTEXT>", "AROUND>")),
    ("prompt-sections", "before `<TOOL_G", (PROMPT, GUARDRAILS, ""), (PROMPT, "<TOOL_G", f"{GUARDRAILS}<TOOL_G")),
    ("prompt-sections", "an older version", ("", "AGENT_ROLE", "ROLE")),
    ("prompt-sections", "doesn't name the node", (PROMPT, "the policy_research_agent", "a researcher")),
    ("prompt-sections", "no workflow runs its agent", (f"{PACKAGE}/app/agents/lone.py", "", LONE_AGENT)),
    ("prompt-spacing", "no line break", (PROMPT, "<INPUT>\n", "<INPUT>")),
    ("prompt-spacing", "without a blank line", (PROMPT, "\n\n<INPUT>", "\n<INPUT>")),
    ("prompt-guardrails", "mandatory", (PROMPT, "NEVER invent", "Try not to invent")),
    ("prompt-clock", "time of day", (PROMPT, "2026-12-29", "2026-12-29 10:30")),
    ("prompt-location", "11 lines", (AGENTS, "", 'HINT_PROMPT = """' + "Look.\n" * 11 + '"""\n')),
    ("model-configuration", "no `api_key`", (MAIN, "api_key=", "organization=")),
    ("model-configuration", "no `model`", (MAIN, "model=os", "base_url=os")),
    ("environment-read", "`getenv`", (GRAPH, "", 'from os import getenv\nDEBUG = getenv("DEBUG")\n')),
    ("environment-read", "`shared/`", (f"{PACKAGE}/shared/debug.py", "", 'import os\nos.environ["DEBUG"]')),
    ("dotenv-load", "from code", (MAIN, "", "from dotenv import load_dotenv\n")),
    ("env-secret", "`CLAIMS_API_KEY`", (".env", "", "CLAIMS_API_KEY=abc123\n")),
    ("env-secret", "`DATABASE_URL`", (".env.staging", "", "DATABASE_URL=postgres://me:abc123@db/claims\n")),
    ("env-file", "doesn't ignore", (".gitignore", "\n.env", "")),
    ("env-file", "no `.env.example`", (".env.example", "", None)),
    ("setup-secrets", "needs a secret", ("lib/Makefile", "setup-secrets", "setup")),
    ("file-length", "401 lines", (f"{PACKAGE}/shared/long.py", "", "pass\n" * 401)),
    ("getting-started", "too late", ("README.md", "", "\n.\n" * 10)),
    ("getting-started", "no Getting Started", ("README.md", "Getting Started", "Usage")),
    ("contributing-guide", "CONTRIBUTING.md", ("CONTRIBUTING.md", "", None)),
]
ALLOWED = {
    "as it is": (),
    "the older verdict key": [("", "evaluate_clause_verdict", "evaluate_clause_result")],
    "a wrapped router": [
        (GRAPH, "", "def logged(router):\n    def wrapper(state):\n        return router(state)\n    return wrapper\n"),
        (GRAPH, '", route_after_evaluate_clause)', '", logged(route_after_evaluate_clause))'),
    ],
    "a fallback model": [(MAIN, "model = ", 'given = keyring.model or ChatOpenAI(model="small")\nmodel = ')],
    "settings in .env": [(".env", "", "MODEL=a\nMAX_TOKENS=9\nAPI_KEY=\nTOKEN=<yours>\n# OLD_KEY=abc\nTOKEN_URL=a\n")],
    "a long test": [("lib/tests/long_test.py", "", "pass\n" * 401)],
    "Windows line ends": [("", "\n", "\r\n")],
}


def findings(*edits):
    return lint_files({path: text.encode() for path, text in edited(*edits).items()}, preamble="")


@pytest.mark.parametrize("edits", ALLOWED.values(), ids=ALLOWED)
def test_what_the_standard_allows_has_no_finding(edits):
    assert [(finding.rule, finding.message) for finding in findings(*edits)] == []


@pytest.mark.parametrize("departure", DEPARTURES, ids=lambda departure: " ".join(departure[:2]))
def test_a_departure_is_reported_by_its_rule_alone(departure):
    rule, words, *edits = departure
    found = findings(*edits)
    assert {finding.rule for finding in found} == {rule}
    assert any(words in finding.message for finding in found), [finding.message for finding in found]


def test_each_rule_that_needs_a_version_has_a_departure():
    assert {rule.name for rule in all_rules() if rule.needs} <= {departure[0] for departure in DEPARTURES}


def test_a_project_that_names_no_version_is_told_how_to():
    departures = [edit for rule, _, edit, *_ in DEPARTURES if rule in ("router-name", "env-secret", "file-length")]
    [finding] = findings((".xdrs", "", None), *departures)
    assert finding.rule == "eval-layout" and 'standard = "0.33"' in finding.help


def test_each_version_asks_what_it_did_in_its_day():
    older = [("", "AGENT_ROLE", "ROLE"), (MAKE, "--type=all\neval-", "--type=all || true\neval-")]
    without_bias = [(f"{DATA}/h", "", None), (MAKE, " bias", "")]
    assert findings(("pyproject.toml", "", '[tool.agentme]\nstandard = "0.25"'), *older, *without_bias) == []


def test_an_evals_folder_of_another_kind_is_left_alone():
    assert lint_files({"evals/harbor/run.py": "", "evals/results/scores.json": "{}"}, "evals") == []


@pytest.fixture
def in_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda files: write_project(tmp_path, {path: text.encode() for path, text in files.items()})


@pytest.mark.parametrize("option", ["--format=text", "--format=json", "--format=sarif", "--write-baseline=known.json"])
def test_no_output_or_stored_file_shows_a_secret(option, in_project):
    secrets = "API_KEY=hunter2 # was hunter2\nTOKEN=hunter2 # agentme: ignore[node-role]\n"
    root = in_project({".env": secrets, "pyproject.toml": '[tool.agentme]\nstandard = "0.33"'})
    printed = "".join(agentme("lint", option).output for _ in ("fresh", "cached"))
    stored = b"".join(path.read_bytes() for path in root.rglob("*") if path.is_file() and path.name != ".env")
    assert "API_KEY" in printed + stored.decode("latin-1")
    assert "hunter2" not in printed and b"hunter2" not in stored


def test_fix_names_a_router_and_rename_keeps_it_and_the_verdict_s_key_in_step(in_project):
    in_project(edited(("", "route_after_evaluate_clause", "decide")))
    assert "decide" in Path(GRAPH).read_text()
    assert agentme("lint", "--fix").exit_code == 0
    assert Path(GRAPH).read_text() == FILES[GRAPH]
    assert agentme("rename", "evaluate_clause", "evaluate_cover").exit_code == 0
    assert Path(f"{WORKFLOW}/routes.py").read_text() == FILES[f"{WORKFLOW}/routes.py"].replace("_clause", "_cover")
    assert json.loads(agentme("lint", "--format", "json").stdout)["findings"] == []
