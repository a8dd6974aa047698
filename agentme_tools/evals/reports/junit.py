"""JUnit XML for CI: a test for each case and for each tag with a threshold, and one for the eval's own result."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from agentme_tools.evals.grading.summary import overall_result
from agentme_tools.evals.model.results import CaseResult, EvalRun, Result, Summary
from agentme_tools.evals.reports import notes
from agentme_tools.evals.wording.messages import shown_actual
from agentme_tools.evals.wording.values import (
    as_text,
    case_title,
    format_interval,
    format_thresholds,
    format_value,
    named_figures,
    one_line,
)
from agentme_tools.files.plain_text import printable_lines

_VALUE_LENGTH = 4000
_CASE_TAGS = {"failed": "failure", "inconclusive": "error"}
_RESULT_TAGS = {"FAIL": "failure", "INCONCLUSIVE": "error", "PARTIAL": "skipped"}


def render_junit(run: EvalRun) -> bytes:
    suite = Element("testsuite", name=printable_lines(run.name), timestamp=run.started[:19], time=f"{run.duration:.3f}")
    properties = SubElement(suite, "properties")
    for name, value in _properties(run):
        SubElement(properties, "property", name=printable_lines(name), value=printable_lines(value))
    for case in run.cases:
        test = _test(suite, case_title(case, run.repeats), case.observation.duration)
        if tag := _CASE_TAGS.get(case.outcome):
            SubElement(test, tag, type=case.outcome, message=one_line(case.reason, 500)).text = _describe(case)
    for name, part in run.summary.by_tag.items():
        if part.accuracy.status or part.f1.status:
            _result_test(suite, f"tag {name}", overall_result(part, partial=False), part, [])
    _result_test(suite, "overall result", run.result, run.summary, [*run.notes, *notes.caveats(run)])
    return _document(suite)


def _result_test(suite: Element, name: str, result: Result, summary: Summary, remarks: list[str]) -> None:
    test = _test(suite, name, 0)
    if tag := _RESULT_TAGS.get(result):
        figures = f"accuracy {format_value(summary.accuracy)}, F1 {format_value(summary.f1)}"
        problem = SubElement(test, tag, message=f"{result}: {figures} (needs {format_thresholds(summary)})")
        problem.text = printable_lines("\n".join([*notes.missed_thresholds(summary), *remarks]))


def render_unfinished_junit(name: str) -> bytes:
    suite = Element("testsuite", name=printable_lines(name))
    SubElement(_test(suite, "overall result", 0), "error", message="INCOMPLETE: the eval did not finish")
    return _document(suite)


def _properties(run: EvalRun) -> Iterator[tuple[str, str]]:
    yield from (("result", run.result), ("mlflow.run_id", run.run_id))
    if run.variant:
        yield "variant", run.variant
    if run.reused:
        yield "reused", str(run.reused.calls)
    figures = {name: metric for name, metric in named_figures(run.summary, run.repeats).items() if "pass" in name}
    figures |= {f"tag.{name}.accuracy": part.accuracy for name, part in run.summary.by_tag.items()}
    for name, metric in figures.items():
        yield name, f"{format_value(metric)} {format_interval(metric)}"


def _test(suite: Element, name: str, seconds: float) -> Element:
    return SubElement(
        suite, "testcase", classname=suite.attrib["name"], name=printable_lines(name), time=f"{seconds:.3f}"
    )


def _describe(case: CaseResult) -> str:
    values = {"reason": case.reason, "input": case.input, "expected": case.expected}
    if case.observation.error is None:
        values["actual"] = shown_actual(case)
    return printable_lines("\n".join(f"{name}: {as_text(value)[:_VALUE_LENGTH]}" for name, value in values.items()))


def _document(suite: Element) -> bytes:
    tags = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    counts = {name: str(len(suite.findall(path))) for name, path in tags.items()}
    suite.attrib.update(counts, skipped=str(len(suite.findall("*/skipped"))))
    root = Element("testsuites", counts)
    root.append(suite)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
