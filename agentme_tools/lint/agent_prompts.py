"""What the rules about agents' system prompts are called for, and what their examples share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agentme_tools.lint.rule import WORKFLOWS, Subjects
from agentme_tools.lint.subjects import AGENTS

if TYPE_CHECKING:
    from agentme_tools.lint.context import Context
    from agentme_tools.workflow.analysis.agent_prompts import AgentPrompt

EXAMPLE_AGENT = {
    "agent.py": """
        from pathlib import Path

        from langchain.agents import create_agent

        agent = create_agent(model, system_prompt=(Path(__file__).parent / "prompts/refunds.md").read_text())
    """
}


def example_prompt(**sections: str) -> dict[str, str]:
    return {"prompts/refunds.md": "\n\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in sections.items())}


def _prompts(context: Context) -> list[AgentPrompt]:
    from agentme_tools.workflow.analysis.activity import Activity
    from agentme_tools.workflow.analysis.agent_prompts import AgentPrompt, prompt_options, prompts_of_node

    found = [
        prompt
        for workflow in context.workflows
        for node in workflow.nodes
        for prompt in prompts_of_node(node, context.shared(Activity, node.behaviour), context.project)
    ]
    in_nodes = {prompt.place for prompt in found}
    for agent in context.unit.inventory.agents:
        given = agent.setup.options.get("system_prompt") or agent.setup.options.get("prompt")
        answer = agent.setup.options.get("response_format")
        for option in prompt_options(given and given.shape):
            prompt = AgentPrompt(option, answer and answer.shape, context.project)
            found += [] if prompt.place in in_nodes else [prompt]
    return found


AGENT_PROMPTS: Subjects[AgentPrompt] = Subjects((*AGENTS.names, *WORKFLOWS.names), _prompts)
