"""The tables of what the libraries accept and add, against the installed libraries."""

import inspect
from dataclasses import fields
from importlib import import_module
from importlib.metadata import version
from pkgutil import resolve_name
from typing import get_args, get_type_hints

import pytest
from deepagents import create_deep_agent
from langchain.agents.middleware import AgentMiddleware, human_in_the_loop, types
from langchain.tools import BaseTool, ToolRuntime
from langchain_core.language_models import GenericFakeChatModel
from langgraph.runtime import Runtime

from agentme_tools.workflow.libraries import deepagents, langchain_agents, langchain_tools
from agentme_tools.workflow.libraries.agent_objects import DESCRIBED
from agentme_tools.workflow.libraries.api import DESCRIBED_RELEASES

READ_FROM_REST = {"config_schema", "max_tokens_before_summary", "messages_to_keep", *BaseTool.model_fields}


def installed(api):
    module, _, name = api.path.partition(f".{api.name}")
    return resolve_name(f"{import_module(module).__name__}:{api.name}{name}")


@pytest.mark.parametrize("api", DESCRIBED, ids=lambda api: api.path)
def test_the_parameters_are_the_installed_ones(api):
    found = installed(api)
    parameters = inspect.signature(found.__init__ if api is langchain_tools.SIMPLE_TOOL else found).parameters
    named = {name for name, each in parameters.items() if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
    has_rest = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    assert named - {"self"} <= set(api.keywords) <= named | ({"coroutine", *READ_FROM_REST} if has_rest else set())
    positional = [name for name, each in parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD]
    assert api.positional == [name for name in positional if name != "self"]
    assert api.required == sum(parameters[name].default is inspect.Parameter.empty for name in api.positional)
    assert not set(api.keywords) & {*api.removed, *api.renamed, *api.instead}
    assert {*api.renamed.values(), *api.added, *api.choices} <= set(api.keywords)


@pytest.mark.parametrize("api", langchain_agents.MIDDLEWARE + deepagents.MIDDLEWARE, ids=lambda api: api.path)
def test_a_middlewares_state_keys_are_listed(api):
    assert set(installed(api).state_schema.__annotations__) <= {*f"{api.state} {langchain_agents.AGENT_STATE}".split()}


def test_a_deep_agents_keys_and_tools_are_listed():
    agent = create_deep_agent(GenericFakeChatModel(messages=iter([])), skills=["/"], memory=["/a.md"])
    described = deepagents.CREATE_DEEP_AGENT
    assert set(agent.builder.channels) <= set(described.state.split())
    assert set(agent.nodes["tools"].bound.tools_by_name) <= set(described.tools.split())


@pytest.mark.parametrize("name", deepagents.SUBAGENT_KEYS)
def test_a_subagents_keys(name):
    assert set(deepagents.SUBAGENT_KEYS[name].split()) == set(resolve_name(f"deepagents:{name}").__annotations__)


@pytest.mark.parametrize(
    "handed", [Runtime, ToolRuntime, types.ModelRequest, types.ModelResponse, types.ToolCallRequest]
)
def test_the_attributes_of_what_a_hook_is_handed(handed):
    public = {name for name in (*dir(handed), *(field.name for field in fields(handed))) if not name.startswith("_")}
    assert set(langchain_agents.ATTRIBUTES[handed.__name__].split()) == public


def test_the_hooks_jumps_decisions_and_fields():
    hooks = {name for name, member in vars(AgentMiddleware).items() if inspect.isfunction(member)}
    assert hooks == {prefix + hook for hook in langchain_agents.HOOKS for prefix in ("", "a")}
    assert set(langchain_agents.JUMP_TARGETS) == set(get_args(types.JumpTo))
    assert set(langchain_agents.DECISIONS) == set(get_args(human_in_the_loop.DecisionType))
    assert set(langchain_agents.AGENT_STATE.split()) == set(get_type_hints(types.AgentState))
    assert set(langchain_tools.BASE_FIELDS.split()) == set(BaseTool.model_fields)


@pytest.mark.parametrize("distribution", DESCRIBED_RELEASES)
def test_the_tables_claim_no_release_after_the_installed_one(distribution):
    assert DESCRIBED_RELEASES[distribution][1] <= tuple(map(int, version(distribution).split(".")[:3]))
