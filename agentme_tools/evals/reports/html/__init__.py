"""Pages that are one file each: they load nothing, and their policy lets no script run but their own."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from agentme_tools import __version__
from agentme_tools.evals.history import wording
from agentme_tools.evals.history.series import Series
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.results import EvalRun
from agentme_tools.evals.reports import notes
from agentme_tools.evals.reports.html.cases import case_data
from agentme_tools.evals.reports.html.figures import confusion_matrix, figures, headline
from agentme_tools.evals.reports.html.trends import trend_of
from agentme_tools.evals.wording import values as text
from agentme_tools.files.plain_text import counted, printable_lines

_ASSETS = Path(__file__).parent / "assets"


def render_run_page(run: EvalRun, labels: Labels, history: Sequence[Series], project_root: Path) -> bytes:
    summary = run.summary
    return render_page(
        "run.html",
        run=run,
        summary=summary,
        headline=headline(run),
        remarks=[*run.notes, *notes.caveats(run), *notes.flips(run)],
        figures=figures(run),
        basis=" ".join([*notes.pass_rate_basis(run), notes.metric_basis(summary)]),
        matrix=confusion_matrix(summary),
        trends=[trend_of(series, this_run=run.run_id) for series in history if series.runs],
        cases=case_data(run, labels),
        opener=notes.how_to_open(run, project_root),
    )


def render_history_page(history: Sequence[Series], tail: int | None = None) -> bytes:
    trends = [trend_of(series, tail) for series in history if series.runs]
    evals: dict[str, list[Any]] = {}
    for trend in trends:
        evals.setdefault(trend.eval_name, []).append(trend)
    return render_page(
        "history.html",
        trends=trends,
        evals=evals,
        regressed=[trend for trend in trends if trend.latest.failing],
        faults=[fault for series in history for fault in series.faults],
    )


def render_page(template: str, **values: Any) -> bytes:
    """A page with `cases` among its values gets the script that shows them."""
    script = "\n".join(map(_asset, ("elements.js", "detail.js", "cases.js"))) if "cases" in values else ""
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable_lines(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {"text": text, "wording": wording, "counted": counted, "version": __version__}
    environment.filters |= {"percent": "{:.2%}".format, "count": "{:,}".format}
    page = environment.get_template(template).render(
        style=Markup(_asset("page.css")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        **values,
    )
    # As ASCII, the page survives a shell or a mail program that changes its encoding.
    return page.encode("ascii", "xmlcharrefreplace")


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="ascii")
