"""The shape of `evaluators.yaml`."""

from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from agentme_tools.conventions import FindingLevel
from agentme_tools.evals.inputs.config.base import KeyFaultError, Model, NonNegative, ScorerConfig, Share, Text
from agentme_tools.evals.inputs.config.custom_script import CustomScriptConfig
from agentme_tools.evals.inputs.config.exact_diff import ExactDiffConfig
from agentme_tools.evals.inputs.config.metrics import Metric


class LlmJudgeConfig(ScorerConfig):
    prompt_extension: str = Field(min_length=10, description="The criteria that the judge applies.")
    model: Text | None = Field(default=None, description="A model's name. Default: the model that the script passes.")
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    doc_label: str = Field(
        default="output", min_length=1, max_length=100, description="What the judge calls the output."
    )
    mode: Literal["continuous", "discrete"] = Field(
        default="continuous", description="continuous: a score from 0 to 1. discrete: one of `labels`."
    )
    labels: dict[Text, Share] | None = Field(default=None, description="In discrete mode: each label, and its score.")
    show_conversation: bool | None = Field(
        default=None, description="Show the judge each message and tool call. Default: only in rows with `turns`."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.prompt_extension.strip()) < 10:
            raise KeyFaultError("promptExtension", message="`promptExtension` needs 10 characters that aren't blank.")
        if self.mode == "discrete" and not self.labels:
            raise KeyFaultError("mode", message="`mode: discrete` needs `labels`, such as {good: 1, poor: 0}.")
        if self.mode == "continuous" and self.labels:
            raise KeyFaultError("labels", message="`labels` count only in discrete mode. Add `mode: discrete`.")
        return self


class TrajectoryConfig(ScorerConfig):
    of: Literal["tools", "nodes"] = Field(
        default="tools", description="Compare the tools called, or the nodes visited."
    )
    expected: list[Text] | None = Field(
        default=None, description="The path for rows that have no `expected_tools` (or `expected_nodes`) of their own."
    )


class ToolCallsConfig(ScorerConfig):
    order: Literal["exact", "in-order", "any"] = Field(
        default="in-order",
        description="exact: the expected calls follow each other directly. in-order: they keep their order.",
    )
    allow_extra: bool = Field(default=False, description="Whether calls beyond the expected ones are allowed.")
    forbidden: list[Text] = Field(default_factory=list, description="Tools that must never be called.")
    include_subagents: bool = Field(default=True, description="Whether calls made inside another tool call count.")


class ContainsConfig(ScorerConfig):
    phrases: list[Text] | None = Field(
        default=None, min_length=1, description="What the output must contain. Default: the row's `expected`."
    )
    case_sensitive: bool = False


class StepBudgetConfig(ScorerConfig):
    budget: int = Field(ge=0, description="The most steps that a case may take.")
    of: Literal["nodes", "tools"] = Field(default="nodes", description="Count the nodes visited, or the tools called.")


class VerdictConfig(ScorerConfig):
    node: Text = Field(description="The name of a judge node.")
    level: FindingLevel = Field(default="OK", description="The worst level that its last verdict may have.")


class _Entry(Model):
    name: str = Field(pattern=r"^[a-z0-9-]+$", max_length=64, description="Unique. Rows and metrics refer to it.")
    description: str = Field(default="", max_length=500, description="For non-technical readers. Reports show it.")
    weight: NonNegative | None = Field(
        default=None,
        description="Its share in a case's mean. Default: 1, but 0 for the gates that check how the run went.",
    )
    severity: Literal["soft", "gate"] = Field(default="soft", description="A gate below its threshold fails the case.")
    threshold: Share | None = Field(
        default=None, description="Default: `passThreshold`, but 1 for a gate that uses no model."
    )

    weightless_as_gate: ClassVar[bool] = False

    @property
    def resolved_weight(self) -> float:
        if self.weight is not None:
            return self.weight
        return 0.0 if self.weightless_as_gate and self.severity == "gate" else 1.0

    @model_validator(mode="before")
    @classmethod
    def _no_config_is_an_empty_one(cls, data: Any) -> Any:
        return {**data, "config": {}} if isinstance(data, dict) and data.get("config") is None else data


class _Check(_Entry):
    severity: Literal["soft", "gate"] = Field(default="gate", description="A gate below its threshold fails the case.")

    # An easy check must not lift a wrong answer's mean.
    weightless_as_gate = True


class ExactDiff(_Entry):
    """A deep comparison with `expected`: 1 if nothing differs, else 0."""

    type: Literal["exact-diff"]
    config: ExactDiffConfig = Field(default_factory=ExactDiffConfig)


class LlmJudge(_Entry):
    """A model scores the output by your criteria."""

    type: Literal["llm-judge"]
    config: LlmJudgeConfig


class CustomScript(_Entry):
    """Your Python function, in a process of its own with limits on time and memory."""

    type: Literal["custom-script"]
    config: CustomScriptConfig


class Trajectory(_Entry):
    """How closely the tools called, or the nodes visited, follow the expected path."""

    type: Literal["trajectory"]
    config: TrajectoryConfig = Field(default_factory=TrajectoryConfig)

    weightless_as_gate = True


class ToolCalls(_Check):
    """1 if the tools called, and their arguments, are the row's `expected_tools`."""

    type: Literal["tool-calls"]
    config: ToolCallsConfig = Field(default_factory=ToolCallsConfig)


class Contains(_Check):
    """The share of the required phrases that the output contains."""

    type: Literal["contains"]
    config: ContainsConfig = Field(default_factory=ContainsConfig)


class Completion(_Check):
    """1 if the run ended normally, not at an interrupt or a limit."""

    type: Literal["completion"]
    config: ScorerConfig = Field(default_factory=ScorerConfig)


class StepBudget(_Check):
    """1 within the budget, else budget / used."""

    type: Literal["step-budget"]
    config: StepBudgetConfig


class Verdict(_Check):
    """1 if a judge node's last verdict is no worse than a level."""

    type: Literal["verdict"]
    config: VerdictConfig


Entry = ExactDiff | LlmJudge | CustomScript | Trajectory | ToolCalls | Contains | Completion | StepBudget | Verdict
ENTRY_MODELS: dict[str, type[Entry]] = {
    get_args(model.model_fields["type"].annotation)[0]: model for model in get_args(Entry)
}


class Evaluators(Model):
    """The scorers and metrics of one eval."""

    pass_threshold: Share | None = Field(default=None, description="The weighted mean that a case needs. Default: 0.7.")
    evaluators: list[Annotated[Entry, Field(discriminator="type")]] = Field(default_factory=list)
    metrics: list[Metric] = Field(default_factory=list)

    @property
    def stated_pass_threshold(self) -> float | None:
        """`passThreshold`, else the weighted mean of the entries' legacy values."""
        from fractions import Fraction

        if self.pass_threshold is not None:
            return self.pass_threshold
        # In fractions, so that the mean of 0.8 and 0.8 is no hair above 0.8.
        legacy = [
            (Fraction(str(entry.resolved_weight)), Fraction(str(entry.config.pass_threshold)))
            for entry in self.evaluators
            if entry.config.pass_threshold is not None
        ]
        total = sum(weight for weight, _ in legacy)
        return float(sum(weight * value for weight, value in legacy) / total) if total else None
