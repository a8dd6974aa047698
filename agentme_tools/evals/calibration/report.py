"""A calibration as text for a terminal, and as JSON."""

from collections.abc import Iterator
from typing import Any

from agentme_tools.evals.calibration.agreement import Calibration, JudgeAgreement, Share
from agentme_tools.evals.model.results import Metric
from agentme_tools.evals.wording.columns import align
from agentme_tools.evals.wording.messages import shown_actual, shown_input
from agentme_tools.evals.wording.values import MISSING, format_interval, format_value, one_line
from agentme_tools.files.plain_text import counted, printable

_LISTED = 20
_WORDS = {True: "pass", False: "fail"}


def render_calibration(calibration: Calibration, *, every_case: bool) -> str:
    run = calibration.judged.run
    blocks = [printable(f"{run.name}, run {run.run_id} of {run.started}")]
    for judge in calibration.judges:
        blocks += ["\n".join(_figures(judge)), "\n".join(_disagreements(judge, None if every_case else _LISTED))]
    left_out = [
        _ids("Without a label", calibration.unlabelled),
        _ids("Left out, since the output has changed after it was labelled", calibration.stale),
    ]
    return "\n\n".join(filter(None, [*blocks, "\n".join(filter(None, left_out))]))


def export_calibration(calibration: Calibration) -> dict[str, Any]:
    run = calibration.judged.run
    return {
        "version": 1,
        "eval": run.name,
        "run_id": run.run_id,
        "scorers": [_export_judge(judge) for judge in calibration.judges],
        "unlabelled": calibration.unlabelled,
        "stale": calibration.stale,
    }


def _figures(judge: JudgeAgreement) -> Iterator[str]:
    yield printable(f"{judge.judge.name} (passes from a score of {judge.judge.threshold:g})")
    rows = [
        _share_cells("Agreement", judge.agreement, "that were compared"),
        ["Cohen's kappa", MISSING if judge.kappa is None else f"{judge.kappa:.2f}", "", ""],
        _share_cells("False passes", judge.false_passes, "that the person failed"),
        _share_cells("False fails", judge.false_fails, "that the person passed"),
    ]
    yield align(["Figure", "Value", "95% CI", "Cases"], rows, "  ")
    if judge.agreement.out_of and not (judge.false_passes.out_of and judge.false_fails.out_of):
        yield "  The labels are all alike. Only cases of both kinds show whether the judge tells them apart."
    if judge.unscored:
        yield f"  {_ids('Labelled, but not scored by this judge', judge.unscored)}"


def _share_cells(name: str, share: Share, which: str) -> list[str]:
    metric = Metric(share.value, share.interval)
    return [name, format_value(metric), format_interval(metric), f"{share.cases:,} of the {share.out_of:,} {which}"]


def _disagreements(judge: JudgeAgreement, limit: int | None) -> Iterator[str]:
    if judge.disagreements:
        yield f"  Disagreements ({len(judge.disagreements):,})"
    for case, score, person in judge.disagreements[:limit]:
        verdicts = f"person: {_WORDS[person]}, judge: {_WORDS[not person]} ({score.value:g})"
        yield f"    {one_line(case.id, 80)}  {verdicts}"
        for name, value in (("input", shown_input(case)), ("actual", shown_actual(case)), ("judge", score.reason)):
            yield f"      {name:<7} {one_line(value, 300)}"
    if limit and len(judge.disagreements) > limit:
        yield f"    … and {len(judge.disagreements) - limit:,} more. --all lists them."


def _ids(title: str, ids: list[str]) -> str:
    return f"{title}: {counted(len(ids), 'case')} ({one_line(', '.join(ids), 200)})." if ids else ""


def _export_judge(judge: JudgeAgreement) -> dict[str, Any]:
    shares = {"agreement": judge.agreement, "false_passes": judge.false_passes, "false_fails": judge.false_fails}
    return {
        "name": judge.judge.name,
        "threshold": judge.judge.threshold,
        "kappa": judge.kappa,
        **{
            name: {"value": share.value, "interval": share.interval, **share._asdict()}
            for name, share in shares.items()
        },
        "disagreements": [
            {
                "id": case.id,
                "label": _WORDS[person],
                "judge": _WORDS[not person],
                "score": score.value,
                "reason": score.reason,
            }
            for case, score, person in judge.disagreements
        ],
        "unscored": judge.unscored,
    }
