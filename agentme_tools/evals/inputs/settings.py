"""What an eval's script and its command line can set."""

import hashlib
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any, ParamSpec, TypeGuard, TypeVar

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.inputs.dataset.conversations import config_problems

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Settings:
    script: str | Path
    """The eval's script, normally `__file__`. Its folder is the eval."""
    target: object = None
    """`MODULE:ATTR`, anything with `invoke`, or a function, sync or async. By default, the first of `variants`."""
    _: KW_ONLY
    variants: Mapping[str, object] | None = None
    """Other targets to try, by name."""
    variant: str | None = None
    params: Mapping[str, Any] | None = None
    """What the target was made with, such as a prompt's version. It is logged, and tells saved runs apart."""
    prepare: Callable[[], object] | None = None
    """Called once before the first call of the target. If it raises, the eval ends with that message."""
    input_key: str | None = None
    output_key: str | None = None
    """A key of the result, or a path into it, such as `messages[-1]`."""
    context: Any = None
    config: Mapping[str, Any] | None = None
    """These two go to each call of the target. A row's `given` overrides their keys."""
    min_accuracy: float | Mapping[str, float] | None = None
    min_f1: float | Mapping[str, float] | None = None
    """With neither threshold, every case must pass. A golden eval takes these two, and `scorers`, by type too."""
    min_accuracy_by_tag: Mapping[str, float] | None = None
    labels: Collection[Any] | None = None
    positive_label: Any = None
    scorers: Sequence[object] | Mapping[str, Sequence[object]] = ()
    """Functions, and `BinaryJudge`s."""
    metrics: Sequence[Mapping[str, Any]] = ()
    """Declarations for the metric history, with the keys of `metrics:` in evaluators.yaml."""
    judge_model: object = None
    """A chat model, a function that returns one, or a mapping from names to either."""
    embeddings: object = None
    """A LangChain `Embeddings`, or a function from texts to vectors, for outputs that must agree with each other."""
    min_similarity: float | Mapping[str, float] | None = None
    agreement: str | Mapping[str, str] | None = None
    """`semantic_similarity`, `llm_judge` or `exact_match`. By default, the first that the script has the means for."""
    convergence_tolerance: float = 2.0
    """The percentage points by which a golden eval's figures may move, and still count as stable."""
    model_name: str | None = None
    stand_in: bool = False
    prices: Mapping[str, Sequence[float]] | None = None
    """For each model name, the prices of a million tokens: input, output, and optionally cache reads and writes."""
    experiment: str | None = None
    """The MLflow experiment. By default the eval's name, with underscores."""
    tracing: bool = True
    concurrency: int = 8
    timeout: float = 300.0
    retries: int = 4
    repeats: int | None = None
    """By default 1, or what the saved run had. In a golden eval it is for `repeatability` alone, and by default 3."""
    limit: int | None = None
    only: Sequence[str] = ()
    tag: str | Sequence[str] = ()
    type: str | None = None
    groups: str | Sequence[str] = ()
    human_review: bool = False
    resume: bool = False
    reuse: bool = False
    rescore: bool = False
    journal: str | Path | None = None
    junit: str | Path | None = None
    html: str | Path | None = None

    def __post_init__(self) -> None:
        for name in ("min_accuracy", "min_f1"):
            value = getattr(self, name)
            values = value.values() if isinstance(value, Mapping) else [] if value is None else [value]
            self._expect(name, all(map(is_share, values)), "a number from 0 to 1")
        self._expect("convergence_tolerance", _is_number(self.convergence_tolerance), "a number")
        for name, least in (("concurrency", 1), ("retries", 0), ("repeats", 1), ("limit", 1)):
            value = getattr(self, name)
            unset = value is None and name in ("repeats", "limit")
            self._expect(name, unset or (type(value) is int and value >= least), f"a whole number, {least} or more")
        self._expect("timeout", _is_number(self.timeout) and self.timeout > 0, "a number of seconds above 0")
        for name in ("input_key", "output_key", "model_name", "variant", "type"):
            self._expect(name, isinstance(getattr(self, name), str | None), "text")
        is_name = self.experiment is None or (isinstance(self.experiment, str) and bool(self.experiment.strip()))
        self._expect("experiment", is_name, "the name of an MLflow experiment")
        self._expect("scorers", all(isinstance(listed, list | tuple) for listed in self._scorer_lists), "a list")
        for name in ("metrics", "only"):
            self._expect(name, isinstance(getattr(self, name), list | tuple), "a list")
        for name in ("tag", "groups"):
            self._expect(name, isinstance(getattr(self, name), str | list | tuple), "a list")
        self._expect("variants", _is_named(self.variants), '{"name": target}')
        self._expect("params", _is_named(self.params), '{"name": value}')
        by_tag = self.min_accuracy_by_tag
        are_shares = _is_named(by_tag) and all(map(is_share, (by_tag or {}).values()))
        self._expect("min_accuracy_by_tag", are_shares, '{"tag": a number from 0 to 1}')
        self._expect("config", isinstance(self.config, Mapping | None), "a dict")
        for problem in config_problems(self.config or {}, "config"):
            raise AgentmeError(problem)
        self._expect("prepare", self.prepare is None or callable(self.prepare), "a function")
        is_list = isinstance(self.labels, Collection | None) and not isinstance(self.labels, str)
        self._expect("labels", is_list, "a list")
        self._expect(
            "prices",
            _are_prices(self.prices or {}),
            '{"model": (input, output[, cache read[, cache write]])}, per million tokens',
        )
        if self.resume and self.rescore:
            raise AgentmeError("--resume and --rescore exclude each other. Finish the run first, then rescore it.")
        if self.reuse and (self.resume or self.rescore):
            raise AgentmeError("--reuse excludes --resume and --rescore. Alone, it takes all that can be kept.")
        if self.journal and not (self.resume or self.rescore or self.reuse):
            raise AgentmeError("--journal names a saved run. Add --resume, --rescore or --reuse.")
        if self.target is None and not self.variants:
            raise AgentmeError('An eval needs a target. Pass target="MODULE:ATTR", a graph or a function.')
        if self.variant is not None and self.variant not in (known := self.variants or {}):
            listed = f" It has {', '.join(known)}." if known else ' Pass variants={"name": target} in the script.'
            raise AgentmeError(
                f"The eval has no variant `{self.variant}`.{did_you_mean(self.variant, known) or listed}"
            )

    def _expect(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise AgentmeError(f"`{name}` must be {wanted}, not {getattr(self, name)!r}.")

    @property
    def every_scorer(self) -> list[object]:
        return list({id(scorer): scorer for listed in self._scorer_lists for scorer in listed}.values())

    @property
    def _scorer_lists(self) -> list[Sequence[object]]:
        return list(self.scorers.values()) if isinstance(self.scorers, Mapping) else [self.scorers]

    @property
    def chosen_variant(self) -> str | None:
        """The variant that runs. None for `target`."""
        return self.variant or (next(iter(self.variants)) if self.target is None and self.variants else None)

    @property
    def chosen_target(self) -> object:
        return self.variants[self.chosen_variant] if self.variants and self.chosen_variant else self.target

    @property
    def given_digest(self) -> str | None:
        """A hash of the data in `context` and `config`. They may hold secrets, and clients that differ in every run."""
        if self.context is None and not self.config:
            return None
        return hashlib.sha256(ascii(_data_in([self.context, self.config])).encode()).hexdigest()[:16]

    @property
    def folder(self) -> Path:
        return Path(self.script).parent.resolve()


def read_settings(script: str | Path, given: Mapping[str, Any]) -> Settings:
    known = [field.name for field in fields(Settings)]
    for name in given:
        if name not in known:
            raise AgentmeError(f"An eval has no setting `{name}`.{did_you_mean(name, known)}")
    # The target may change the working folder.
    paths = {name: Path(given[name]).absolute() for name in ("journal", "junit", "html") if given.get(name)}
    return Settings(Path(script).absolute(), **{**given, **paths})


def with_signature_of(_: Callable[P, object]) -> Callable[[Callable[..., R]], Callable[P, R]]:
    """Show editors and type checkers the real keywords of a function that takes `**settings`."""
    return lambda function: function


def _data_in(value: Any, depth: int = 6) -> Any:
    """Its plain values, with the name of its type for any other object."""
    if value is None or isinstance(value, str | int | float | Enum | Path):
        return value
    if depth and isinstance(value, list | tuple):
        return [_data_in(item, depth - 1) for item in value]
    if depth and (is_dataclass(value) or hasattr(type(value), "model_fields")):
        names = [field.name for field in fields(value)] if is_dataclass(value) else type(value).model_fields
        value = {name: getattr(value, name, None) for name in names}
    if depth and isinstance(value, Mapping):
        return {str(key): _data_in(value[key], depth - 1) for key in sorted(value, key=str)}
    return type(value).__name__


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def is_share(value: object) -> TypeGuard[float]:
    return _is_number(value) and 0 <= value <= 1


def _is_named(values: object) -> bool:
    return values is None or (isinstance(values, Mapping) and all(isinstance(name, str) and name for name in values))


def _are_prices(prices: object) -> bool:
    return isinstance(prices, Mapping) and all(
        isinstance(listed, list | tuple) and 2 <= len(listed) <= 4 and all(_is_number(p) and p >= 0 for p in listed)
        for listed in prices.values()
    )
