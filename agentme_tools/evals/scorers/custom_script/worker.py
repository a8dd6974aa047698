"""The process that runs one custom script on one case. It starts often, so it imports little.

It reads a task as one line, answers `ready`, waits for its input to close, and answers in one line of JSON.
Before that, a line of its own marks the start and the end of each import: a library may die there without a word.
"""

import builtins
import json
import os
import signal
import sys
from io import TextIOBase
from types import CoroutineType, ModuleType

# How a refused allocation surfaces from the loader, a native library or the interpreter itself.
_SIGNS_OF_NO_MEMORY = ("MemoryError", "SystemError", "failed to map segment", "allocate", "can't start new thread")


def main() -> None:
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what the script prints is no answer
    task = json.loads(sys.stdin.buffer.readline())
    print("ready", file=channel, flush=True)
    sys.stdin.buffer.read()
    _announce_imports(channel)
    _set_limits(task["seconds"], task["bytes"])
    try:
        returned = _run(task["source"], task["file"], task["name"], task["arguments"])
        reply = json.dumps({"returned": returned}, default=_plain)
    except MemoryError:
        reply = "{}"
    except BaseException as error:
        reply = json.dumps({"raised": _describe(error, task["file"] or "<script>")})
    print(reply, file=channel, flush=True)
    os._exit(0)


def _run(source: str, file: str | None, name: str, arguments: list[object]) -> object:
    module = sys.modules["custom_script"] = ModuleType("custom_script")
    if file:
        module.__file__ = file
        sys.path.insert(0, os.path.dirname(file))  # noqa: PTH120 - pathlib would double the start-up time
    exec(compile(source, file or "<script>", "exec", dont_inherit=True), vars(module))
    returned = getattr(module, name)(*arguments)
    if isinstance(returned, CoroutineType):
        import asyncio

        return asyncio.run(returned)
    return returned


def _announce_imports(channel: TextIOBase) -> None:
    original = builtins.__import__

    def announce(name: str | None) -> None:
        print(json.dumps({"importing": name}), file=channel, flush=True)

    def announcing(name: str, *arguments: object, **keywords: object) -> ModuleType:
        if name in sys.modules or not name:
            return original(name, *arguments, **keywords)  # type: ignore[arg-type]
        announce(name)
        builtins.__import__ = original  # what the library itself imports is part of it
        try:
            module = original(name, *arguments, **keywords)  # type: ignore[arg-type]
        except BaseException as error:
            # OpenBLAS interrupts its own process when it can't start its threads.
            if isinstance(error, KeyboardInterrupt) or any(sign in repr(error) for sign in _SIGNS_OF_NO_MEMORY):
                raise MemoryError from None
            announce(None)
            raise
        finally:
            builtins.__import__ = announcing
        announce(None)
        return module

    builtins.__import__ = announcing


def _set_limits(seconds: float, extra_bytes: int) -> None:
    """The kernel enforces these, so they hold even if the eval itself is killed."""
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds)
    if sys.platform == "linux":
        import resource

        with open("/proc/self/status", "rb") as status:  # noqa: PTH123
            used = next(int(line.split()[1]) * 1024 for line in status if line.startswith(b"VmData:"))
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        limit = used + extra_bytes if hard == resource.RLIM_INFINITY else min(used + extra_bytes, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def _plain(value: object) -> object:
    return float(value) if hasattr(value, "__float__") else repr(value)


def _describe(error: BaseException, file: str) -> str:
    where, step = "", error.__traceback__
    while step:
        if step.tb_frame.f_code.co_filename == file:
            where = f" (its line {step.tb_lineno})"
        step = step.tb_next
    return f"{type(error).__name__}: {str(error)[:300]}{where}"


if __name__ == "__main__":
    main()
