"""The pages, in a real browser."""

import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from agentme_tools.evals.compare.page import render_comparison_page
from agentme_tools.evals.compare.pairing import compare_runs
from agentme_tools.evals.history.entry import Entry
from agentme_tools.evals.history.series import Series, accept_latest
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.observation import NodeVerdict, Observation, ToolCall, TurnObservation
from agentme_tools.evals.model.results import CaseScore, ScorerInfo, TurnResult
from agentme_tools.evals.model.transcript import Step
from agentme_tools.evals.reports.html import render_history_page, render_run_page
from agentme_tools.evals.reports.html.trends import trend_of
from agentme_tools.evals.scorers.exact_diff.comparison import Difference
from tests.support.eval_results import case, eval_run
from tests.support.histories import History

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
MARKUP = "</script><!--<script>window.ran=1</script>'\"><img src=x.png onerror=window.ran=1>&amp;{{ 7*7 }}"
EQUALS = ScorerInfo(name="equals", type="equals", gate=True, description="The answer is the right one.")
LABELS = ("refund", "exchange")


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    """Open a page or a run's. Whatever the test does, the page must log nothing and request nothing."""
    events, pages = [], []

    def show(content, history=(), **options):
        if not isinstance(content, bytes):
            content = render_run_page(content, Labels(content.summary.labels), history, tmp_path)
        file = tmp_path / f"page{len(pages)}.html"
        file.write_bytes(content)
        pages.append(page := browser.new_page(**options))
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda request: request.url == file.as_uri() or events.append(request.url))
        page.goto(file.as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert events == []


def triage(count):
    """Every tenth refund is taken for an exchange."""
    cases = [case(n, LABELS[n % 2], "exchange" if n % 10 == 0 else LABELS[n % 2]) for n in range(1, count + 1)]
    return eval_run(cases, LABELS, min_accuracy=0.95)


def ids(page):
    return page.locator("tr.case .opener span:last-child").all_inner_texts()


def test_the_outcome_and_its_figures(show):
    run = triage(20)
    page = show(run)
    assert "FAIL Accuracy is 0.90, under its threshold of 0.95." in " ".join(page.inner_text("#outcome").split())
    gauge = page.locator("#metrics .gauge").first
    marks = ((".interval", "x1"), (".interval", "x2"), (".threshold", "x1"), ("circle", "cx"))
    drawn = [float(gauge.locator(mark).get_attribute(name).rstrip("%")) / 100 for mark, name in marks]
    assert drawn == pytest.approx([*run.summary.accuracy.interval, 0.95, 0.9], abs=1e-4)
    assert page.locator(".matrix td").all_inner_texts() == ["8", "2", "0", "10"]


def test_five_thousand_cases_are_paged_and_filtered(show):
    page = show(triage(5000))
    assert page.evaluate("document.querySelectorAll('*').length") < 2000
    assert ids(page)[:2] == ["010", "020"]
    page.click("#next")
    assert ids(page)[0] == "510"
    page.fill("#filter", "QUESTION 499")
    assert ids(page) == ["4990", "499", "1499", "2499", "3499", "4499", *map(str, range(4991, 5000))]
    page.click("[data-outcome=failed]")
    assert ids(page) == ["4990"]
    page.fill("#filter", "nowhere")
    assert page.inner_text("#rows").strip() == "No case matches."
    page.click(".matrix td.passed button")
    assert page.inner_text("#shown").startswith("2,000 of 5,000")
    page.click("#cell")
    assert page.inner_text("#shown").startswith("5,000 of 5,000")


def test_a_case_opens_to_its_reasons_differences_and_path(show):
    seen = Observation(
        output="ships on Friday",
        nodes=("draft_llm", "evaluate_tone", "draft_llm"),
        tools=(ToolCall("find_order", {"id": 2**63 + 1}),),
        verdicts=(NodeVerdict("evaluate_tone", "WARNING", ({"level": "WARNING", "title": "Curt"},)),),
    )
    details = {"count": 3, "differences": [Difference(("total",), "changed", 10, "10").to_json()]}
    by_path = CaseScore(ScorerInfo(name="totals", type="exact-diff"), 0, "The total differs.", details)
    scores = (CaseScore(EQUALS, 0, "Not the same."), by_path, CaseScore(replace(EQUALS, name="tone"), None, "Timeout."))
    page = show(eval_run([case(1, "ships on Monday", outcome="failed", observation=seen, scores=scores)]))
    assert "The answer is the right one." in page.inner_text("#scorers")
    assert "1 WARNING" in " ".join(page.inner_text("#verdicts").split())
    assert page.locator("#confusion").count() == 0
    page.locator(".opener").press("Enter")
    assert page.locator("mark").all_inner_texts() == ["Monday", "Friday"]
    assert page.locator(".differences td").all_inner_texts() == ["total", "changed", "10", '"10"']
    assert page.locator(".path li").all_inner_texts() == list(seen.nodes)
    for text in ("it differs", "Not the same.", "Timeout.", "2 more", str(2**63 + 1), "Curt"):
        assert text in page.inner_text(".detail")
    page.click("tr.case .input")
    assert page.locator(".detail").count() == 0


def support_chat(last_reply):
    """A conversation with a subagent, and with a refund that ran once it was approved."""
    approval = {"action_requests": [{"name": "issue_refund", "args": {"id": 1}}], "review_configs": []}
    inside = (Step(kind="reply", agent="policy", content="Within 30 days.", input_tokens=5, output_tokens=1),)
    transcript = (
        Step(kind="user", content={"messages": [{"role": "user", "content": "Refund it?"}]}),
        Step(kind="reply", content="", input_tokens=1200, output_tokens=9, duration=0.25),
        Step(kind="tool", name="task", arguments={}, content="Allowed.", duration=2, steps=inside),
        Step(
            kind="tool",
            name="issue_refund",
            arguments={"id": 1},
            content="Paid.",
            status="given",
            started=4,
            duration=0,
        ),
        Step(kind="pause", content=approval, started=2),
        Step(kind="answer", turn=2, content={"decisions": [{"type": "approve"}]}, started=3),
        Step(kind="reply", turn=2, content=last_reply),
    )
    outputs = (TurnObservation(stop="interrupt", duration=2.5), TurnObservation(output=last_reply))
    seen = Observation(output=last_reply, turns=outputs, transcript=transcript, trace_id="tr-1")
    outcome = "passed" if "refunded" in last_reply else "failed"
    says = CaseScore(ScorerInfo(name="says-it", type="contains"), float(outcome == "passed"), "Looked for it.")
    scores = (says, CaseScore(ScorerInfo(name="finished", type="completion"), 1, "It ended."))
    turns = (TurnResult(number=2, expected="refunded", output=last_reply, scores=(says,), outcome=outcome),)
    sent = ["Refund it?", {"resume": transcript[5].content}]
    return case(1, "refunded", outcome=outcome, input=sent, observation=seen, scores=scores, turns=turns, tags=("pay",))


def words(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def test_a_conversation_opens_as_a_transcript_with_each_turns_scores(show):
    page = show(eval_run([support_chat("I can't."), case(2)], tracking_uri="https://mlflow.example/"))
    assert words(page.locator(".case .input"))[0] == "Refund it? → [approve]"
    page.locator(".opener").first.click()
    assert words(page.locator(".turn h5")) == ["Turn 1 1,205 → 10 tokens · 2.5 s", "Turn 2 ✗ failed 0 ms"]
    assert words(page.locator(".turn > .steps > .step")) == [
        "User Refund it?",
        "Agent calls task 1,200 → 9 tokens · 250 ms",
        "Tool task {} Subagent policy, 1 step policy Within 30 days. 5 → 1 tokens Allowed. 2.0 s",
        'Pause May it call issue_refund {"id": 1}? As sent',
        "Answer approve As sent",
        'Tool issue_refund {"id": 1} given by the row Paid. 0 ms',
        "Agent I can't.",
    ]
    assert words(page.locator(".turn").last.locator(".judged")) == ["Expected refunded ✗ 0.00 says-it Looked for it."]
    assert words(page.locator(".findings .lines")) == ["✓ 1.00 finished It ended."]
    address = "https://mlflow.example/#/experiments/1/traces?selectedEvaluationId=tr-1"
    assert page.get_attribute("a.trace", "href") == address
    page.fill("#filter", "within 30")
    assert ids(page) == ["001"]


def test_tags_have_their_figures_and_filter_the_cases(show):
    page = show(eval_run([case(1, tags=("a", MARKUP)), case(2, output="no", tags=("a",)), case(3)]))
    assert words(page.locator("#tags .figure"))[1] == "a 2 cases, 95% CI [0.09, 0.91] 0.50"
    assert "Precision" not in page.inner_text("#metrics")
    page.locator("#tags button").first.click()
    assert (ids(page), page.input_value("#tag")) == (["001"], MARKUP)
    page.select_option("#tag", "a")
    assert ids(page) == ["002", "001"]
    page.select_option("#tag", "")
    assert len(ids(page)) == 3


def test_two_runs_are_shown_side_by_side(show):
    before = eval_run([support_chat("It is refunded."), case(2), case(3, output="no"), case(4, output="no")])
    cases = [support_chat(MARKUP), case(2), case(3), case(4, output="never")]
    content = render_comparison_page(compare_runs(before, eval_run(cases, variant=MARKUP, params={MARKUP: MARKUP})))
    page = show(content)
    assert "This could be noise" in page.inner_text("#outcome")
    assert words(page.locator("[data-outcome]")) == ["All 4", "Broke 1", "Fixed 1", "Changed 1", "Same 1"]
    assert ids(page) == ["001", "003", "004", "002"]
    assert words(page.locator(".case .before, .case .after"))[:2] == ["✓ It is refunded.", f"✗ {MARKUP}"]
    page.click("#tags button")
    page.click(".opener")
    left, right = (side.locator(".turn").last.bounding_box() for side in page.locator(".detail").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    phone = show(content, viewport={"width": 360, "height": 700})
    phone.locator(".opener").first.click()
    assert phone.evaluate("[window.ran, document.images.length, document.documentElement.scrollWidth]") == [
        None,
        0,
        360,
    ]
    assert words(show(content, java_script_enabled=False).locator("#plain li"))[1] == "003 fixed: no → yes"


def test_users_text_stays_text_and_fits_a_phone(show, tmp_path):
    history = History(tmp_path)
    history.record(0.9, 0.5, description=MARKUP, unit=MARKUP[:32])
    scorer = ScorerInfo(name=MARKUP, type="function", description=MARKUP)
    verdict = NodeVerdict(MARKUP, "ERROR", ({"level": "ERROR", "title": MARKUP, "fix": MARKUP},))
    awkward = "w" * 30_000 + "\ud800\0"
    seen = Observation(output=awkward, nodes=(MARKUP,), tools=(ToolCall(MARKUP, MARKUP),), verdicts=(verdict,))
    scores = (CaseScore(scorer, 0, MARKUP, {MARKUP: MARKUP}), CaseScore(EQUALS, 0, "\ud800"))
    bad = case(1, MARKUP, outcome="failed", id=MARKUP, input=MARKUP, reason=MARKUP, observation=seen, scores=scores)
    run = eval_run([bad], (MARKUP, "b"), name=MARKUP, model=MARKUP + "\ud800", notes=(MARKUP,), script=MARKUP)
    phone = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    page = show(run, [history.series()], **phone)
    page.click(".matrix td.failed button")
    page.click(".opener")
    assert page.locator(".detail pre").first.inner_text() == page.inner_text("h1") == MARKUP
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 24)"
    for each in (page, show(render_history_page([history.series()]), **phone)):
        assert MARKUP in each.inner_text(".trend")
        assert each.evaluate("[window.ran, document.images.length]") == [None, 0]
        assert each.evaluate("document.documentElement.scrollWidth") == 360


def test_trends_mark_baselines_regressions_acceptances_and_new_datasets(show, tmp_path):
    history = History(tmp_path)
    history.record(0.9, 0.5, 0.6)
    accept_latest(history.series())
    history.record(0.6, 0.4, dataset="d2")
    page = show(render_history_page([history.series(), history.series("f1")]))
    assert "score regressed: 0.4 against a baseline of 0.6" in page.inner_text("#outcome")
    chart = page.locator("#eval-basic__score .chart")
    counts = {mark: chart.locator(f".{mark}").count() for mark in ("point", "baseline", "regressed", "accepted")}
    assert counts == {"point": 5, "baseline": 4, "regressed": 2, "accepted": 1}
    assert chart.locator(".dataset").count() == 1


def test_without_scripts_the_failures_are_still_listed(show):
    page = show(triage(20), java_script_enabled=False)
    assert page.locator("#plain li").all_inner_texts() == ["010 failed: it differs", "020 failed: it differs"]


def test_a_run_that_measured_nothing_and_one_with_very_many_labels(show):
    lost = case(1, outcome="inconclusive", reason="429", observation=Observation(error="429", stop="unavailable"))
    page = show(eval_run([lost]))
    page.click(".opener")
    assert "Nothing was measured" in page.inner_text("#outcome")
    assert "The target gave no answer." in page.inner_text(".detail")
    labels = [f"label {number}" for number in range(100)]
    page = show(eval_run([case(n, label, labels[0 if n == 7 else n]) for n, label in enumerate(labels)], labels))
    page.click("#confusion td button")
    assert ids(page) == ["007"]


@given(st.lists(st.floats(-1e300, 1e300) | st.sampled_from([0.0, 1.0]), min_size=1, max_size=4), st.floats(0, 1e-6))
def test_a_chart_spans_any_values(tmp_path_factory, values, nudge):
    line = {"ts": "2026-12-01", "run_id": "a", "regressed": False}
    for each in (values, [values[0], values[0] * (1 + nudge)]):
        runs = tuple(Entry.from_json(line | {"value": value}) for value in each)
        trend = trend_of(Series(tmp_path_factory.getbasetemp(), runs))
        assert 2 <= len({label for _, label in trend.ticks}) == len(trend.ticks) <= 7
        heights = [point.y for point in sorted(trend.points, key=lambda point: point.run.value)]
        assert heights == sorted(heights, reverse=True)
