"""Where verdicts are sent."""

import threading
from collections import OrderedDict
from collections.abc import Callable

from agentme_tools.runtime.verdicts.model import JudgeVerdict

VerdictCallback = Callable[[str, JudgeVerdict], object]

_REMEMBERED_VERDICTS = 4096


class Destination:
    """Receives verdicts, and remembers those from `@judge` so that `log_verdict` doesn't count them again."""

    def __init__(self, *callbacks: VerdictCallback, captures: tuple[VerdictCallback, ...] = ()) -> None:
        self.captures = captures
        self._callbacks = (*callbacks, *captures)
        self._lock = threading.Lock()
        # Holding the object keeps its id from being reused.
        self._returned: OrderedDict[tuple[str, int], tuple[object, int]] = OrderedDict()

    def send(self, node: str, verdict: JudgeVerdict) -> None:
        for callback in self._callbacks:
            callback(node, verdict)

    def note_returned(self, node: str, original: object) -> None:
        key = (node, id(original))
        with self._lock:
            _, times = self._returned.pop(key, (None, 0))
            self._returned[key] = (original, times + 1)
            if len(self._returned) > _REMEMBERED_VERDICTS:
                self._returned.popitem(last=False)

    def claim_returned(self, node: str, original: object) -> bool:
        """Whether `@judge` has logged this very object. Each time that it did answers one claim."""
        key = (node, id(original))
        with self._lock:
            _, times = self._returned.pop(key, (None, 0))
            if times > 1:
                self._returned[key] = (original, times - 1)
        return times > 0
