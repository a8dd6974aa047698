"""Workflow commands, which GitHub Actions shows as annotations on the changed lines."""

import os
from pathlib import Path

from agentme_tools.files.plain_text import printable, shown_path
from agentme_tools.lint.engine import LintResult
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.reporters.style import end_of, location


def report(result: LintResult, colour: bool) -> str:
    return "".join(_command(finding) for finding in result.findings)


def _command(finding: Finding) -> str:
    place, end = finding.place, end_of(finding.place)
    properties = {
        "title": f"agentme ({finding.rule})",
        "file": _file(place.path),
        "line": place.line,
        "endLine": end.line,
    }
    if end.line == place.line and not place.file.is_notebook:  # GitHub refuses columns on a span of several lines
        properties |= {"col": place.column, "endColumn": end.column}
    # The log shows only the message, so that names the place again.
    lines = [f"{location(place)}: {finding.rule} {finding.full_message}"]
    lines += [f"{location(related.place)}: {related.message}" for related in finding.related]
    fields = ",".join(
        f"{key}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    return f"::{finding.severity} {fields}::{'%0A'.join(map(_escape, lines))}\n"


def _file(path: Path) -> str:
    """GitHub looks a file up from the top of the checkout, whichever folder the step runs in."""
    checkout = os.environ.get("GITHUB_WORKSPACE")
    return path.relative_to(checkout).as_posix() if checkout and path.is_relative_to(checkout) else shown_path(path)


def _escape(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
