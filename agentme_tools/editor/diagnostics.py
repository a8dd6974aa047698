"""Findings as diagnostics."""

from lsprotocol import types

from agentme_tools.editor.positions import Positions
from agentme_tools.lint.finding import Finding

SOURCE = "agentme"


def diagnostic_of(finding: Finding, positions: Positions) -> types.Diagnostic:
    is_error = finding.severity == "error"
    related = [types.DiagnosticRelatedInformation(positions.location(place), label) for place, label in finding.related]
    return types.Diagnostic(
        positions.range(finding.place),
        finding.full_message,
        severity=types.DiagnosticSeverity.Error if is_error else types.DiagnosticSeverity.Warning,
        code=finding.rule,
        source=SOURCE,
        related_information=related or None,
    )
