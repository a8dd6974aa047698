import pytest

from agentme_tools.workflow.diagrams.comparison import Comparison
from agentme_tools.workflow.diagrams.mermaid import render_mermaid
from agentme_tools.workflow.diagrams.readme import rename_edits
from agentme_tools.workflow.model.provenance import Unresolved
from agentme_tools.workflow.model.workflow import END, START
from tests.support.diagrams import PLACE, chart_of, readme_of, workflow_of


def review(draft="draft_reply_llm"):
    return workflow_of(
        (START, draft),
        (draft, "evaluate_reply"),
        ("evaluate_reply", draft, "ERROR"),
        ("evaluate_reply", "send_reply_tool", "OK"),
        ("send_reply_tool", END),
    )


BOXES = "D[draft_reply_llm]; J[evaluate_reply]; S[send_reply_tool]; "
LOOP = BOXES + "D --> J; J --> D; J --> S; "


def differences(body, workflow=None):
    return [each.text for each in Comparison(chart_of(f"graph TD\n{body}"), workflow or review()).differences]


@pytest.mark.parametrize(
    "body",
    [
        LOOP,
        LOOP + "START --> D; S --> END",
        LOOP + "a([Start]) --> D; S --> z((Done))",
        LOOP + "q[User question] --> D; S --> r[Final answer]",
        LOOP + "START --> q[User question] --> D; S --> r[Final answer] --> END",
        LOOP + "S --> db[(Mail store)] --> D",
        BOXES + "D --> J --> V{verdict}; V -->|ERROR| D; V -->|OK| S",
        BOXES + "D --> J --> V{ok?} -->|no| W{tries left?} --> D; V --> S",
        BOXES + "D <--> J; J --- S",
        "A[Draft reply] --> B{Evaluate reply}; B --> A; B --> C[Send the reply]",
        'A["1. DraftReply (GPT)"] --> B["🔍 evaluate-reply<br/>checks tone"] --> A; B --> C[Send reply by mail]',
        "draft_reply_llm[Write it] --> evaluate_reply[Check it] --> draft_reply_llm & send_reply_tool[Ship it]",
        BOXES + "START --> loop; subgraph loop [Revision]\n D --> J --> D\n end\n loop --> S --> END",
        "subgraph draft_reply_llm\n START2 --> think_step --> write_step\n end\n"
        "write_step --> evaluate_reply --> think_step; evaluate_reply --> send_reply_tool",
    ],
)
def test_the_same_structure_in_other_words_is_right(body):
    assert differences(body) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (BOXES + "D --> J --> S", ["lacks the edge `evaluate_reply --> draft_reply_llm`"]),
        (LOOP + "D --> S", ["has an edge `draft_reply_llm --> send_reply_tool` that the code doesn't"]),
        (LOOP + "J --> J", ["has an edge `evaluate_reply --> evaluate_reply` that the code doesn't"]),
        (LOOP + "S --> END; J --> END", ["has an edge `evaluate_reply --> END` that the code doesn't"]),
        (
            LOOP + "START --> J",
            [
                "has an edge `START --> evaluate_reply` that the code doesn't",
                "lacks the edge `START --> draft_reply_llm`",
            ],
        ),
        (LOOP + "S --> archive_step", ["has a node `archive_step` that the code doesn't"]),
        (LOOP + "archive", ["has a node `archive` that the code doesn't"]),
        (LOOP + "D --> H[Human review] --> J", ["has a node `Human review` that the code doesn't"]),
        (
            LOOP + "S --> A[Archive] --> END",
            ["has a node `Archive` that the code doesn't", "lacks the edge `send_reply_tool --> END`"],
        ),
        ("draft_reply_llm <--> evaluate_reply", ["lacks the node `send_reply_tool`"]),
        (
            "draft_reply_step <--> evaluate_reply --> send_reply_tool",
            ["lacks the node `draft_reply_llm`", "has a node `draft_reply_step` that the code doesn't"],
        ),
        (
            BOXES + "D --> J --> V{ok?} --> D & S & END; S --> END",
            ["has an edge `evaluate_reply --> END` that the code doesn't"],
        ),
        (LOOP + "\nD -> S", ["has a line that isn't valid Mermaid"]),
    ],
)
def test_another_structure_is_wrong(body, expected):
    assert differences(body) == expected


def test_what_is_unresolved_is_never_called_wrong():
    workflow = review()
    workflow.unresolved.append(Unresolved(PLACE, "computed", "routes", "draft_reply_llm"))
    assert differences(LOOP + "D --> S", workflow) == []
    assert differences(LOOP + "S --> D", workflow) != []
    workflow = review()
    workflow.unresolved.append(Unresolved(PLACE, "computed", "nodes"))
    assert differences(LOOP + "S --> plugin_step --> D", workflow) == []


def renamed(diagram, old, new, workflow):
    readme = readme_of(diagram)
    text = readme.text
    for place, replacement in sorted(rename_edits(readme, workflow, old, new), key=lambda edit: -edit[0].start):
        text = text[: place.start] + replacement + text[place.end :]
    return text.removeprefix("```mermaid\n").removesuffix("\n```\n")


@pytest.mark.parametrize(
    ("old", "new"), [("draft_reply_llm", "write_llm"), ("end", "write_llm"), ("draft", "a b"), ("draft", "write_agent")]
)
def test_a_renamed_drawing_is_the_one_that_would_be_drawn(old, new):
    assert renamed(render_mermaid(review(old)), old, new, review(old)) == render_mermaid(review(new))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("draft --> evaluate_reply\nstyle draft fill:red", "write_llm --> evaluate_reply\nstyle write_llm fill:red"),
        ("A[draft] -->|draft| evaluate_reply", "A[write_llm] -->|draft| evaluate_reply"),
        ("draft[Write it] --> evaluate_reply", "write_llm[Write it] --> evaluate_reply"),
        ('A["draft<br>the model"] --> evaluate_reply', 'A["write_llm<br>the model"] --> evaluate_reply'),
        ("Draft --> evaluate_reply", 'Draft["write_llm"] --> evaluate_reply'),
    ],
)
def test_renaming_in_a_hand_drawn_diagram_keeps_the_rest(before, after):
    assert renamed(f"graph TD\n{before}", "draft", "write_llm", review("draft")) == f"graph TD\n{after}"
