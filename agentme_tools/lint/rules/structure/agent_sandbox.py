from collections.abc import Iterator
from pathlib import Path

from agentme_tools.lint.clauses import structure_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import file_rule
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.recovery.call_sites import CallSite, find_calls

_BACKENDS = ("FilesystemBackend", "LocalShellBackend")
_OPTION = "virtual_mode"
_EXAMPLE = """
    from deepagents.backends import FilesystemBackend

    backend = FilesystemBackend(root_dir="workspace", virtual_mode={})
"""


@file_rule(
    names=(_OPTION, *_BACKENDS),
    severity="error",
    summary="A deepagents backend is given `virtual_mode=False`.",
    explanation="""
        Without virtual mode, `root_dir` is only a working folder: the model's file tools can read and write any path
        that the process can, by an absolute path or `..`. Text that the agent reads can talk it into that.

        Constants, subclasses and `partial` are followed. A value that is only known at run time is not reported.
    """,
    bad=_EXAMPLE.format(False),
    good=_EXAMPLE.format(True),
    enforces=structure_clause("05-an-agent-must-stay-in-its-sandbox"),
)
def check(path: Path, context: Context) -> Iterator[Finding]:
    for site in find_calls(context.unit.world, [path], _BACKENDS, _OPTION):
        given = site.argument(1 if site.callee.is_from("deepagents", _BACKENDS[0]) else None, _OPTION)
        if given and any(each.constant is False for each in given[0].options) and _makes_backend(site):
            yield Finding(
                given[1],
                "With `virtual_mode=False`, the agent's file tools can reach outside their root folder.",
                "Write `virtual_mode=True`, and put what the agent needs under `root_dir`.",
            )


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
