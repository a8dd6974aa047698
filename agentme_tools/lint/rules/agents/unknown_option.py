from collections.abc import Iterator

from agentme_tools.errors import typo_of
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Severity
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, dotted, keyword_place, releases, replacing
from agentme_tools.lint.rules.wiring._shared import plain_kind
from agentme_tools.lint.subjects import ALL_SETUPS
from agentme_tools.workflow.model.setups import Setup

_PROMPTS = ("prompt", "system_prompt")


@subject_rule(
    ALL_SETUPS,
    severity="error",
    summary="A graph's builder, an agent, a middleware or a tool is given an argument that it doesn't take.",
    explanation="""
        `create_agent`, `create_react_agent` and `create_deep_agent` name their options differently, and releases
        rename them. The call raises TypeError, often only when a request first builds the agent. `StateGraph`,
        `add_node` and a few classes ignore the argument instead.

        Where releases differ, the project's lock file or requirements decide, and the rule is silent if they don't.
        So it is where the code catches TypeError, or inspects a signature.
    """,
    bad="""
        agent = create_agent(model, prompt="You track orders.")
    """,
    good="""
        agent = create_agent(model, system_prompt="You track orders.")
    """,
    preamble=PREAMBLE,
    fix="Renames the keyword, where it has another name here. For a prompt that may not be text, that is unsafe.",
)
def check(setup: Setup, context: Context) -> Iterator[Finding]:
    api = setup.api
    for name, option in () if setup.adapts else setup.options.items():
        if name in api.keywords and name not in api.added:
            continue
        if verdict := _refusal(name, setup, context):
            when, severity = verdict
            effect = "ignores it silently" if api.takes_any_keyword and name not in api.removed else "raises TypeError"
            place = keyword_place(name, option.place)
            right = api.renamed.get(name) or typo_of(name, api.keywords)
            is_free = right is not None and right not in setup.options and setup.complete
            is_safe = not api.takes_any_keyword and (right not in _PROMPTS or plain_kind(option.shape) == "text")
            yield Finding(
                place or option.place,
                f"`{api.name}` has no option `{name}`{when}, and {effect}.",
                f"Write `{right}`." if right else api.instead.get(name, "Leave it out."),
                severity=severity,
                fix=replacing(place, right, safe=is_safe) if place and right and is_free else None,
            )
    yield from _positions(setup, context)


def _refusal(name: str, setup: Setup, context: Context) -> tuple[str, Severity] | None:
    """In which releases a keyword is refused, and how sure it is that the project uses one of them."""
    api = setup.api
    allowed = releases(context, api.distribution, setup.place)
    if since := api.added.get(name):
        return (f" before {api.distribution} {dotted(since)}", "error") if allowed.all_before(since) else None
    if since := api.removed.get(name):
        when = f" since {api.distribution} {dotted(since)}"
        return (when, "error" if allowed.is_declared else "warning") if allowed.all_from(since) else None
    if name in api.renamed or name in api.instead or typo_of(name, api.keywords):
        return "", "error"
    if not allowed.is_described:
        return None
    return "", "error" if allowed.limit and not api.takes_any_keyword else "warning"


def _positions(setup: Setup, context: Context) -> Iterator[Finding]:
    api = setup.api
    missing = [name for name in api.positional[: api.required] if name not in setup.options and setup.complete]
    missing = [name for name in missing if name not in map(api.renamed.get, setup.options)]
    if not (setup.surplus or missing) or not (allowed := releases(context, api.distribution, setup.place)).is_described:
        return
    if missing:
        yield Finding(setup.place, f"`{api.name}` needs `{missing[0]}`, and raises TypeError.", "Pass it.")
    for extra in setup.surplus[:1]:
        taken = f"only {' and '.join(f'`{name}`' for name in api.positional)}" if api.positional else "nothing"
        yield Finding(
            extra.place,
            f"`{api.name}` takes {taken} by position, and raises TypeError.",
            "Pass it by keyword." if api.keywords else "Leave it out.",
            severity=None if allowed.is_declared or not api.removed else "warning",
        )
