"""The libraries themselves say whether each example is bad or good, so an upgrade that changes them shows here."""

import random
import string

import pytest
from langchain_core.messages import AIMessage, ToolMessage, convert_to_messages
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableConfig

from agentme_tools.workflow.model import known
from agentme_tools.workflow.model.placeholders import scan
from tests.support.oracle import SILENT, each_rule_of, run_examples

FAILURES = {
    "configurable-field": SILENT,
    "invalid-message": (NotImplementedError, "Unsupported message type"),
    "lost-binding": SILENT,
    "message-access": (TypeError, "not subscriptable"),
    "messages-not-removed": SILENT,
    "model-input": (ValueError, "Invalid input type"),
    "prompt-braces": (KeyError, "litres"),
    "prompt-from-data": (KeyError, "plant"),
    "prompt-value-unused": SILENT,
    "prompt-variable": (KeyError, "season"),
    "wrapped-model": (AttributeError, "bind_tools"),
}


@each_rule_of("prompts")
def test_the_bad_example_fails_as_the_rule_says_and_the_good_one_runs(name):
    run_examples(name, *FAILURES[name])


def test_the_roles_keys_and_attributes_are_the_librarys():
    assert convert_to_messages(
        [{"role": role, "content": "", "name": "n", "tool_call_id": "1", "id": "1"} for role in known.MESSAGE_ROLES]
    )
    assert ChatPromptTemplate([(role, "{text}") for role in known.TEMPLATE_ROLES])
    assert {*known.CONFIG_KEYS, "configurable"} == RunnableConfig.__annotations__.keys()
    messages = (AIMessage(""), ToolMessage("", tool_call_id="1"))
    assert all(any(hasattr(message, name) for message in messages) for name in known.MESSAGE_ATTRIBUTES)


@pytest.mark.parametrize("seed", range(5))
def test_placeholders_are_those_of_python_and_doubling_the_rest_keeps_the_text(seed):
    pieces = ["{a}", "{b:>3}", "{a!r}", " x ", "\n", "{{", "}}", "{{a}}", '{"k": 1}', '{"k": {"n": {b}}}', "{ x: 1 }"]
    chance = random.Random(seed)
    for _ in range(100):
        text = " ".join(chance.choices(pieces, k=6))
        placeholders, passages = scan(text)
        literal = {offset for passage in passages for offset in passage.offsets}
        fixed = "".join(letter * (2 if offset in literal else 1) for offset, letter in enumerate(text))
        assert [name for name, _, _ in placeholders] == [
            name for _, name, _, _ in string.Formatter().parse(fixed) if name
        ]
        assert fixed.format(a=1, b=2).count('{"k"') == text.count('{"k"')
