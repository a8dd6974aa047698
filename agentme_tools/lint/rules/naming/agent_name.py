import re
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.conventions import name_words, pascal_case
from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import file_rule
from agentme_tools.workflow.analysis.call_sites import Block, CallSite, find_calls
from agentme_tools.workflow.analysis.chat_models import runnables_in
from agentme_tools.workflow.analysis.names import is_descriptive_agent_name
from agentme_tools.workflow.model.workflow import INVOKING_METHODS

_FACTORIES = ("create_deep_agent", "async_create_deep_agent")
_AGENT_CLASS = re.compile(r"_*[A-Z][A-Za-z0-9]*Agent")
_NO_PURPOSE = frozenset({"agent", "bot", "deep", "factory", "helper", "manager", "runner", "service", "wrapper"})


@file_rule(
    names=_FACTORIES,
    severity="error",
    summary="A class that wraps a deep agent isn't named `<Purpose>Agent`.",
    explanation="""
        A class wraps an agent if it builds one with `create_deep_agent`, itself or through a function, and keeps it,
        invokes it or calls itself an agent. `Agent`, `MainAgent`, `MyAgent` and `Agent1` name no purpose.

        A class that builds a workflow, or holds several of its nodes, is no wrapper. Nor is a tool or a middleware.
    """,
    bad="""
        from deepagents import create_deep_agent

        class MainAgent:
            def __init__(self, model):
                self._agent = create_deep_agent(model=model)
    """,
    good="""
        from deepagents import create_deep_agent

        class PolicyResearchAgent:
            def __init__(self, model):
                self._agent = create_deep_agent(model=model)
    """,
    enforces=naming_clause("07-an-agent-class-must-be-named-for-its-purpose"),
)
def check(path: Path, context: Context) -> Iterator[Finding]:
    for site in _agent_makers(context):
        owner = site.block.owner
        definition = owner.definition if owner else None
        if owner is None or definition is None:
            continue
        name = definition.name
        if (_AGENT_CLASS.fullmatch(name) and is_descriptive_agent_name(name)) or not _wraps(owner, site, context):
            continue
        fault = "names no purpose" if not is_descriptive_agent_name(name) else "isn't named `<Purpose>Agent`"
        message = f"The class `{name}` wraps a deep agent, but {fault}."
        yield Finding(definition.place, message, _advice(name, site), [Related(site.place, "the agent")])


def _agent_makers(context: Context) -> list[CallSite]:
    """The calls of `create_deep_agent`, and of the functions that return what it makes."""
    world = context.unit.world
    direct = [site for site in find_calls(world, [context.path], _FACTORIES) if _makes_agent(site)]
    blocks = (site.block for site in direct if not site.block.owner and "StateGraph" not in site.block.words)
    helpers = {block.definition.name for block in blocks if block.definition}
    users = context.project.importers(context.path, tuple(sorted(helpers))) if helpers else []
    indirect = find_calls(world, [context.path, *users], helpers)
    return [*direct, *(site for site in indirect if site.block.owner and _makes_agent(site))]


def _makes_agent(site: CallSite) -> bool:
    return any(each.kind == "deep agent" for each in runnables_in(site.result))


def _wraps(owner: Block, site: CallSite, context: Context) -> bool:
    called = {name for method in owner.functions for name in method.calls}
    is_kept = site.block is owner or any(method.stores for method in owner.functions)
    is_named_as_one = bool(owner.definition and re.search(r"Agent\d*$", owner.definition.name))
    if not (is_kept or is_named_as_one or called & INVOKING_METHODS) or called & {"StateGraph", "add_node"}:
        return False
    if any(re.search(r"Middleware|Tool", base.name or "") for base in owner.bases):
        return False
    methods = {owner.place(method) for method in owner.functions}
    workflows = context.recovery.workflows_using(site.place.path)
    functions = (node.behaviour.definition for workflow in workflows for node in workflow.nodes)
    return len({each for each in functions if each and each.place in methods}) < 2


def _advice(name: str, site: CallSite) -> str:
    given = site.argument(None, "name")
    for source in (name, (given and given[0].text) or ""):
        purpose = "_".join(word for word in name_words(source) if word not in _NO_PURPOSE)
        if is_descriptive_agent_name(purpose) and _AGENT_CLASS.fullmatch(new := f"{pascal_case(purpose)}Agent"):
            return f"Name it `{new}`."
    return "Name it after its task, as in `PolicyResearchAgent`."
