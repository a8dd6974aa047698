from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, releases, replacing
from agentme_tools.lint.subjects import TOOLS
from agentme_tools.workflow.model.tools import Tool


@subject_rule(
    TOOLS,
    severity="error",
    summary="A `BaseTool` subclass breaks the rules of a pydantic model.",
    explanation="""
        `BaseTool` is a pydantic model. Setting `name` or another of its fields without a type hint raises an error on
        import, and assigning an attribute that the class doesn't declare raises ValueError.
    """,
    bad="""
        class TrackOrder(BaseTool):
            name = "track_order"
            description: str = "Tell where an order is."

            def _run(self, number: int) -> str:
                return "in transit"
    """,
    good="""
        class TrackOrder(BaseTool):
            name: str = "track_order"
            description: str = "Tell where an order is."

            def _run(self, number: int) -> str:
                return "in transit"
    """,
    preamble=PREAMBLE,
    fix="Adds the hint `str` to `name` and `description`.",
)
def check(tool: Tool, context: Context) -> Iterator[Finding]:
    faults = [*tool.unhinted_fields, *tool.undeclared_attributes]
    if not faults or (allowed := releases(context, "langchain-core", tool.place)).all_before((0, 3)):
        return
    for name, place in tool.unhinted_fields if allowed.oldest >= (0, 3) or not allowed.limit else ():
        is_text = name in ("name", "description")
        yield Finding(
            place,
            f"`{name}` is a field of `BaseTool`, so without a type hint pydantic raises an error on import.",
            f"Write `{name}: {'str' if is_text else '...'} = ...`.",
            fix=replacing(place, f"{name}: str", safe=True) if is_text else None,
        )
    for name, place in tool.undeclared_attributes:
        yield Finding(
            place,
            f"The tool's class doesn't declare `{name}`, so pydantic raises ValueError.",
            f"Declare it as a field, or name it `_{name}`.",
        )
