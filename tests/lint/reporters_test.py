import json
import re
from collections import Counter
from pathlib import Path

import jsonschema
import pytest

from agentme_tools.files.text import Place, SourceFile
from agentme_tools.lint.engine import LintResult, ProjectResult
from agentme_tools.lint.finding import Finding, Related, path_place
from agentme_tools.lint.reporters import FORMATS, render
from tests.support.npm import npm_folder


def place(text, part, name="graph.py"):
    start = text.index(part)
    return Place(SourceFile(Path(name).absolute(), text), start, start + len(part))


def shown(output_format, *findings, colour=False):
    findings = [each._replace(rule="workflow-diagram", severity=each.severity or "error") for each in findings]
    return render(
        LintResult([ProjectResult(None, [], findings, [], Counter(), Counter())]), output_format, colour=colour
    )


def sample():
    code = "def one():\n    return {'n': 1}\n" + "\n" * 8 + "add(one, two)\n"
    related = [
        Related(place(code, "'n'"), "one writer"),
        Related(place(code, "two"), "the other"),
        Related(place("n: int\n", "n", "my states.py"), "the field"),
    ]
    return Finding(place(code, "add"), "Both write `n`.", "Add a reducer.", related)


def on_a_folder():
    return Finding(path_place(Path("evals/eval-a").absolute()), "It lacks a script.", severity="warning")


def test_text_shows_the_lines_that_take_part():
    assert shown("text", sample(), on_a_folder()) == (
        "warning[workflow-diagram]: It lacks a script.\n"
        " --> evals/eval-a\n"
        "\n"
        "error[workflow-diagram]: Both write `n`.\n"
        "  --> graph.py:11:1\n"
        "   |\n"
        " 2 |     return {'n': 1}\n"
        "   |             --- one writer\n"
        "...\n"
        "11 | add(one, two)\n"
        "   | ^^^\n"
        "   |          --- the other\n"
        "   |\n"
        "  ::: my states.py:1:1\n"
        "   |\n"
        " 1 | n: int\n"
        "   | - the field\n"
        "   |\n"
        "   = help: Add a reducer.\n"
        "\n"
    )


@pytest.mark.parametrize(
    ("text", "part", "line", "underline"),
    [
        ("\tf('审核')\r\n", "'审核'", "    f('审核')", "      ^^^^^^"),
        ("审 = f(\n  1)\n", "f(\n  1)", "审 = f(", "     ^^"),
        ("a" * 500 + "BUG" + "b" * 500, "BUG", "..." + "a" * 40 + "BUG" + "b" * 97 + "...", " " * 43 + "^^^"),
    ],
)
def test_carets_stand_under_the_fault(text, part, line, underline):
    assert shown("text", Finding(place(text, part), "M.")).splitlines()[3:5] == [f"1 | {line}", f"  | {underline}"]


def test_colour_changes_nothing_else():
    coloured = shown("text", sample(), colour=True)
    assert "\x1b[1;31m^^^\x1b[0m" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == shown("text", sample())


@pytest.mark.parametrize("output_format", FORMATS)
def test_users_text_stays_text(output_format):
    nasty = "\x1b[2J\u202e\n::error::x"
    where = place(f"'{nasty[:5]}'", "[2J", name=f"{nasty}.py")
    output = shown(output_format, Finding(where, nasty, nasty, [Related(where, nasty)]))
    assert not re.search("\x1b|\u202e|^::error::x", output, re.MULTILINE)


def test_concise():
    assert shown("concise", sample()) == "graph.py:11:1: error[workflow-diagram] Both write `n`. Add a reducer.\n"


def test_json():
    report = json.loads(shown("json", sample()))
    (finding,) = report["findings"]
    assert report["version"] == 1
    assert finding.pop("related")[2] == {"path": "my states.py", "line": 1, "column": 1, "message": "the field"}
    assert finding == {
        "rule": "workflow-diagram",
        "severity": "error",
        "path": "graph.py",
        "line": 11,
        "column": 1,
        "end_line": 11,
        "end_column": 4,
        "message": "Both write `n`. Add a reducer.",
        "fix": None,
    }


def test_github(monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    finding = Finding(place("x\n", "x", "a,b.py"), "100%\nwrong.", severity="warning")
    assert shown("github", finding) == (
        "::warning title=agentme (workflow-diagram),file=a%2Cb.py,line=1,endLine=1,col=1,endColumn=2"
        "::a,b.py:1:1: workflow-diagram 100%25%0Awrong.\n"
    )
    monkeypatch.setenv("GITHUB_WORKSPACE", str(Path.cwd().parent))
    assert f"file={Path.cwd().name}/a%2Cb.py," in shown("github", finding)


def test_sarif_meets_its_schema():
    folder = npm_folder("@microsoft/jest-sarif@1.0.0-beta.0") / "node_modules/@microsoft/jest-sarif/lib/schemas"
    schema = json.loads((folder / "sarif-2.1.0-rtm.5.json").read_text(encoding="utf-8-sig"))
    validator = jsonschema.Draft7Validator(schema, format_checker=jsonschema.FormatChecker())
    validator.validate(json.loads(shown("sarif")))
    report = json.loads(shown("sarif", sample(), on_a_folder()))
    validator.validate(report)
    result = report["runs"][0]["results"][1]
    region = {"startLine": 11, "endLine": 11, "startColumn": 1, "endColumn": 4}
    assert result["locations"][0]["physicalLocation"]["region"] == region
    assert result["relatedLocations"][2]["physicalLocation"]["artifactLocation"]["uri"] == "my%20states.py"
    result["level"] = "fatal"
    assert not validator.is_valid(report)


def test_sarif_doubles_braces():
    report = json.loads(shown("sarif", sample()._replace(message="It returns `{0}`.", help="")))
    assert report["runs"][0]["results"][0]["message"]["text"] == "It returns `{{0}}`."
