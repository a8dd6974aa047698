from collections.abc import Iterator

from agentme_tools.lint.clauses import prompt_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.subjects import AGENTS
from agentme_tools.workflow.analysis.activity import Activity
from agentme_tools.workflow.model.agents import Agent


@subject_rule(
    AGENTS,
    severity="error",
    summary="An agent has subagents, or a tool that runs another agent.",
    explanation="""
        When one model decides whether another runs, neither the order of the work nor its cost can be known, and no
        judge stands between them. Agents with different tasks are nodes of a workflow.
    """,
    bad="""
        from deepagents import create_deep_agent

        researcher = {"name": "researcher", "description": "Finds sources.", "system_prompt": "Find sources."}
        writer = create_deep_agent(model, subagents=[researcher])
    """,
    good="""
        from deepagents import create_deep_agent

        builder = StateGraph(MessagesState)
        builder.add_node("source_research_agent", create_deep_agent(model))
        builder.add_node("report_write_agent", create_deep_agent(model))
    """,
    enforces=prompt_clause("01-an-agent-must-not-call-an-agent"),
    needs="declared",
)
def check(agent: Agent, context: Context) -> Iterator[Finding]:
    advice = "Make each agent a node of a workflow, and let its edges decide which runs."
    if agent.subagents:
        yield Finding(agent.setup.options["subagents"].place, "This agent has subagents.", advice)
    for entry in agent.tools:
        uses = (context.shared(Activity, body).first("deep agent", "other agent") for body in entry.part.bodies)
        if use := next(filter(None, uses), None):
            message = f"The tool `{entry.part.label}` runs another agent."
            yield Finding(use.place, message, advice, [Related(entry.given.place, "given to an agent here")])
