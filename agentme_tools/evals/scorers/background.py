"""Running a scorer's blocking work without holding up the other cases."""

import asyncio
from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from agentme_tools.evals.running.threads import in_background

T = TypeVar("T")


async def in_thread(call: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, a call that hangs blocks no later one, and lets the process exit."""
    return await asyncio.wrap_future(in_background(partial(copy_context().run, call)))
