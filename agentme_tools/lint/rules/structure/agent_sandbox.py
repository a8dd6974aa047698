import re
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.lint.clauses import structure_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import file_rule
from agentme_tools.workflow.analysis.call_sites import CallSite, find_calls
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.shapes import Shape

_SHELL = "LocalShellBackend"
_BACKENDS = ("FilesystemBackend", _SHELL)
_OPTION = "virtual_mode"
_EXAMPLE = """
    from deepagents.backends import FilesystemBackend

    backend = FilesystemBackend(root_dir="workspace", virtual_mode={})
"""


@file_rule(
    names=(_OPTION, *_BACKENDS),
    severity="error",
    summary="A deepagents backend is given `virtual_mode=False`, or is a `LocalShellBackend`.",
    explanation="""
        Without virtual mode, `root_dir` is only a working folder: the model's file tools can read and write any path
        that the process can, by an absolute path or `..`. Text that the agent reads can talk it into that.
        A `LocalShellBackend` is open in either mode, since its commands run on the host. A subclass with an `execute`
        of its own is trusted.

        Constants, subclasses and `partial` are followed. A value that is only known at run time is not reported.
    """,
    bad=_EXAMPLE.format(False),
    good=_EXAMPLE.format(True),
    enforces=structure_clause("05-an-agent-must-stay-in-its-sandbox"),
)
def check(path: Path, context: Context) -> Iterator[Finding]:
    shells = re.findall(rf"class (\w+)\([^:]*\b{_SHELL}\b", context.project.shown(path).text)
    for site in find_calls(context.unit.world, [path], (*_BACKENDS, *shells), _OPTION):
        given = site.argument(1 if site.callee.is_from("deepagents", _BACKENDS[0]) else None, _OPTION)
        if any(map(_is_open_shell, site.result.options)):
            yield Finding(
                site.place,
                f"A `{_SHELL}` runs the model's commands on the host, where `virtual_mode` doesn't confine them.",
                "Use a `FilesystemBackend`, or a backend that runs commands in a container.",
            )
        elif given and any(each.constant is False for each in given[0].options) and _makes_backend(site):
            yield Finding(
                given[1],
                "With `virtual_mode=False`, the agent's file tools can reach outside their root folder.",
                "Write `virtual_mode=True`, and put what the agent needs under `root_dir`.",
            )


def _is_open_shell(shape: Shape) -> bool:
    schema = schema_of(shape) if shape.extends("deepagents", _SHELL) else None
    return shape.is_from("deepagents", f"{_SHELL}()") or (schema is not None and not schema.defines("execute"))


def _makes_backend(site: CallSite) -> bool:
    if site.name == "__init__":
        return site.block.owner is not None and any(map(_is_backend, site.block.owner.bases))
    if site.callee.is_from("functools", "partial"):
        bound = site.argument(0)
        return bound is not None and _is_backend(bound[0])
    return any(map(_is_backend, site.result.options))


def _is_backend(shape: Shape) -> bool:
    name = (shape.name or "").removesuffix("()")
    return (name.startswith("deepagents") and "Backend" in name) or shape.extends("deepagents", *_BACKENDS)
