"""Tools for teams that ship LangGraph workflows."""

from importlib import import_module

__version__ = "0.1.0"

__all__ = [
    "FindingLevel",
    "JudgeFinding",
    "JudgeReplyError",
    "JudgeVerdict",
    "ServiceRun",
    "WorkflowRun",
    "aask_judge",
    "ask_judge",
    "judge",
    "log_verdict",
    "service_run",
    "workflow_run",
]

TYPE_CHECKING = False  # spares the import of typing
if TYPE_CHECKING:
    from agentme_tools.conventions import FindingLevel
    from agentme_tools.runtime.judges.asking import JudgeReplyError, aask_judge, ask_judge
    from agentme_tools.runtime.judges.judging import judge, log_verdict
    from agentme_tools.runtime.runs.run import WorkflowRun, workflow_run
    from agentme_tools.runtime.runs.service import ServiceRun, service_run
    from agentme_tools.runtime.verdicts.model import JudgeFinding, JudgeVerdict
else:
    _HOMES = {
        "FindingLevel": "conventions",
        "JudgeFinding": "runtime.verdicts.model",
        "JudgeReplyError": "runtime.judges.asking",
        "JudgeVerdict": "runtime.verdicts.model",
        "ServiceRun": "runtime.runs.service",
        "WorkflowRun": "runtime.runs.run",
        "aask_judge": "runtime.judges.asking",
        "ask_judge": "runtime.judges.asking",
        "judge": "runtime.judges.judging",
        "log_verdict": "runtime.judges.judging",
        "service_run": "runtime.runs.service",
        "workflow_run": "runtime.runs.run",
    }

    def __getattr__(name):
        """Load a public name on first use, so that the command line never pays for pydantic."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__():
        return sorted({*globals(), *__all__})
