"""Importing the target, and checking it against the settings and the rows, before its first call."""

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.model.faults import shorten, show
from agentme_tools.evals.running.importing import import_target, place_in_script
from agentme_tools.evals.running.target import Target, graph_keys
from agentme_tools.evals.stages.plan import Plan


def load_target(plan: Plan) -> Target:
    """Import the target and let the script prepare it. A run that calls nothing needs neither."""
    settings = plan.settings
    found = settings.chosen_target
    if isinstance(found, str):
        found = import_target(found, plan.folder, plan.project_root)
    target = Target(found, settings.input_key, settings.output_key)
    _require_known_keys(plan, found)
    if settings.prepare:
        try:
            settings.prepare()
        except (Exception, SystemExit) as error:
            raise AgentmeError(str(error) or f"`prepare` raised {type(error).__name__}.") from error
    return target


def _require_known_keys(plan: Plan, target: object) -> None:
    """A graph drops an input that it doesn't know, and a mistyped output key would cost every answer."""
    for name, known in zip(("input_key", "output_key"), graph_keys(target), strict=True):
        key = getattr(plan.settings, name)
        if key is not None and known is not None and key not in known:
            advice = did_you_mean(key, known) or f" It has {shorten(', '.join(known), 200)}."
            place, side = place_in_script(key, plan.folder), name.removesuffix("_key")
            raise AgentmeError(f"{place}`{name}` is {show(key)}, which is no key of the graph's {side}.{advice}")
