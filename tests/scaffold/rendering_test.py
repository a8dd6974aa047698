import ast

from hypothesis import given
from hypothesis import strategies as st

from agentme_tools.scaffold.rendering import python_string


@given(st.text() | st.text("'\"\\\n{}a"))
def test_any_text_becomes_a_literal_of_itself(text):
    assert ast.literal_eval(python_string(text)) == text


def test_literals_are_quoted_as_ruff_would():
    assert [python_string(text) for text in ("key", "it's", 'a "b"')] == ['"key"', '"it\'s"', "'a \"b\"'"]
