"""`custom-script`: the user's function, run for each case in a new process with limits on time and memory."""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path
from subprocess import DEVNULL, PIPE

from agentme_tools.errors import needs_runtime_extra
from agentme_tools.evals.config.custom_script import CustomScriptConfig
from agentme_tools.evals.dataset import Row
from agentme_tools.evals.observation import Observation
from agentme_tools.evals.scorers.base import Result, Unavailable
from agentme_tools.evals.scorers.function import to_result

_WORKER = Path(__file__).with_name("worker.py")
_MEGABYTE = 1024 * 1024
_POLL_SECONDS = 0.02
_START_SECONDS = 60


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
        self._turns = asyncio.Semaphore(os.cpu_count() or 1)
        self._too_slow = Unavailable(f"The script ran past `timeoutMs` ({config.timeout_ms:,}) and was killed.")
        self._too_large = Unavailable(
            f"The script went past `memoryLimitMb` ({config.memory_limit_mb}) and was stopped."
        )

    async def __call__(self, row: Row, observation: Observation, deadline: float | None) -> Result:
        task = json.dumps({**self._task, "arguments": [row.expected, observation.output]})
        async with self._turns:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", _WORKER),
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                cwd=self._folder,
                limit=self._config.memory_limit_mb * _MEGABYTE,
                start_new_session=True,
            )
            try:
                return await self._supervise(process, task)
            finally:
                _kill(process)
                await process.wait()

    async def _supervise(self, process: asyncio.subprocess.Process, task: str) -> Result:
        assert process.stdin and process.stdout
        process.stdin.write(f"{task}\n".encode())
        if not await asyncio.wait_for(process.stdout.readline(), _START_SECONDS):
            return Unavailable(f"The script's process didn't start (exit status {await process.wait()}).")
        watched = self._psutil.Process(process.pid)
        ceiling = watched.memory_info().rss + self._config.memory_limit_mb * _MEGABYTE
        process.stdin.close()  # the worker's signal to begin
        clock = asyncio.get_running_loop().time
        end = clock() + self._config.timeout_ms / 1000
        answer = asyncio.ensure_future(process.stdout.readline())
        try:
            while not (await asyncio.wait([answer], timeout=_POLL_SECONDS))[0]:
                # The worker times itself more exactly. This is for a script that got around that.
                if clock() > end + 0.5:
                    return self._too_slow
                with suppress(self._psutil.Error):
                    if watched.memory_info().rss > ceiling:
                        return self._too_large
        finally:
            answer.cancel()
        if not answer.result():
            status = await asyncio.wait_for(process.wait(), self._config.timeout_ms / 1000)
            if status == -getattr(signal, "SIGALRM", 14):
                return self._too_slow
            return Unavailable(f"The script's process ended without a score (exit status {status}).")
        reply = json.loads(answer.result())
        if "returned" in reply:
            return to_result(reply["returned"], "The script")
        return Unavailable(f"The script raised {reply['raised']}") if "raised" in reply else self._too_large


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)  # with whatever the script started
