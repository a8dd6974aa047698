"""One module a format, each with a `report(result, colour) -> str`, imported on demand."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agentme_tools.lint.engine import LintResult

FORMATS = ("text", "concise", "json", "sarif", "github")


def render(result: "LintResult", output_format: str, *, colour: bool = False) -> str:
    text: str = import_module(f"{__name__}.{output_format}").report(result, colour)
    return text
