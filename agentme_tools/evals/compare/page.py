"""A comparison as an HTML page, with the two runs of each case side by side."""

from typing import Any

from agentme_tools.evals.compare.pairing import Comparison, Pair
from agentme_tools.evals.compare.report import SIGNIFICANCE, caveats, left_out, run_flags, verdict_and_evidence
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.reports.html import render_page
from agentme_tools.evals.reports.html.cases import one_case

_LOOKS = {"broke": ("failed", "↓"), "fixed": ("passed", "↑"), "changed": ("info", "≠"), "same": ("same", "=")}


def render_comparison_page(comparison: Comparison) -> bytes:
    groups = {"broke": comparison.broke, "fixed": comparison.fixed, "changed": [], "same": []}
    for pair in (*comparison.still_failing, *comparison.still_passing):
        groups["same" if _outputs(pair, 0) == _outputs(pair, 1) else "changed"].append(pair)
    variants = [comparison.before.variant or "baseline", comparison.after.variant or "baseline"]
    verdict, evidence = verdict_and_evidence(comparison)
    is_significant = comparison.p_value is not None and comparison.p_value < SIGNIFICANCE
    remarks = [*left_out(comparison), *caveats(comparison)]
    if groups["changed"]:
        remarks.insert(0, "A changed case has another output, but the same outcome.")
    return render_page(
        "compare.html",
        comparison=comparison,
        titles=["Before", "After"] if variants[0] == variants[1] else variants,
        verdict=verdict,
        evidence=evidence[:1].upper() + evidence[1:],
        tone=("failed" if len(comparison.broke) > len(comparison.fixed) else "passed") if is_significant else "neutral",
        counts={change: len(pairs) for change, pairs in groups.items()},
        remarks=remarks,
        run_flags=run_flags,
        cases=[_paired_case(change, pair, comparison) for change, pairs in groups.items() for pair in pairs],
    )


def _outputs(pair: Pair, side: int) -> list[Any]:
    seen = pair[side].observation
    return [seen.output, seen.error, *(turn.output for turn in seen.turns)]


def _paired_case(change: str, pair: Pair, comparison: Comparison) -> dict[str, Any]:
    sides = [one_case(pair.before, comparison.before, Labels()), one_case(pair.after, comparison.after, Labels())]
    shared: dict[str, Any] = {key: sides[1][key] for key in ("id", "input", "tags") if key in sides[1]}
    tone, mark = _LOOKS[change]
    return {**shared, "change": change, "tone": tone, "mark": mark, "sides": sides}
