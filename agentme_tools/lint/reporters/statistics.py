"""How many findings each rule has."""

import json
from collections import Counter
from collections.abc import Sequence

from agentme_tools.lint.catalogue import is_bug
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.reporters.style import paint
from agentme_tools.lint.rule import load_rule


def statistics_table(findings: Sequence[Finding], colour: bool) -> str:
    """A line for each rule and severity: the bugs first, then the most frequent."""
    rows = _counts(findings)
    count_width = max((len(str(count)) for _, _, count in rows), default=0)
    name_width = max((len(rule) for rule, _, _ in rows), default=0)
    return "".join(
        f"{count:>{count_width}}  {paint(f'{severity:<7}', severity, colour)}  {rule:<{name_width}}  "
        f"{load_rule(rule).group:<9}  {load_rule(rule).summary}\n"
        for rule, severity, count in rows
    )


def statistics_json(findings: Sequence[Finding]) -> str:
    rows = [
        {"rule": rule, "group": load_rule(rule).group, "severity": severity, "count": count}
        for rule, severity, count in _counts(findings)
    ]
    return json.dumps({"version": 1, "statistics": rows}, indent=2) + "\n"


def _counts(findings: Sequence[Finding]) -> list[tuple[str, str, int]]:
    counts = Counter((finding.rule, str(finding.severity)) for finding in findings)
    rows = ((rule, severity, count) for (rule, severity), count in counts.items())
    return sorted(rows, key=lambda row: (not is_bug(row[0]), -row[2], row))
