"""LangChain's tools, and LangGraph's `ToolNode`, which runs them."""

from agentme_tools.workflow.libraries.api import Api

WITH_ARTIFACT = "content_and_artifact"
_FORMATS = {"response_format": ("content", WITH_ARTIFACT)}
_INFERENCE = "response_format parse_docstring error_on_invalid_docstring"

BASE_FIELDS = (
    "name description args_schema return_direct verbose callbacks tags metadata handle_tool_error "
    "handle_validation_error response_format extras"
)
"""The pydantic fields of `BaseTool`."""
_OTHER_FIELDS = BASE_FIELDS.removeprefix("name description args_schema return_direct ").replace("response_format ", "")

TOOL = Api(
    "langchain_core.tools.tool",
    "langchain-core",
    f"name_or_callable runnable *rest description return_direct args_schema infer_schema {_INFERENCE} extras",
    instead={"name": 'Give the name first, as in `@tool("name")`.'},
    renamed={"schema": "args_schema"},
    choices=_FORMATS,
)
FROM_FUNCTION = Api(
    "langchain_core.tools.StructuredTool.from_function",
    "langchain-core",
    f"func coroutine name description return_direct args_schema infer_schema * {_INFERENCE} {_OTHER_FIELDS} **",
    choices=_FORMATS,
)
STRUCTURED_TOOL = Api(
    "langchain_core.tools.StructuredTool", "langchain-core", f"* {BASE_FIELDS} func coroutine **", choices=_FORMATS
)
SIMPLE_TOOL = Api(
    "langchain_core.tools.Tool",
    "langchain-core",
    f"name func description * coroutine args_schema return_direct response_format {_OTHER_FIELDS} **",
    required=3,
    choices=_FORMATS,
)
SIMPLE_FROM_FUNCTION = SIMPLE_TOOL._replace(
    path=f"{SIMPLE_TOOL.path}.from_function",
    parameters=f"func name description return_direct args_schema coroutine * response_format {_OTHER_FIELDS} **",
)
CONSTRUCTORS = (FROM_FUNCTION, STRUCTURED_TOOL, SIMPLE_TOOL, SIMPLE_FROM_FUNCTION)

TOOL_NODE = Api(
    "langgraph.prebuilt.ToolNode",
    "langgraph",
    "tools * name tags handle_tool_errors messages_key wrap_tool_call awrap_tool_call",
    required=1,
)

MCP_LOADERS = ("load_mcp_tools()", "MultiServerMCPClient().get_tools()", "MCPAdapter().list_tools()")
"""Each gives a coroutine for a list of tools, all of which are async."""

MARKERS = {
    "InjectedState": "state",
    "InjectedStore": "store",
    "InjectedToolCallId": "call id",
    "InjectedToolArg": "hidden",
}
"""What each asks for as an item of `Annotated`."""
