import re
from collections.abc import Iterator
from inspect import cleandoc

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.subjects import TOOLS
from agentme_tools.workflow.model.tools import Tool

_UNDESCRIBED = ("run_manager", "callbacks", "runtime")


@subject_rule(
    TOOLS,
    severity="error",
    summary="A tool has no description, or a docstring that `parse_docstring` refuses.",
    explanation="""
        The model is told the function's docstring, and making a tool without one raises ValueError. An f-string is no
        docstring, and a decorator without `functools.wraps` hides it.

        With `parse_docstring=True`, the docstring needs an `Args:` block after an empty line, and that block may name
        only parameters that have a type hint.
    """,
    bad="""
        @tool
        def track_order(number: int) -> str:
            return "in transit"
    """,
    good='''
        @tool
        def track_order(number: int) -> str:
            """Tell where an order is."""
            return "in transit"
    ''',
    preamble=PREAMBLE,
)
def check(tool: Tool, context: Context) -> Iterator[Finding]:
    body = next(iter(tool.bodies), None)
    if not (tool.infers_arguments and tool.form != "class" and body and body.signature and body.definition):
        return
    place, docstring = body.definition.place, body.signature.docstring
    if body.kind == "partial" or (docstring is None and re.search(r"\.__doc__\s*=", place.file.text)):
        return
    if not docstring and not tool.option("description"):
        yield Finding(
            place,
            f"The tool `{tool.label}` has no docstring, so making it raises ValueError.",
            "Start the function with a plain string that tells the model what it does.",
        )
    elif _is_true(tool, "parse_docstring", default=False):
        hinted = [parameter.name for parameter in body.parameters if parameter.hint]
        is_strict = _is_true(tool, "error_on_invalid_docstring", default=tool.form == "decorated")
        if fault := _parsing_fault(docstring or "", hinted, is_strict, has_rest=body.signature.has_parameter("**")):
            message = f"The docstring of `{tool.label}` {fault}, so `parse_docstring` raises ValueError."
            yield Finding(
                place, message, "After an empty line, write `Args:` and a line `name: text` for each parameter."
            )


def _is_true(tool: Tool, option: str, *, default: bool) -> bool:
    return default if (shape := tool.option(option)) is None else shape.constant is True


def _parsing_fault(docstring: str, hinted: list[str], is_strict: bool, *, has_rest: bool) -> str | None:
    paragraphs = cleandoc(docstring).split("\n\n")
    block = next((paragraph for paragraph in paragraphs[1:] if paragraph.startswith("Args:")), None)
    if block is None:
        return "has no `Args:` block" if is_strict and set(hinted) - set(_UNDESCRIBED) else None
    entries = re.findall(r"(?m)^([ \t]*)([^:\n]*?)(?: \(.*?\))?\s*:", block.removeprefix("Args:").partition("\n")[2])
    named = [name for indent, name in entries if len(indent) <= len(entries[0][0])]
    stranger = next((name for name in named if name not in hinted), None)
    return f"describes `{stranger}`, which is no parameter with a hint" if stranger and not has_rest else None
