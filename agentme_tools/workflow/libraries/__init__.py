"""What LangGraph, LangChain and the like do. Each module teaches the interpreter through its `LIBRARY`."""

import pkgutil
from functools import cache
from importlib import import_module

from agentme_tools.interpret import standard_library
from agentme_tools.interpret.context import Context
from agentme_tools.interpret.library import Library


@cache
def known_libraries() -> Library[Context]:
    """What the standard library and every module of this package teach, for a `World`."""
    known: Library[Context] = Library()
    known.update(standard_library.LIBRARY)
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        known.update(getattr(import_module(module.name), "LIBRARY", Library()))
    return known
