"""LangChain's cache of replies and LangGraph's cache of nodes: counting their hits, and bypassing them for repeats.

A cache can be global, or hidden in any model or graph. So the methods that read one are wrapped, in every class.
"""

import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any

_READERS = {"langchain_core.caches": ("lookup", "alookup"), "langgraph.cache.base": ("get", "aget")}

_use: ContextVar["CacheUse | None"] = ContextVar("agentme_cache_use", default=None)
_wrapped: set[type] = set()
_runs_with_repeats: list[None] = []
_lock = threading.Lock()


@dataclass
class CacheUse:
    bypass: bool
    hits: int | None = None
    """None until a cache is asked."""

    @contextmanager
    def watching(self) -> Iterator[None]:
        """`wrap_cache_classes` must have been called."""
        token = _use.set(self)
        try:
            yield
        finally:
            _use.reset(token)

    def count(self, found: Any) -> Any:
        with _lock:
            self.hits = (self.hits or 0) + (len(found) if isinstance(found, dict) else bool(found))
        return found


@contextmanager
def bypassed_in_other_threads() -> Iterator[None]:
    """For a run with repeats, since a thread that the target starts by itself doesn't know its case."""
    _runs_with_repeats.append(None)
    try:
        yield
    finally:
        _runs_with_repeats.pop()


def wrap_cache_classes() -> None:
    """Cheap to call again, for a class that was imported since."""
    for module, names in _READERS.items():
        kinds = [base] if (base := getattr(sys.modules.get(module), "BaseCache", None)) else []
        for kind in kinds:
            kinds += kind.__subclasses__()
            if kind not in _wrapped:
                _wrap_class(kind, names)


def _wrap_class(kind: type, names: tuple[str, str]) -> None:
    with _lock:
        for name in names if kind not in _wrapped else ():
            if inspect.isfunction(read := vars(kind).get(name)):
                setattr(kind, name, _wrap_reader(read, miss=dict if "get" in name else lambda: None))
        _wrapped.add(kind)


def _wrap_reader(read: Callable[..., Any], miss: Callable[[], Any]) -> Callable[..., Any]:
    @wraps(read)
    def read_sync(*arguments: Any, **keywords: Any) -> Any:
        with _reading() as use:
            return use.count(miss() if use.bypass else read(*arguments, **keywords))

    @wraps(read)
    async def read_async(*arguments: Any, **keywords: Any) -> Any:
        with _reading() as use:
            return use.count(miss() if use.bypass else await read(*arguments, **keywords))

    return read_async if inspect.iscoroutinefunction(read) else read_sync


@contextmanager
def _reading() -> Iterator[CacheUse]:
    """The use that this read belongs to. A reader often calls another, whose hit must not count again."""
    use = _use.get() or CacheUse(bypass=bool(_runs_with_repeats))
    with CacheUse(bypass=False).watching():
        yield use
