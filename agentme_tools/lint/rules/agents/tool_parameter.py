import re
from collections.abc import Iterator

from agentme_tools.errors import did_you_mean
from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.subjects import TOOLS
from agentme_tools.workflow.model.callbacks import ToolBody
from agentme_tools.workflow.model.injection import ToolParameter
from agentme_tools.workflow.model.tools import Tool

_GIVEN_BY_LANGCHAIN = ("run_manager", "callbacks")


@subject_rule(
    TOOLS,
    severity="error",
    summary="A tool's function can't be called with the arguments that the model is asked for.",
    explanation="""
        LangChain makes the model's schema from the function's parameters, and keeps some names for itself: `config`
        is dropped, `args` and `kwargs` are renamed, `runtime` is replaced, and a name that starts with `_` is left out.
        `@tool` on a method asks the model for `self`. With an `args_schema`, its fields must be the function's
        parameters.

        Each fault shows only when the model calls the tool, as an exception or as an error message to the model.
    """,
    bad='''
        @tool
        def set_printer(config: str) -> str:
            """Choose the label printer's settings."""
            return config

        create_agent(calling("set_printer", config="a6"), [set_printer]).invoke(QUESTION)
    ''',
    good='''
        @tool
        def set_printer(settings: str) -> str:
            """Choose the label printer's settings."""
            return settings

        create_agent(calling("set_printer", settings="a6"), [set_printer]).invoke(QUESTION)
    ''',
    preamble=PREAMBLE,
)
def check(tool: Tool, context: Context) -> Iterator[Finding]:
    for body in tool.bodies if tool.options_known else ():
        if not body.signature:
            continue
        asked = [parameter for parameter in body.parameters if parameter.role == "model"]
        if body.is_unbound_method and tool.form == "decorated":
            yield Finding(
                asked[0].place,
                f"`@tool` doesn't bind the method `{body.name}`, so every call lacks `{asked[0].name}`.",
                f"Leave the decorator out, and pass `tool(instance.{body.name})`.",
                [Related(place, "the decorator") for place in body.signature.decorator_places[:1]],
            )
            continue
        for parameter in asked:
            yield from _reserved(tool, parameter)
        if not body.is_wrapped:
            yield from _against_schema(tool, body, asked)


def _reserved(tool: Tool, parameter: ToolParameter) -> Iterator[Finding]:
    name, hint = parameter.name, parameter.hint_place.text if parameter.hint_place else ""
    cure = "Rename the parameter."
    if name == "config" and tool.form not in ("class", "simple"):
        effect, cure = "keeps the name for itself and never passes it", "Rename it, or hint it as `RunnableConfig`."
    elif name in ("args", "kwargs") and tool.infers_arguments:
        effect = f"renames it to `v__{name}`, which the function doesn't take"
    elif name == "runtime" and tool.infers_arguments and hint not in ("", "Any", "object"):
        effect, cure = "replaces the model's value by its `ToolRuntime`", "Rename it, or hint it as `ToolRuntime`."
    elif name.startswith("_") and tool.infers_arguments and not parameter.has_default:
        effect = "leaves it out of the model's schema"
    else:
        return
    message = f"The tool `{tool.label}` has a parameter `{name}`, but LangChain {effect}."
    yield Finding(parameter.place, message, cure, severity="warning" if parameter.has_default else None)


def _against_schema(tool: Tool, body: ToolBody, asked: list[ToolParameter]) -> Iterator[Finding]:
    required = [parameter for parameter in asked if not parameter.has_default]
    required = [
        parameter for parameter in required if parameter.name not in (*_GIVEN_BY_LANGCHAIN, "config", "runtime")
    ]
    if tool.form == "simple":
        if len(required) > 1:
            yield Finding(
                required[1].place,
                f"`Tool` passes one string, so `{tool.label}` is never given `{required[1].name}`.",
                "Use `@tool` or `StructuredTool.from_function`.",
                [Related(tool.place, "the tool")],
            )
        return
    if not ((schema := tool.args_schema) and body.signature):
        return
    fields = {name: field for name, field in schema.fields.items() if _is_argument(name, field.place)}
    missing = [parameter for parameter in required if parameter.name not in fields]
    for parameter in missing:
        yield Finding(
            parameter.place,
            f"`{body.name}` needs `{parameter.name}`, which `{schema.name}` lacks. Each call raises TypeError.",
            f"Add the field, or give the parameter a default.{did_you_mean(parameter.name, fields)}",
            [Related(schema.place, "the schema")],
        )
    taken = {parameter.name for parameter in body.parameters}
    for name, field in fields.items() if not (missing or body.signature.has_parameter("**")) else ():
        if name not in taken and body.definition:
            yield Finding(
                body.definition.place,
                f"`{schema.name}` has `{name}`, which `{body.name}` doesn't take. That raises TypeError.",
                "Add the parameter, or remove the field.",
                [Related(field.place, "the field")],
            )


def _is_argument(name: str, place: Place) -> bool:
    return not name.startswith("_") and name != "model_config" and not re.search("ClassVar|exclude=", place.line_text)
