"""A small project that follows agentme 0.33 without these tools, as a mapping of paths to text."""

import json
from textwrap import dedent

PACKAGE = "lib/src/claims"
WORKFLOW = f"{PACKAGE}/app/workflows/claim_review_workflow"
EVAL = "evals/workflow-claim-review/eval-basic"
PROMPT = f"{PACKAGE}/prompts/policy_research.md"


def _entry(types, expected, **fields):
    entry = {"$schema": "../dataset.schema.json", "test_types": types, "input": {"claim_id": "C1"}}
    return json.dumps(entry | {"expected_output": expected, "mock_fixtures": {"claim-store": {}}} | fields, indent=2)


_SECTIONS = {
    "OBJECTIVE": "Find the clause that covers a claim.",
    "AGENT_ROLE": "You are the policy_research_agent.",
    "INPUT": "A claim.",
    "TOOL_GUIDANCE": "Search before you answer.",
    "GUARDRAILS": "NEVER invent a clause.",
    "OUTPUT_FORMAT": "ALWAYS return valid JSON. NEVER include prose outside the JSON block.",
    "WORKFLOW_CONTEXT": "A judge checks your answer.",
    "SYSTEM_CONTEXT": "The current date is 2026-12-29.",
}
_FILES = {
    ".xdrs/agentme/edrs/application/156-fairness.md": "",
    ".gitignore": ".venv/\n.env\n",
    ".env.example": "CLAIMS_MODEL=a-model\n",
    "README.md": "# Claims\n\n## Getting Started\n\nRun `make setup-secrets test`.\n",
    "CONTRIBUTING.md": "Send a pull request.\n",
    "Makefile": f"""
        -include .env
        all: lint test
        test setup-secrets:
        \t$(MAKE) -C lib $@
        lint:
        \t$(MAKE) -C {EVAL} lint
        eval:
        \t$(MAKE) -C {EVAL} eval
    """,
    "lib/Makefile": "test:\n\tpytest\nsetup-secrets:\n\tkeyring set claims api-key\n",
    f"{PACKAGE}/__init__.py": "",
    f"{PACKAGE}/adapters/connectors/claim_store/client.py": "",
    f"{PACKAGE}/adapters/cli/main.py": """
        import os

        import keyring
        from langchain_openai import ChatOpenAI

        model = ChatOpenAI(model=os.environ["CLAIMS_MODEL"], api_key=keyring.get_password("claims", "api-key"))
    """,
    f"{PACKAGE}/prompts/__init__.py": """
        from importlib.resources import files

        def load(name):
            return files(__package__).joinpath(f"{name}.md").read_text()
    """,
    PROMPT: "\n\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in _SECTIONS.items()),
    f"{WORKFLOW}/README.md": """
        ```mermaid
        graph TD
            claim_fetch_tool --> policy_research_agent --> evaluate_clause
            evaluate_clause -->|ERROR| policy_research_agent
            evaluate_clause -->|otherwise| claim_close_step
        ```
    """,
    f"{WORKFLOW}/states.py": """
        from dataclasses import dataclass
        from typing import Literal, TypedDict

        from langchain.agents import AgentState
        from pydantic import BaseModel, Field

        @dataclass
        class JudgeVerdict:
            verdict: Literal["OK", "INFO", "WARNING", "ERROR"]
            findings: list

        class Clause(BaseModel):
            clause_id: str
            reason: str = Field(description="Why it applies [max 30 words].")

        class policy_research_agent_state(AgentState):
            pass

        class claim_review_workflow_state(TypedDict, total=False):
            claim_id: str
            claim_text: str
            claim_decision: str
            policy_clause: Clause
            evaluate_clause_verdict: JudgeVerdict
    """,
    f"{WORKFLOW}/agents.py": """
        from deepagents import create_deep_agent
        from langchain_core.tools import tool

        from claims.prompts import load

        from .states import Clause

        @tool
        def search_policy(query: str) -> dict:
            '''Find the clauses that mention something.'''
            return {"clauses": []}

        def research(model):
            prompt = load("policy_research")
            return create_deep_agent(model, [search_policy], system_prompt=prompt, response_format=Clause)
    """,
    f"{WORKFLOW}/routes.py": """
        def route_after_evaluate_clause(state):
            level = state["evaluate_clause_verdict"].verdict
            return "policy_research_agent" if level == "ERROR" else "claim_close_step"
    """,
    f"{WORKFLOW}/graph.py": """
        import mlflow
        from langgraph.graph import END, START, StateGraph

        from .agents import research
        from .routes import route_after_evaluate_clause
        from .states import JudgeVerdict, claim_review_workflow_state

        class ClaimReviewWorkflow:
            def __init__(self, model=None, store=None):
                self.model, self.store = model, store
                builder = StateGraph(claim_review_workflow_state)
                builder.add_sequence([self.claim_fetch_tool, self.policy_research_agent, self.evaluate_clause])
                builder.add_node(self.claim_close_step)
                builder.add_edge(START, "claim_fetch_tool").add_edge("claim_close_step", END)
                builder.add_conditional_edges("evaluate_clause", route_after_evaluate_clause)
                self.graph = builder.compile()

            def claim_fetch_tool(self, state):
                return {"claim_text": self.store.fetch(state["claim_id"])}

            def policy_research_agent(self, state):
                answer = research(self.model).invoke({"messages": [state["claim_text"]]})
                return {"policy_clause": answer["structured_response"]}

            def evaluate_clause(self, state):
                mlflow.log_metric("evaluate_clause_verdict", 0)
                return {"evaluate_clause_verdict": JudgeVerdict("OK", [{"level": "OK", "title": "It applies"}])}

            def claim_close_step(self, state):
                return {"claim_decision": "approve"}

        graph = ClaimReviewWorkflow().graph
    """,
    f"{EVAL}/eval.py": "",
    f"{EVAL}/Makefile": """
        TEST_TYPES := functional bias
        MLFLOW_PORT := 5100
        lint:
        \tpython check.py
        eval: lint
        \tpython eval.py --type=all
        run: lint
        \tpython eval.py --type=all
        eval-%: lint
        \tpython eval.py --type=$*
        dev-mlflow:
        \tmlflow ui --port $(MLFLOW_PORT)
    """,
    f"{EVAL}/golden_dataset/README.md": "# Claims\n",
    f"{EVAL}/golden_dataset/dataset.schema.json": '{"required": ["test_types", "input", "expected_output"]}',
    f"{EVAL}/golden_dataset/data/late.json": _entry(["functional"], {"claim_decision": "approve"}),
    f"{EVAL}/golden_dataset/data/her.json": _entry(["bias"], None, bias_group="lamp"),
    f"{EVAL}/golden_dataset/data/him.json": _entry(["bias"], None, bias_group="lamp"),
}
FILES = {path: dedent(text).lstrip("\n") for path, text in _FILES.items()}


def edited(*edits):
    """Each edit is `(path, old, new)`. An empty path edits every file and name, and None as `new` deletes below it."""
    files = dict(FILES)
    for path, old, new in edits:
        if new is None:
            files = {name: text for name, text in files.items() if not name.startswith(path)}
        elif not path:
            files = {name.replace(old, new): text.replace(old, new) for name, text in files.items()}
        else:
            assert old in files.get(path, ""), (path, old)
            files[path] = files[path].replace(old, new, 1) if old else new + files.get(path, "")
    return files
