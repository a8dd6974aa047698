"""SARIF 2.1.0, for code scanning services."""

import json
import os
from pathlib import Path
from urllib.parse import quote

from agentme_tools import __version__
from agentme_tools.files.plain_text import shown_path
from agentme_tools.files.text import Place
from agentme_tools.lint.engine import LintResult
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.manual import rule_markdown
from agentme_tools.lint.reporters.style import end_of
from agentme_tools.lint.rule import Rule, load_rule, tidy

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_BASE = "%SRCROOT%"


def report(result: LintResult, colour: bool) -> str:
    names = sorted({finding.rule for finding in result.findings})
    notifications = [
        {"level": "error", "message": _message(f"The rule {crash.rule} crashed: {crash.error!r}")}
        for crash in result.crashes
    ]
    run = {
        "tool": {"driver": {"name": "agentme", "version": __version__, "rules": [_rule(load_rule(n)) for n in names]}},
        "invocations": [{"executionSuccessful": not result.crashes, "toolExecutionNotifications": notifications}],
        "originalUriBaseIds": {_BASE: {"uri": Path.cwd().as_uri().rstrip("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, names.index(finding.rule)) for finding in result.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, object]:
    explanation = tidy(rule.explanation)
    return {
        "id": rule.name,
        "shortDescription": {"text": _without_placeholders(rule.summary)},
        "fullDescription": {"text": _without_placeholders(" ".join(explanation.split("\n\n")[0].split()))},
        "help": {"text": _without_placeholders(explanation), "markdown": _without_placeholders(rule_markdown(rule))},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": [rule.group]},
    }


def _result(finding: Finding, rule_index: int) -> dict[str, object]:
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message(finding.full_message),
        "locations": [_location(finding.place)],
        "relatedLocations": [
            {"id": number, **_location(related.place), "message": _message(related.message)}
            for number, related in enumerate(finding.related, 1)
        ],
    }


def _message(text: str) -> dict[str, str]:
    """`[text](target)` would be read as a link."""
    return {"text": _without_placeholders(text).replace("](", r"\](")}


def _without_placeholders(text: str) -> str:
    """In each of SARIF's message strings, `{0}` is a placeholder and a literal brace is doubled."""
    return text.replace("{", "{{").replace("}", "}}")


def _location(place: Place) -> dict[str, object]:
    end = end_of(place)
    region = {"startLine": place.line, "endLine": end.line}
    if place.end > place.start and not place.file.is_notebook:
        region |= {"startColumn": place.column, "endColumn": end.column}
    artifact = {"uri": quote(os.fsencode(shown_path(place.path))), "uriBaseId": _BASE}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}
