"""The functions that run another in a thread. A runnable's method that is given to one counts as called."""

from functools import partial

from agentme_tools.files.text import Place
from agentme_tools.interpret import calls
from agentme_tools.interpret.context import Context, Use
from agentme_tools.interpret.library import Library
from agentme_tools.interpret.values import Arguments, Partial, Pending, Unknown, Value

THREAD_CALLS = frozenset({"to_thread", "run_in_executor", "run_in_threadpool"})
THREADED_METHODS = ("invoke", "batch", "get_state", "update_state")
LIBRARY: Library[Context] = Library()


def _in_thread(position: int, context: Context, callee: Unknown, arguments: Arguments, place: Place) -> Value | None:
    """The function stands at `position`, and its arguments follow."""
    method, given = arguments.value(position), arguments._replace(positional=arguments.positional[position + 1 :])
    if isinstance(method, Partial):
        bound, method = method.arguments, method.function
        given = Arguments(
            bound.positional + given.positional, bound.keywords | given.keywords, bound.complete and given.complete
        )
    reads = (use for use in reversed(context.run.uses) if use.result is method and use.style == "attribute")
    if (read := next(reads, None)) is None or read.name not in THREADED_METHODS:
        return None
    result = calls.call(context, read.result, given, read.place)
    made = Use("call", read.result, result, read.place, context, read.name, given, read.subject)
    context.record(made)
    if context.trace is not None:
        context.trace.calls.append(made)
    return Pending("await", result, place)


LIBRARY.calls.add(
    ["asyncio.to_thread", "starlette.run_in_threadpool", "fastapi.run_in_threadpool"], partial(_in_thread, 0)
)
LIBRARY.calls.add(
    [f"asyncio.get_{which}_loop().run_in_executor" for which in ("running", "event")], partial(_in_thread, 1)
)
