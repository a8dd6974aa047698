"""The lines that end a run: what was found, what was looked at, and what to do next."""

from collections import Counter

from agentme_tools.files.plain_text import counted, shown_path
from agentme_tools.lint.catalogue import BUGS, expand, is_bug, is_convention
from agentme_tools.lint.engine import LintResult
from agentme_tools.lint.reporters.style import paint


def summary(result: LintResult, colour: bool, *, offer_fixes: bool = True) -> str:
    checked = sum((project.checked for project in result.projects), Counter[str]())
    nouns = ["workflow", *sorted(checked.keys() - {"workflow"})]
    files = sum(len(project.context.project.checked_files) for project in result.projects)
    severities = Counter(finding.severity for finding in result.findings)
    accepted = sum(project.accepted for project in result.projects)
    counts = [paint(counted(severities[each], each), each, colour) for each in ("error", "warning") if severities[each]]
    clean = paint("No new findings" if accepted else "No findings", None if result.crashes else "good", colour)
    outcome = f"Found {' and '.join(counts)}" if counts else clean
    lines = [f"{outcome} ({', '.join(counted(checked[noun], noun) for noun in nouns)}, {counted(files, 'file')})."]
    bugs = [finding for finding in result.findings if is_bug(finding.rule)]
    if any(is_convention(finding.rule) for finding in result.findings):
        if bugs:
            verb = "is a bug" if len(bugs) == 1 else "are bugs"
            lines.append(paint(f"{len(bugs):,} of them {verb}: `--select bugs` leaves out the rest.", "error", colour))
        elif all(expand([BUGS]) <= set(project.rules) for project in result.projects) and not result.crashes:
            lines.append("The rules for bugs found nothing.")
    if partial := sum(project.partial["workflow"] for project in result.projects):
        lines.append(f"{counted(partial, 'workflow')} could be read only in part: `agentme graph` says where.")
    if result.cut_offs:
        first = result.cut_offs[0].place
        where = f"{counted(len(result.cut_offs), 'place')}, first at {shown_path(first.path)}:{first.line}"
        lines.append(f"Code was too long or too deep to follow in {where}. `--format json` lists each.")
    if accepted:
        lines.append(f"The baseline hides {counted(accepted, 'finding')}.")
    if outdated := sum(project.outdated for project in result.projects):
        lines.append(f"The baseline lists {counted(outdated, 'finding')} now gone: `--write-baseline` tightens it.")
    fixes = Counter(finding.fix.safe for finding in result.findings if finding.fix and offer_fixes)
    if fixes[True]:
        lines.append(f"`--fix` mends {counted(fixes[True], 'finding')}.")
    if fixes[False]:
        lines.append(f"`--fix --unsafe-fixes` may mend {counted(fixes[False], 'finding')}; add `--diff` to preview.")
    if result.findings:
        lines.append(f"To learn about a rule: `agentme rule {(bugs or result.findings)[0].rule}`.")
    return "".join(f"{line}\n" for line in lines)
