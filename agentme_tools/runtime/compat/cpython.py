"""CPython's private parts. It has no public way to let a process exit while a thread of a pool hangs."""

import atexit
import threading
from collections.abc import Callable
from concurrent.futures import thread
from contextlib import suppress
from typing import Any

from agentme_tools.runtime.compat import MOVED, warn_moved

_CONSEQUENCE = "a call that hangs can keep the process from exiting"


def excuse_from_exit(is_excused: Callable[[threading.Thread], bool]) -> None:
    """At exit Python joins the threads of every pool, even daemons. After this it doesn't join these."""
    try:
        joined_at_exit: Any = thread._threads_queues
        for worker in filter(is_excused, threading.enumerate()):
            joined_at_exit.pop(worker, None)
    except MOVED:
        warn_moved("Python", _CONSEQUENCE)


def before_pools_are_joined(callback: Callable[[], None]) -> None:
    """Like `atexit.register`, whose callbacks come only after the join."""
    try:
        with suppress(RuntimeError):  # the exit has begun
            threading._register_atexit(callback)  # type: ignore[attr-defined]
    except MOVED:
        warn_moved("Python", _CONSEQUENCE)
        atexit.register(callback)
