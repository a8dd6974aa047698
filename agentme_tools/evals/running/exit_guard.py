"""`os._exit(0)` in a target would end an unfinished eval with the status of a PASS."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from agentme_tools.errors import ExitStatus

_MESSAGE = b"error: os._exit(0) was called before the eval had finished. Remove that call, and run with --resume.\n"


@contextmanager
def no_silent_exit() -> Iterator[None]:
    real_exit, process, is_running = os._exit, os.getpid(), True

    def guarded_exit(status: int) -> NoReturn:
        # A forked worker ends in this way, and only the lowest byte of a status is kept.
        if is_running and os.getpid() == process and status % 256 == 0:
            status = ExitStatus.COULD_NOT_RUN
            os.write(2, _MESSAGE)
        real_exit(status)

    os._exit = guarded_exit
    try:
        yield
    finally:
        is_running = False
        if os._exit is guarded_exit:
            os._exit = real_exit
