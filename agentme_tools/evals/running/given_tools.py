"""`given.tools`: answering a tool call from the row, so that the real tool never runs.

Every LangChain tool runs through `BaseTool.run` or `arun`, wherever an agent keeps it. Those are wrapped to look in the
context of the case that is calling. Arguments are still validated, and errors handled, as the real tool has it.
"""

import copy
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from threading import Lock
from typing import TYPE_CHECKING, Any

from agentme_tools.evals.model.row import Row
from agentme_tools.files.plain_text import counted

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

    from agentme_tools.evals.running.transcriber import Transcriber

_answers: ContextVar["Answers | None"] = ContextVar("agentme_given_tools", default=None)
_guarded: list[Collection[str]] = []
"""For each eval that is running, the tools that any of its rows gives."""


class GivenToolError(Exception):
    pass


class Answers:
    """What one attempt at a case has yet to hand out."""

    def __init__(
        self, row: Row | None = None, transcriber: "Transcriber | None" = None, unseen: Collection[str] = ()
    ) -> None:
        self.given = row.given.tools if row else {}
        self.problem: str | None = None
        """Kept here, because an agent may catch a tool's error and go on."""
        self._transcriber, self._lock = transcriber, Lock()
        self._unseen = [name for name in self.given if name in unseen]
        self._series = {
            name: deque(result["$results"])
            for name, result in self.given.items()
            if isinstance(result, dict) and "$results" in result
        }
        self._reserved: dict[object, Any] = {}
        self._used: set[str] = set()

    def result_of(self, name: str, run_id: object) -> Any:
        from langchain_core.tools import ToolException

        assert self._transcriber is not None
        self._used.add(name)
        call, earlier = self._transcriber.mark_given(run_id)
        result = self._next_in_series(name, call, earlier) if name in self._series else self.given[name]
        if isinstance(result, dict) and "$raises" in result:
            raise ToolException(result["$raises"])
        return copy.deepcopy(result)

    def unknown_name(self, offered: Collection[str]) -> str | None:
        """For tools that are made while the target runs, this can only be known afterwards."""
        unknown = [name for name in self._unseen if name not in self._used and name not in offered]
        return f"`given.tools` names `{unknown[0]}`, and the target had no tool of that name" if unknown else None

    def _next_in_series(self, name: str, call: object, earlier: Iterable[object]) -> Any:
        """Calls that a model asked for at once get their results in its order, whichever thread comes first."""
        series = self._series[name]
        with self._lock:
            for waiting in (*earlier, call):
                if waiting not in self._reserved and series:
                    self._reserved[waiting] = [series.popleft()]
            if self._reserved.get(call):
                return self._reserved[call].pop()
            if series:  # middleware is trying the same call again
                return series.popleft()
        given = counted(len(self.given[name]["$results"]), "result")
        self.problem = f"`{name}` was called more often than the row allows: `given.tools` has {given} for it"
        raise GivenToolError(self.problem)


class GivenTools:
    """The tools that the rows of one run give."""

    def __init__(self, rows: Iterable[Row] = (), known: Collection[str] = ()) -> None:
        self._names = {name for row in rows for name in row.given.tools}
        self._unseen = self._names.difference(known)

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """For the length of the run."""
        if self._names:
            _wrap_tools()
        _guarded.append(self._names)
        try:
            yield
        finally:
            _guarded.remove(self._names)

    @contextmanager
    def answering(self, row: Row | None = None, transcriber: "Transcriber | None" = None) -> Iterator[Answers]:
        """For one attempt at a row or, without one, for code such as scorers, whose tools are real."""
        answers = Answers(row, transcriber, self._unseen)
        token = _answers.set(answers)
        try:
            yield answers
        finally:
            _answers.reset(token)


@cache
def _wrap_tools() -> None:
    from langchain_core.tools import BaseTool

    run: Callable[..., Any] = BaseTool.run
    arun: Callable[..., Any] = BaseTool.arun

    @wraps(run)
    def run_given(tool: BaseTool, *arguments: Any, **keywords: Any) -> Any:
        return run(_tool_to_run(tool), *arguments, **keywords)

    @wraps(arun)
    async def arun_given(tool: BaseTool, *arguments: Any, **keywords: Any) -> Any:
        return await arun(_tool_to_run(tool), *arguments, **keywords)

    BaseTool.run, BaseTool.arun = run_given, arun_given  # type: ignore[method-assign,assignment]


def _tool_to_run(tool: "BaseTool") -> "BaseTool":
    answers = _answers.get()
    if answers is None and any(tool.name in names for names in _guarded):
        raise GivenToolError(
            f"`{tool.name}` was called in a thread that doesn't know its case, so `given.tools` can't answer it. "
            "Start the thread with langchain_core.runnables.config.ContextThreadPoolExecutor."
        )
    if answers is None or tool.name not in answers.given:
        return tool

    def answer(*_: Any, run_manager: Any, **__: Any) -> Any:
        return answers.result_of(tool.name, run_manager.run_id)

    async def answer_async(*_: Any, run_manager: Any, **__: Any) -> Any:
        return answer(run_manager=run_manager)

    stand_in = tool.model_copy(update={"response_format": "content"})
    vars(stand_in).update(_run=answer, _arun=answer_async)  # the two methods that a kind of tool implements
    return stand_in
