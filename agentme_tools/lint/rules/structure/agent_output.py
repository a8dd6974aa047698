import re
from collections.abc import Iterator

from agentme_tools.lint.agent_prompts import AGENT_PROMPTS, EXAMPLE_AGENT, example_prompt
from agentme_tools.lint.clauses import prompt_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.workflow.analysis.agent_prompts import AgentPrompt
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.texts import HOLE

_DEMAND = "ALWAYS return valid JSON. NEVER include prose outside the JSON block."
_ASKS_FOR_JSON = re.compile(r"""(?<!not )(?<!NOT )(?<!no )\bJSON\b|\{\s*["']\w+["']\s*:""")


@subject_rule(
    AGENT_PROMPTS,
    severity="warning",
    summary="An agent whose answer is read by code isn't held to JSON of a declared type.",
    explanation="""
        Code is taken to read the answer if the agent has a `response_format`, or its `OUTPUT_FORMAT` describes JSON.
        That section must then say "ALWAYS return valid JSON", and a `response_format` must be a dataclass or a pydantic
        model, which are checked when they are made, and not a dict or a `TypedDict`.
    """,
    bad=example_prompt(OUTPUT_FORMAT='{"decision": "approve"}'),
    good=example_prompt(OUTPUT_FORMAT=f'{{"decision": "approve"}}\n{_DEMAND}'),
    given=EXAMPLE_AGENT,
    enforces=prompt_clause("10-output-for-code-must-be-typed-json"),
    needs="bounded_output",
)
def check(prompt: AgentPrompt, context: Context) -> Iterator[Finding]:
    section, answer = prompt.section("OUTPUT_FORMAT"), prompt.response_format
    is_for_code = section and (answer or _ASKS_FOR_JSON.search(section.body))
    if section and is_for_code and not re.search(rf"ALWAYS\s+return\s+valid\s+JSON|{HOLE}", section.body):
        message = "Code reads this agent's answer, but `<OUTPUT_FORMAT>` doesn't demand JSON alone."
        yield Finding(prompt.place_of(section), message, f'Add "{_DEMAND}" to it.')
    declared = (answer.argument(0, "schema") if answer.kind == "external" else answer) if answer else None
    schema = schema_of(declared) if declared and declared.kind == "class" else None
    if declared and (declared.kind == "dict" or (schema and schema.kind == "typed dict")):
        yield Finding(
            declared.place, "An agent answers with this plain dict.", "Make it a dataclass or a pydantic model."
        )
