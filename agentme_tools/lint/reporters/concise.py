"""One line for each finding, as editors and `grep` like it."""

from agentme_tools.files.plain_text import printable
from agentme_tools.lint.engine import LintResult
from agentme_tools.lint.reporters.style import location, paint


def report(result: LintResult, colour: bool) -> str:
    return "".join(
        f"{paint(location(finding.place), 'strong', colour)}: "
        f"{paint(f'{finding.severity}[{finding.rule}]', finding.severity, colour)} {printable(finding.full_message)}\n"
        for finding in result.findings
    )
