"""Importing the target, and checking it against the settings and the rows, before its first call."""

from collections.abc import Collection, Iterator, Sequence

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, shorten, show
from agentme_tools.evals.model.output_path import parse_output_path
from agentme_tools.evals.model.row import Case, Row
from agentme_tools.evals.running.given_tools import GivenTools
from agentme_tools.evals.running.importing import import_target, place_in_script
from agentme_tools.evals.running.targets import Target, make_target
from agentme_tools.evals.running.tool_search import reachable_tools
from agentme_tools.evals.stages.plan import Plan


def load_target(plan: Plan, cases: Sequence[Case]) -> Target:
    """Import the target and let the script prepare it. A run that calls nothing needs neither."""
    settings = plan.settings
    found = settings.chosen_target
    if isinstance(found, str):
        found = import_target(found, plan.folder, plan.project_root)
    target = make_target(found, settings)
    _require_known_keys(plan, target)
    if plan.golden and not target.takes_fixtures:
        _refuse_fixtures(cases)
    if settings.prepare:
        try:
            settings.prepare()
        except (Exception, SystemExit) as error:
            raise AgentmeError(str(error) or f"`prepare` raised {type(error).__name__}.") from error
    _require_runnable_rows(target, found, list({case.row.id: case.row for case in cases}.values()))
    return target


def _require_known_keys(plan: Plan, target: Target) -> None:
    """A graph drops an input that it doesn't know, and a mistyped output key would cost every answer."""
    for name, known in (("input_key", target.input_keys), ("output_key", target.output_keys)):
        key = getattr(plan.settings, name)
        if key is None or known is None or key in known:
            continue
        if (first := str(parse_output_path(key)[0]) if name == "output_key" and key else key) not in known:
            advice = did_you_mean(first, known) or f" It has {shorten(', '.join(known), 200)}."
            place, side = place_in_script(key, plan.folder), name.removesuffix("_key")
            raise AgentmeError(f"{place}`{name}` is {show(key)}, which is no key of the graph's {side}.{advice}")


def _refuse_fixtures(cases: Sequence[Case]) -> None:
    """Without its mocks, the target would call the real systems."""
    if row := next((case.row for case in cases if case.row.fields.get("mock_fixtures")), None):
        advice = "Make the target a function with a parameter `fixtures`, and build its mocks from that."
        raise InvalidFilesError([Fault(row.path, row.line, f"Nothing takes this entry's `mock_fixtures`. {advice}")])


def _require_runnable_rows(target: Target, found: object, rows: Sequence[Row]) -> None:
    faults = [Fault(row.path, row.line, problem) for row in rows for problem in target.problems_with(row)]
    if not faults and any(row.given.tools for row in rows):
        known = reachable_tools(found)
        target.given_tools = GivenTools(rows, known)
        faults += _unknown_tools(rows, known) if target.lists_its_tools else ()
    if faults:
        raise InvalidFilesError(faults)


def _unknown_tools(rows: Sequence[Row], known: Collection[str]) -> Iterator[Fault]:
    for row in rows:
        for name in row.given.tools:
            if name not in known:
                advice = did_you_mean(name, known) or f" It has {shorten(', '.join(sorted(known)), 200) or 'none'}."
                message = f"`given.tools` names {show(name)}, which is no tool of the target.{advice}"
                yield Fault(row.path, row.line, message)
