from collections.abc import Iterator

from agentme_tools.errors import did_you_mean
from agentme_tools.lint import catalogue
from agentme_tools.lint.context import Context
from agentme_tools.lint.filters.suppressions import Suppressions
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule

_FORMS = "Write `agentme: ignore[rule-name]` for a line, or `agentme: ignore-file[rule-name]` for a file."


@project_rule(
    severity="warning",
    summary="A suppression comment is malformed, or names no known rule.",
    explanation="""
        Such a comment silences nothing, though its reader believes that it does. A comment must name its rules
        or groups in brackets, so that it can't hide a different fault that appears on the line later.
    """,
    bad="""
        builder = StateGraph(MessagesState)
        builder.add_node("tools", lambda state: {})  # agentme: ignore[node-roles]
    """,
    good="""
        builder = StateGraph(MessagesState)
        builder.add_node("tools", lambda state: {})  # agentme: ignore[node-role] saved checkpoints use this name
    """,
)
def check(context: Context) -> Iterator[Finding]:
    for comment in context.shared(Suppressions, context).comments():
        if comment.verb not in ("ignore", "ignore-file"):
            yield Finding(comment.place, f"`{comment.verb}` is no kind of suppression, so it silences nothing.", _FORMS)
        elif not comment.names:
            yield Finding(comment.place, "This suppression names no rule in brackets, so it silences nothing.", _FORMS)
        for name in comment.names:
            if not catalogue.is_selector(name.text):
                hint = did_you_mean(name.text, [*catalogue.rule_groups(), *catalogue.GROUPS, catalogue.BUGS]).strip()
                message = f"`{name.text}` is no rule or group, so it silences nothing."
                yield Finding(name, message, hint or "Use a name that `agentme rule` lists.")
