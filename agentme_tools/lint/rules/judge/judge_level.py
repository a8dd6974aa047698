from collections.abc import Iterator
from pathlib import Path

from agentme_tools.lint.clauses import judge_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import file_rule
from agentme_tools.workflow.model.schema import schema_of

_EXAMPLE = """
    from dataclasses import dataclass
    from enum import {0}

    class FindingLevel({0}):
        OK = {1}
        ERROR = {2}

    @dataclass
    class JudgeVerdict:
        verdict: FindingLevel
        findings: list
"""


@file_rule(
    names=("JudgeVerdict",),
    severity="error",
    summary="A project's own `JudgeVerdict` has numbers for levels.",
    explanation="""
        The levels are the strings `OK`, `INFO`, `WARNING` and `ERROR`, in a verdict's JSON too, and the highest is the
        worst. Numbers serialise as something else, and where `OK` is the greatest, `max` picks the best finding.
    """,
    bad=_EXAMPLE.format("IntEnum", 3, 0),
    good=_EXAMPLE.format("StrEnum", '"OK"', '"ERROR"'),
    enforces=judge_clause("05-a-level-must-be-a-string"),
    needs="declared",
)
def check(path: Path, context: Context) -> Iterator[Finding]:
    is_defined_here = context.project.matches(path, r"\bclass JudgeVerdict\b")
    verdict = context.unit.module_names(path).get("JudgeVerdict") if is_defined_here else None
    schema = schema_of(verdict) if verdict and verdict.kind == "class" else None
    field = schema.fields.get("verdict") if schema else None
    if field and (field.type_name == "int" or any(type(choice) is int for choice in field.choices or ())):
        hint = field.types[0]
        yield Finding(
            hint.place if hint.kind == "class" else field.place,
            "The levels of a verdict are numbers here.",
            'Use the strings `"OK"`, `"INFO"`, `"WARNING"` and `"ERROR"`, of which `"ERROR"` ranks highest.',
        )
