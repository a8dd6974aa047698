"""One attempt at a case: sending the target its input, or each of its turns."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agentme_tools.evals.model.observation import Stop, TurnObservation
from agentme_tools.evals.model.row import Row, Turn
from agentme_tools.evals.running.capture import Capture
from agentme_tools.evals.running.outputs import INTERRUPTS, NoOutputError, take_output
from agentme_tools.evals.running.targets.base import Send, Target


class Conversation:
    """A row without turns is a conversation of one. What has happened so far can be read at any time."""

    def __init__(self, row: Row, capture: Capture) -> None:
        self._row, self._capture = row, capture
        self._turns = row.turns or (Turn(input=row.input, expected=row.expected, has_expected=True),)
        self.has_turns = bool(row.turns)
        self.finished: list[TurnObservation] = []
        self.stop: Stop = "completed"
        self.error: str | None = None

    @property
    def last(self) -> TurnObservation:
        """The last turn, if the target came to it and answered."""
        return self.finished[-1] if len(self.finished) == len(self._turns) else TurnObservation()

    def in_turn(self, cause: str) -> str:
        """A failure's text, with the turn that it came in."""
        return f"Turn {min(len(self.finished) + 1, len(self._turns))}: {cause}" if self.has_turns else cause

    async def play(self, target: Target) -> None:
        """Raises what the target raises, unless the row's own `given.tools` are the cause."""
        try:
            with target.given_tools.answering(self._row, self._capture.transcriber) as answers:
                send = target.open_thread(self._row, self._capture)
                for turn in self._turns:
                    observed = await self._take_turn(target, send, turn)
                    if answers.problem:
                        break
                    self.finished.append(observed)
                    # A reply that was cut short stays a limit, however the conversation goes on.
                    self.stop = "limit" if self.stop == "limit" else observed.stop
        except NoOutputError as error:
            self.error = self.in_turn(str(error))
            self.stop = stop if (stop := self._how_it_stopped()) != "completed" else "error"
        except Exception:
            if not answers.problem:
                raise
        if answers.problem:
            self.error, self.stop = self.in_turn(answers.problem), "error"
        elif not self.error and (problem := answers.unknown_name(self._capture.offered_tools)):
            self.error, self.stop = problem, "error"

    async def _take_turn(self, target: Target, send: Send, turn: Turn) -> TurnObservation:
        capture, started = self._capture, time.monotonic()
        if turn.resumes and not capture.interrupted:
            raise NoOutputError("`resume` has no pause to answer: the target is not waiting at an interrupt")
        argument = target.argument_for(turn, capture)
        capture.begin_turn(turn, argument)
        result = await send(argument)
        if isinstance(result, Mapping) and result.get(INTERRUPTS):
            capture.paused(_pauses_in(result[INTERRUPTS]))
        capture.end_turn()
        key, output = target.output_key_for(self._row), None
        try:
            output = take_output(result, key, sent=argument, interrupted=capture.interrupted)
        except NoOutputError:
            if self._is_judged(turn):
                raise
        if self.has_turns:
            capture.transcriber.note_output(output)
        observed = TurnObservation(output=output, stop=self._how_it_stopped(), duration=time.monotonic() - started)
        return observed if key else replace(observed, echoed=capture.echoed_keys(output))

    def _is_judged(self, turn: Turn) -> bool:
        return turn.has_expected or (turn is self._turns[-1] and not any(other.has_expected for other in self._turns))

    def _how_it_stopped(self) -> Stop:
        return "interrupt" if self._capture.interrupted else "limit" if self._capture.ended_at_limit else "completed"


def _pauses_in(interrupts: Any) -> dict[str, Any]:
    listed = interrupts if isinstance(interrupts, list | tuple) else ()
    return {pause.id: pause.value for pause in listed if hasattr(pause, "id")}
