"""What a test rules out is no longer among the values that a node may return."""

import pytest

from tests.support.recovery import workflows_of

HELPER = """
    class Reply:
        pass
    def parse(text):
        return Reply() if text.startswith("{") else None
"""


@pytest.mark.parametrize(
    ("body", "may_be_none"),
    [
        ("return parse(text())", True),
        ("return parse(text()) or Reply()", False),
        ("reply = parse(text()); assert reply is not None; return reply", False),
        ("reply = parse(text())\n    if reply is None: raise ValueError\n    return reply", False),
        ("reply = parse(text())\n    if not reply: raise ValueError\n    return reply", False),
        ("reply = parse(text())\n    if not isinstance(reply, Reply): raise ValueError\n    return reply", False),
        ("reply = parse(text())\n    if state['x']: raise ValueError\n    return reply", True),
    ],
)
def test_none_from_a_helper_in_another_file(body, may_be_none):
    graph = (
        "from parsing import Reply, parse\nfrom elsewhere import text\n"
        f"def node(state):\n    {body}\n"
        "StateGraph(State).add_node(node)"
    )
    [workflow] = workflows_of({"parsing.py": HELPER, "graph.py": graph})
    kinds = {each.shape.kind for each in workflow.nodes[0].behaviour.returns}
    assert kinds == ({"object", "constant"} if may_be_none else {"object"})
