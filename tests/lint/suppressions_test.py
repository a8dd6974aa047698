import json

import pytest

from tests.support.lint import fired, lint_files

BUILDER = "builder = StateGraph(MessagesState)\n"
STALE_README = "```mermaid\ngraph TD\n  load_step --> gone_step\n```\n"
ONE_NODE = BUILDER + 'builder.add_node("load_step", print)\n'


def rules(files, *select):
    return [finding.rule for finding in lint_files(files, *select)]


@pytest.mark.parametrize(
    "code",
    [
        'builder.add_node("a", print)  # agentme: ignore[node-role]',
        'builder.add_node("a", print)  #agentme:ignore[ naming ] old checkpoints',
        'builder.add_node("a", print)  # noqa: E501  # agentme: ignore[all]  # type: ignore',
        '# agentme: ignore[node-role]\n# It is in old checkpoints.\n\nbuilder.add_node(\n    "a", print\n)',
        'builder.add_node(  # agentme: ignore[node-role]\n    "a",\n    print,\n)',
        'builder.add_node(\n    "a",  # agentme: ignore[node-role]\n    print,\n)',
        'builder.add_node(\n    # agentme: ignore[node-role]\n    "a",\n    print,\n)',
        'builder.add_node(\n    "a",\n    lambda state: ")",\n)  # agentme: ignore[node-role]',
        'builder \\\n    .add_node("a", print) \\\n    .add_node("b", print)  # agentme: ignore[node-role]',
        'builder.add_node("a", print)\nbuilder.add_node("b", print)\n# agentme: ignore-file[node-role]',
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_comment_silences_its_statement(code, newline):
    text = f"from langgraph.graph import *\n{BUILDER}{code}\n".replace("\n", newline)
    assert lint_files({"graph.py": text.encode()}, "node-role") == []


@pytest.mark.parametrize(
    "code",
    [
        'builder.add_node("a", print)  # agentme: ignore[node-role]\nbuilder.add_node("b", print)',
        '# agentme: ignore[node-role]\nbuilder.add_node("a", print)\nbuilder.add_node("b", print)',
        '(\n    builder\n    .add_node("a", print)  # agentme: ignore[node-role]\n    .add_node("b", print)\n)',
        'builder.add_node("b", lambda state: "# agentme: ignore[node-role]")',
        '"""\n# agentme: ignore-file[node-role]\n"""\nbuilder.add_node("b", print)',
        'builder.add_node("b", print)  # agentme: ignore[judge]',
        'builder.add_node("b", print)  # agentme: this is prose',
    ],
)
def test_it_silences_nothing_else(code):
    assert fired(BUILDER + code, "node-role") == ['"b"']


def test_only_the_unused_name_is_reported_and_only_if_its_rule_ran():
    code = BUILDER + 'builder.add_node("a", print)  # agentme: ignore[node-role, workflow-diagram, judge]'
    assert rules(code, "node-role") == []
    (finding,) = lint_files(code, "node-role", "workflow-diagram", paths=["graph.py"])[1:]
    assert finding.message == "This suppression is unused: there is no finding of `workflow-diagram` here."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x = 1  # agentme: ignore[node-role] why\ny = 2\n", "x = 1\ny = 2\n"),
        ("x = 1  # agentme: ignore[node-role]  # noqa\n", "x = 1  # noqa\n"),
        ("x = 1  # noqa  # agentme: ignore[node-role]\n", "x = 1  # noqa\n"),
        ("if x:\r\n    # agentme: ignore[node-role]\r\n    y = 2\r\n", "if x:\r\n    y = 2\r\n"),
        ("x = 1  # agentme: ignore[node-role, judge] why", "x = 1  # agentme: ignore[judge] why"),
        ("# agentme: ignore-file[node-role]", ""),
    ],
)
def test_the_fix_removes_just_what_is_unused(before, after):
    (finding,) = lint_files({"other.py": before.encode()}, "node-role")
    ((place, text),) = finding.fix.edits
    assert before[: place.start] + text + before[place.end :] == after


@pytest.mark.parametrize(
    ("comment", "advice"),
    [
        ("ignore[node-roel]", "Did you mean `node-role`?"),
        ("ignore", "Write `agentme: ignore[rule-name]`"),
        ("ignore[]", "Write `agentme: ignore[rule-name]`"),
        ("ignore[node-role", "Write `agentme: ignore[rule-name]`"),
        ("ignore_file[node-role]", "`agentme: ignore-file[rule-name]`"),
        ("disable=node-role", "Write `agentme: ignore[rule-name]`"),
    ],
)
def test_a_malformed_comment_silences_nothing_and_says_so(comment, advice):
    kept, invalid = lint_files(BUILDER + f'builder.add_node("a", print)  # agentme: {comment}', "node-role")
    assert (kept.rule, invalid.rule) == ("node-role", "invalid-suppression")
    assert advice in invalid.help


@pytest.mark.parametrize(
    ("readme", "expected"),
    [
        (STALE_README, ["workflow-diagram"]),
        ("<!-- agentme: ignore[workflow-diagram] -->\n\n" + STALE_README, []),
        (STALE_README + "<!-- agentme: ignore-file[structure] -->\n", []),
        (STALE_README.replace("gone_step\n", "gone_step\n  %% agentme: ignore[workflow-diagram]\n"), []),
        ("Write `<!-- agentme: ignore-file[workflow-diagram] -->`.\n" + STALE_README, ["workflow-diagram"]),
        ("```\n<!-- agentme: ignore-file[workflow-diagram] -->\n```\n" + STALE_README, ["workflow-diagram"]),
        (
            "<!-- agentme: ignore[workflow-diagram] -->\nText.\n" + STALE_README,
            ["unused-suppression", "workflow-diagram"],
        ),
    ],
)
def test_comments_in_a_readme(readme, expected):
    assert rules({"graph.py": ONE_NODE, "README.md": readme}, "workflow-diagram") == expected


def test_the_code_can_silence_a_finding_in_its_readme():
    files = {"graph.py": "# agentme: ignore-file[workflow-diagram]\n" + ONE_NODE, "README.md": STALE_README}
    assert rules(files, "workflow-diagram") == []


def test_comments_in_a_makefile():
    files = {"Makefile": "eval:\n\t$(MAKE) -C evals/eval-a eval\n", "evals/eval-a/Makefile": "eval:\n\ttrue\n"}
    assert rules(files, "eval-makefile") == ["eval-makefile"]
    files["evals/eval-a/Makefile"] += "# agentme: ignore-file[eval-makefile]\n"
    assert rules(files, "eval-makefile") == []


def test_comments_in_a_notebook():
    lines = ["from langgraph.graph import *\n", BUILDER, 'builder.add_node("a", print)  # agentme: ignore[naming]\n']
    cells = [{"cell_type": "code", "source": [*lines, 'builder.add_node("b", print)']}]
    assert fired({"flow.ipynb": json.dumps({"cells": cells})}, "node-role") == ['"b"']


def test_a_file_that_does_not_parse_can_be_silenced():
    assert rules({"graph.py": "# agentme: ignore-file[unreadable-file]\n" + BUILDER + "def ("}, "node-role") == []
