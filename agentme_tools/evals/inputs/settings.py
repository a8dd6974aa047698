"""What an eval's script and its command line can set."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Any, ParamSpec, TypeGuard, TypeVar

from agentme_tools.errors import AgentmeError, did_you_mean

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Settings:
    script: str | Path
    """The eval's script, normally `__file__`. Its folder is the eval."""
    _: KW_ONLY
    target: object
    """`MODULE:ATTR`, anything with `invoke`, or a function, sync or async."""
    prepare: Callable[[], object] | None = None
    """Called once before the first call of the target. If it raises, the eval ends with that message."""
    input_key: str | None = None
    output_key: str | None = None
    min_accuracy: float | None = None
    min_f1: float | None = None
    """With neither threshold, every case must pass."""
    labels: Collection[Any] | None = None
    positive_label: Any = None
    scorers: Sequence[Callable[..., Any]] = ()
    metrics: Sequence[Mapping[str, Any]] = ()
    """Declarations for the metric history, with the keys of `metrics:` in evaluators.yaml."""
    judge_model: object = None
    """A chat model, a function that returns one, or a mapping from names to either."""
    model_name: str | None = None
    stand_in: bool = False
    prices: Mapping[str, tuple[float, float]] | None = None
    """For each model name, the price of a million input tokens and of a million output tokens."""
    tracing: bool = True
    concurrency: int = 8
    timeout: float = 300.0
    retries: int = 4
    repeats: int | None = None
    """By default 1, or what the saved run had."""
    limit: int | None = None
    only: Sequence[str] = ()
    resume: bool = False
    rescore: bool = False
    journal: str | Path | None = None
    junit: str | Path | None = None
    html: str | Path | None = None

    def __post_init__(self) -> None:
        for name in ("min_accuracy", "min_f1"):
            value = getattr(self, name)
            self._expect(name, value is None or (_is_number(value) and 0 <= value <= 1), "a number from 0 to 1")
        for name, least in (("concurrency", 1), ("retries", 0), ("repeats", 1), ("limit", 1)):
            value = getattr(self, name)
            unset = value is None and name in ("repeats", "limit")
            self._expect(name, unset or (type(value) is int and value >= least), f"a whole number, {least} or more")
        self._expect("timeout", _is_number(self.timeout) and self.timeout > 0, "a number of seconds above 0")
        for name in ("input_key", "output_key", "model_name"):
            self._expect(name, isinstance(getattr(self, name), str | None), "text")
        for name in ("scorers", "metrics", "only"):
            self._expect(name, isinstance(getattr(self, name), list | tuple), "a list")
        self._expect("prepare", self.prepare is None or callable(self.prepare), "a function")
        is_list = isinstance(self.labels, Collection | None) and not isinstance(self.labels, str)
        self._expect("labels", is_list, "a list")
        self._expect("prices", _are_prices(self.prices or {}), '{"model": (input, output)}, per million tokens')
        if self.resume and self.rescore:
            raise AgentmeError("--resume and --rescore exclude each other. Finish the run first, then rescore it.")
        if self.journal and not (self.resume or self.rescore):
            raise AgentmeError("--journal names a saved run. Add --resume or --rescore.")

    def _expect(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise AgentmeError(f"`{name}` must be {wanted}, not {getattr(self, name)!r}.")

    @property
    def folder(self) -> Path:
        return Path(self.script).parent.resolve()


def read_settings(script: str | Path, given: Mapping[str, Any]) -> Settings:
    known = [field.name for field in fields(Settings)]
    for name in given:
        if name not in known:
            raise AgentmeError(f"An eval has no setting `{name}`.{did_you_mean(name, known)}")
    if "target" not in given:
        raise AgentmeError('An eval needs a target. Pass target="MODULE:ATTR", a graph or a function.')
    # The target may change the working folder.
    paths = {name: Path(given[name]).absolute() for name in ("journal", "junit", "html") if given.get(name)}
    return Settings(Path(script).absolute(), **{**given, **paths})


def with_signature_of(_: Callable[P, object]) -> Callable[[Callable[..., R]], Callable[P, R]]:
    """Show editors and type checkers the real keywords of a function that takes `**settings`."""
    return lambda function: function


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _are_prices(prices: object) -> bool:
    return isinstance(prices, Mapping) and all(
        isinstance(pair, list | tuple) and len(pair) == 2 and all(_is_number(price) and price >= 0 for price in pair)
        for pair in prices.values()
    )
