"""A `RunLog` in a process of its own, so that MLflow's seconds of import and writing don't slow the cases."""

import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentme_tools.errors import AgentmeError

_LAST_WORDS_SECONDS = 10
_PROGRAM = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"


class LogProcess:
    def __init__(self) -> None:
        # In a session of its own it misses the terminal's Ctrl-C, and lives to mark the run as interrupted.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, str(Path(__file__).parents[4])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def call(self, method: str, *arguments: object) -> Any:
        assert self._process.stdin and self._process.stdout
        environment = dict(os.environ) if method == "open" else None  # the target may have loaded credentials since
        request = pickle.dumps((method, arguments, environment))
        try:
            self._process.stdin.write(len(request).to_bytes(8) + request)
            self._process.stdin.flush()
            error, result = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise AgentmeError(f"the process that logs to it ended with status {self._process.wait()}") from None
        if error:
            raise AgentmeError(error)
        return result

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def stop(self, *, may_hold_a_run: bool) -> None:
        """A process that holds a run is left to mark it as interrupted, which it does when its input ends."""
        assert self._process.stdin and self._process.stdout
        if not may_hold_a_run:
            self._process.kill()
            self._process.wait()
            self._process.stdout.close()
        with suppress(OSError):
            self._process.stdin.close()


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    parent_is_gone = threading.Event()
    threading.Thread(target=_read_requests, args=(requests, parent_is_gone), daemon=True).start()

    gc.disable()  # importing allocates much and frees nothing
    from agentme_tools.evals.storage.mlflow.run_log import RunLog
    from agentme_tools.evals.storage.mlflow.saved_runs import run_adapter
    from agentme_tools.runtime.runs.store import import_mlflow

    with suppress(AgentmeError):  # `open` will raise it again, to someone who listens
        import_mlflow()
    run_adapter()
    gc.freeze()
    gc.enable()

    log = RunLog()
    while (request := requests.get()) and not parent_is_gone.is_set():
        method, arguments, environment = pickle.loads(request)
        os.environ.update(environment or {})
        reply: tuple[str | None, Any]
        try:
            reply = (None, getattr(log, method)(*arguments))
        except Exception as error:
            reply = (str(error) or type(error).__name__, None)
        with suppress(OSError):
            pickle.dump(reply, replies)
            replies.flush()
    with suppress(Exception):
        log.close("KILLED", "INTERRUPTED")
    os._exit(0)


def _read_requests(requests: queue.SimpleQueue[bytes | None], parent_is_gone: threading.Event) -> None:
    """Passes on bytes: unpickling imports modules, which must not happen beside the main thread's imports."""
    source = sys.stdin.buffer
    while (size := int.from_bytes(source.read(8))) and len(request := source.read(size)) == size:
        requests.put(request)
    parent_is_gone.set()
    requests.put(None)
    threading.Event().wait(_LAST_WORDS_SECONDS)
    os._exit(1)
