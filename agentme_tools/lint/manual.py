"""The rules' own descriptions as Markdown, for `agentme rule`, SARIF and `docs/rules.md`."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from agentme_tools.lint import catalogue
from agentme_tools.lint.rule import Example, Rule, all_rules, load_rule, shown_files, tidy
from agentme_tools.standard import first_version_with

_LANGUAGES = {".py": "python fragment", ".md": "markdown", ".yml": "yaml", "": "make"}


def rule_markdown(rule: Rule, *, level: int = 1, in_docs: bool = False) -> str:
    facts = f"Group `{rule.group}`, {rule.severity} by default."
    if rule.needs:
        facts += f" Only where the project names its standard, from {first_version_with(rule.needs)} on."
    if rule.enforces:
        record = f".xdrs/{rule.enforces.record}"
        shown = f"[{PurePosixPath(record).stem}](../{record})" if in_docs else f"`{record}`"
        facts += f" Enforces `{rule.enforces.heading}` of {shown}."
    parts = [f"{'#' * level} {rule.name}", rule.summary, facts, tidy(rule.explanation).rstrip()]
    parts += [f"Fix: {rule.fix}"] if rule.fix else []
    for title, example in (("Bad", rule.bad), ("Good", rule.good)):
        parts += _example(title, example, parses=in_docs and rule.name != "unreadable-file")
    return "\n\n".join(parts) + "\n"


def rule_list(groups: Sequence[str]) -> str:
    """The rules of some groups, as a plain table for a terminal."""
    rules = [load_rule(name) for name, own in catalogue.rule_groups().items() if own in groups]
    width = max((len(rule.name) for rule in rules), default=0)
    sections = []
    for name in groups:
        rows = [f"  {rule.name:<{width}}  {rule.severity:<7}  {rule.summary}\n" for rule in rules if rule.group == name]
        sections.append(f"{name}: {catalogue.GROUPS[name]}\n{''.join(rows)}")
    return "\n".join(sections)


def rules_page() -> str:
    rules = all_rules()
    parts = [
        "<!-- Generated from the rules by scripts/generate_docs.py. -->",
        "# Rules",
        "All rules are on by default, and only errors fail a run unless it is strict. `agentme rule NAME` prints an\n"
        "entry of this page. The examples leave out their imports. [Linting](linting.md) explains how to choose\n"
        "and silence rules. `bugs` selects the groups `wiring`, `agents` and `prompts`.",
    ]
    for group, purpose in catalogue.GROUPS.items():
        rows = [_table_row(rule) for rule in rules if rule.group == group]
        header = ["| Rule | Severity | Fix | Reports |", "| --- | --- | --- | --- |"]
        parts += [f"## Group `{group}`", purpose, "\n".join([*header, *rows])]
    parts += ["## Each rule", *(rule_markdown(rule, level=3, in_docs=True).rstrip() for rule in rules)]
    return "\n\n".join(parts) + "\n"


def _table_row(rule: Rule) -> str:
    summary = rule.summary.replace("|", r"\|")
    return f"| [{rule.name}](#{rule.name}) | {rule.severity} | {'yes' if rule.fix else ''} | {summary} |"


def _example(title: str, example: Example, *, parses: bool) -> list[str]:
    parts = [f"{title}:"]
    for path, text in shown_files(example).items():
        suffix = PurePosixPath(path).suffix
        language = _LANGUAGES.get(suffix, suffix[1:])
        if suffix == ".py" and not parses:
            language = "py"
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
        parts += [] if isinstance(example, str) else [f"`{path}`"]
        parts += [f"{fence}{language}\n{text}{fence}"] if text else []
    return parts
