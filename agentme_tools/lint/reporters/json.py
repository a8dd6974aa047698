"""The findings as one JSON object."""

import json

from agentme_tools.files.plain_text import place_fields
from agentme_tools.lint.engine import LintResult
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.reporters.style import end_of


def report(result: LintResult, colour: bool) -> str:
    report = {"version": 1, "findings": [_fields(finding) for finding in result.findings]}
    if result.cut_offs:
        report["unresolved"] = [{**place_fields(place), "reason": reason} for place, reason in result.cut_offs]
    return json.dumps(report, indent=2) + "\n"


def _fields(finding: Finding) -> dict[str, object]:
    end = end_of(finding.place)
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        **place_fields(finding.place),
        "end_line": end.line,
        "end_column": end.column,
        "message": finding.full_message,
        "related": [{**place_fields(related.place), "message": related.message} for related in finding.related],
        "fix": None if finding.fix is None else "safe" if finding.fix.safe else "unsafe",
    }
