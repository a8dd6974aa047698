"""What the rules about agents, tools and middleware are called for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agentme_tools.lint.rule import WORKFLOWS, Subjects
from agentme_tools.workflow.model.seeds import AGENT_NAMES, NAMES

if TYPE_CHECKING:
    from agentme_tools.workflow.model.agents import Agent, Host
    from agentme_tools.workflow.model.body import Definition
    from agentme_tools.workflow.model.middleware import Middleware
    from agentme_tools.workflow.model.setups import Setup
    from agentme_tools.workflow.model.tools import Tool
    from agentme_tools.workflow.model.workflow import Workflow

_WITH_GRAPHS = (*NAMES, *WORKFLOWS.names)

AGENTS: Subjects[Agent] = Subjects(AGENT_NAMES, lambda context: context.unit.inventory.agents, "agent")
TOOLS: Subjects[Tool] = Subjects(NAMES, lambda context: context.unit.inventory.tools, "tool")
MIDDLEWARE: Subjects[Middleware] = Subjects(NAMES, lambda context: context.unit.inventory.middleware)
SETUPS: Subjects[Setup] = Subjects(NAMES, lambda context: context.unit.inventory.setups)
ALL_SETUPS: Subjects[Setup] = Subjects(
    _WITH_GRAPHS,
    lambda context: [
        *(setup for workflow in context.workflows for setup in workflow.setups),
        *context.unit.inventory.setups,
    ],
)
MIDDLEWARE_VARIABLES: Subjects[Definition] = Subjects(
    NAMES, lambda context: context.unit.inventory.middleware_variables
)
CALLED_TOOLS: Subjects[Tool] = Subjects(NAMES, lambda context: context.unit.inventory.called_tools)
HOSTS: Subjects[Host] = Subjects(_WITH_GRAPHS, lambda context: context.unit.hosts)
WITH_NODES: Subjects[Workflow] = Subjects(
    (*_WITH_GRAPHS, "entrypoint"), lambda context: context.unit.with_nodes, goes_first=True
)
"""For a rule that holds for hooks, tools and entrypoints as it does for a graph's nodes."""
