"""`custom-script`: the user's function, run for each case in a new process with limits on time and memory."""

import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

from agentme_tools.errors import needs_runtime_extra
from agentme_tools.evals.inputs.config.custom_script import CustomScriptConfig
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.resilience.threads import in_thread
from agentme_tools.evals.scorers.base import Result, Unavailable
from agentme_tools.evals.scorers.function import to_result

_WORKER = Path(__file__).with_name("worker.py")
_MEGABYTE = 1024 * 1024
_OUT_OF_MEMORY = b"{}\n"
"""The worker's own reply in that case."""
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 0.5
"""The worker times itself, more exactly. Our own clock is for a script that gets around that."""


class CustomScript:
    def __init__(self, config: CustomScriptConfig, folder: Path) -> None:
        with needs_runtime_extra("A `custom-script` scorer"):
            import psutil
        self._psutil, self._config, self._folder = psutil, config, folder
        file, name = config.file_and_name
        path = (folder / file).absolute() if file else None
        self.definition = decode_source(path.read_bytes()) if path else config.function or ""
        self._task = {
            "source": self.definition,
            "file": str(path) if path else None,
            "name": name or "score",
            "seconds": config.timeout_ms / 1000,
            "bytes": config.memory_limit_mb * _MEGABYTE,
        }
        # More scripts than cores would run out of time only by waiting for each other.
        self._turns = threading.Semaphore(os.cpu_count() or 1)
        self._too_slow = Unavailable(f"The script ran past `timeoutMs` ({config.timeout_ms:,}) and was killed.")
        self._too_large = Unavailable(
            f"The script went past `memoryLimitMb` ({config.memory_limit_mb}) and was stopped."
        )

    async def __call__(self, row: Row, observation: Observation, deadline: float | None) -> Result:
        task = json.dumps({**self._task, "arguments": [row.expected, observation.output]})
        abandoned = threading.Event()
        try:
            return await in_thread(partial(self._run, task, abandoned))
        finally:
            abandoned.set()

    def _run(self, task: str, abandoned: threading.Event) -> Result:
        command = [sys.executable, "-P", str(_WORKER)]
        with self._turns:
            if abandoned.is_set():
                return self._too_slow
            with Popen(
                command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, cwd=self._folder, start_new_session=True
            ) as process:
                try:
                    return self._supervise(process, task, abandoned)
                finally:
                    _kill(process)

    def _supervise(self, process: "Popen[bytes]", task: str, abandoned: threading.Event) -> Result:
        assert process.stdin and process.stdout
        process.stdin.write(f"{task}\n".encode())
        process.stdin.flush()
        if not process.stdout.readline():
            return Unavailable(f"The script's process didn't start (exit status {process.wait()}).")
        watched = self._psutil.Process(process.pid)
        ceiling = watched.memory_info().rss + self._config.memory_limit_mb * _MEGABYTE
        end = time.monotonic() + self._config.timeout_ms / 1000 + _GRACE_SECONDS
        while True:
            with suppress(TimeoutExpired):
                answer, _ = process.communicate(timeout=_POLL_SECONDS)  # closes its input, which lets it begin
                return self._read(answer, process.returncode)
            if abandoned.is_set() or time.monotonic() > end:
                return self._too_slow
            if process.poll() is not None:
                _kill(process)  # something that it started still holds the pipe
            with suppress(self._psutil.Error):
                if watched.memory_info().rss > ceiling:
                    _kill(process)
                    return self._read(_said_so_far(process) + _OUT_OF_MEMORY, process.returncode)

    def _read(self, answer: bytes, status: int) -> Result:
        importing, reply = None, None
        for message in map(json.loads, answer.split(b"\n")[:-1]):
            if "importing" not in message:
                reply = message
                break
            importing = message["importing"]
        if reply and "returned" in reply:
            return to_result(reply["returned"], "The script")
        if reply:
            return Unavailable(f"The script raised {reply['raised']}")
        if reply is None and status == -getattr(signal, "SIGALRM", 14):
            return self._too_slow
        if importing:
            ending = "ran out of memory" if reply is not None else f"died (exit status {status})"
            return Unavailable(
                f"The script {ending} while importing `{importing}`. Imports count towards `memoryLimitMb` "
                f"({self._config.memory_limit_mb}): for a large library, pass a function as a scorer instead."
            )
        if reply is None:
            return Unavailable(f"The script's process ended without a score (exit status {status}).")
        return self._too_large


def _said_so_far(process: "Popen[bytes]") -> bytes:
    try:
        said = process.communicate(timeout=_GRACE_SECONDS)[0]
    except TimeoutExpired:
        return b""
    return said[: said.rfind(b"\n") + 1]


def _kill(process: "Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)  # with whatever the script started
