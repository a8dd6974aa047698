import re
from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.subjects import HOSTS
from agentme_tools.workflow.model.agents import Host

_ACCEPTED = re.compile(r"[A-Za-z0-9_.:-]+")


@subject_rule(
    HOSTS,
    severity="warning",
    summary="A tool's name has a blank or another character that providers refuse.",
    explanation="""
        LangChain sends the name as it is. OpenAI and Anthropic take only letters, digits, `_` and `-`, and refuse the
        whole request otherwise, which no test with a scripted model shows. The rule looks only at the tools of an
        agent, a middleware or a `ToolNode`.
    """,
    bad='''
        @tool("Track order")
        def track_order(number: int) -> str:
            """Tell where an order is."""
            return "in transit"

        create_agent(model, [track_order])
        assert convert_to_openai_tool(track_order)["function"]["name"].isidentifier()
    ''',
    good='''
        @tool("track_order")
        def track_order(number: int) -> str:
            """Tell where an order is."""
            return "in transit"

        create_agent(model, [track_order])
        assert convert_to_openai_tool(track_order)["function"]["name"].isidentifier()
    ''',
    preamble=f"from langchain_core.utils.function_calling import convert_to_openai_tool\n{PREAMBLE}",
)
def check(host: Host, context: Context) -> Iterator[Finding]:
    for tool in (entry.part for entry in host.tools if host.runs_tools):
        if tool.name and not _ACCEPTED.fullmatch(tool.name):
            message = f"Providers refuse a request with a tool named `{tool.name}`."
            yield Finding(tool.place, message, "Use only letters, digits, `_` and `-`.")
