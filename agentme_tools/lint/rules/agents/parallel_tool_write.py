from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.rules.wiring._shared import declaration
from agentme_tools.lint.subjects import HOSTS
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.agents import Host

_ONE_AT_A_TIME = r"parallel_tool_(?:calls|use)"
_EXAMPLE = '''
        class CartState(AgentState):
            cart: TYPE

        @tool
        def add_to_cart(item: str, runtime: ToolRuntime) -> Command:
            """Put an item in the cart."""
            answer = ToolMessage("Added.", tool_call_id=runtime.tool_call_id)
            return Command(update={"cart": VALUE, "messages": [answer]})

        calls = [{"name": "add_to_cart", "args": {"item": item}, "id": item} for item in ("tea", "jam")]
        shopper = ScriptedModel(messages=iter([AIMessage("", tool_calls=calls), "Done."]))
        create_agent(shopper, [add_to_cart], state_schema=CartState).invoke({**QUESTION, "cart": []})
'''


@subject_rule(
    HOSTS,
    severity="warning",
    summary="A tool adds to a key that has no reducer, which fails when the model calls it twice in one turn.",
    explanation="""
        Models ask for several tool calls at once, and these run in one step. A key without a reducer takes one value in
        a step, so two calls that write it raise InvalidUpdateError.

        The rule fires for a list, a dict or a set that the tool both reads and writes, since such a tool is made to be
        called for each item. It is silent where the agent's file turns parallel tool calls off.
    """,
    bad=_EXAMPLE.replace("TYPE", "list").replace("VALUE", '[*runtime.state["cart"], item]'),
    good=_EXAMPLE.replace("TYPE", "Annotated[list, lambda old, new: old + new]").replace("VALUE", "[item]"),
    preamble=PREAMBLE,
)
def check(host: Host, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, host)
    for node in (node for node in host.nodes if node.behaviour.part == "tool"):
        read = {read.path[0] for read in node.behaviour.reads}
        writes = {write.key: write for write in reversed(node.behaviour.writes) if write.key in read}
        for key, write in writes.items():
            field = channels.field(key) if channels.takes_one_value(key) else None
            if not field or field.type_name not in ("list", "dict", "set") or field.lost_reducer:
                continue
            if not context.project.matches(host.place.path, _ONE_AT_A_TIME):
                yield Finding(
                    write.place,
                    f"`{node.name}` adds to `{key}`, which has no reducer, so two calls in one turn raise "
                    f"InvalidUpdateError.",
                    "Give the key a reducer that merges two values, and return only what is new.",
                    declaration(field, "declared without a reducer"),
                )
