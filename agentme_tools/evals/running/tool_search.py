"""Finding a target's tools without calling it. A subagent's, or one that a node calls, is only named in code."""

import gc
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

_LIBRARIES = {*"deepagents langchain langchain_core langgraph langsmith pydantic".split(), *sys.stdlib_module_names}


def reachable_tools(target: object) -> set[str]:
    """The name of every tool that the target holds, or that its code refers to."""
    from langchain_core.tools import BaseTool

    names, seen, waiting = set(), {}, [target]
    while waiting:
        value = waiting.pop()
        if id(value) not in seen:
            seen[id(value)] = value
            if BaseTool in type(value).__mro__:
                names.add(vars(value)["name"])
            waiting += _references(value)
    return names


def _references(value: object) -> list[object]:
    if type(value) is FunctionType:
        held: list[object] = [value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)]
        return held if _is_library(value.__globals__.get("__name__")) else [*held, *_named_globals(value)]
    if issubclass(type(value), type):
        return [] if _is_library(getattr(value, "__module__", None)) else gc.get_referents(value)
    return [] if issubclass(type(value), ModuleType) else gc.get_referents(value)


def _named_globals(function: FunctionType) -> list[object]:
    """Those that its code names, directly or as attributes of a module that it names or imports."""
    names = set(_names_in(function.__code__))
    found = [space[name] for space in (function.__globals__, sys.modules) for name in names if name in space]
    searched = set()
    for module in found:
        if type(module) is ModuleType and module not in searched and not _is_library(module.__name__):
            searched.add(module)
            found += [vars(module)[name] for name in names if name in vars(module)]
    return found


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES
