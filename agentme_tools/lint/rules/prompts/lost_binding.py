from collections.abc import Iterator

from agentme_tools.lint.call_subjects import CALLS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE
from agentme_tools.workflow.model.known import BINDING_METHODS
from agentme_tools.workflow.model.uses import Use

_COPYING_METHODS = (*BINDING_METHODS, "with_config", "with_retry", "with_fallbacks")
_EXAMPLE = """
        advisor = plain = FakeListChatModel(responses=["Water weekly."])
        CALL
        assert advisor is not plain
"""


@subject_rule(
    CALLS,
    severity="warning",
    summary="The result of `bind_tools`, `with_structured_output` or `with_config` is thrown away.",
    explanation="""
        These methods, like `with_retry` and `with_fallbacks`, give a new runnable and leave the old one as it is.
        Called as a statement they do nothing: the model never hears of the tools or the schema.

        The rule is silent inside a `try`, where the call may only test what a model supports, and for a
        class of the project's own, whose method may change the object.
    """,
    bad=_EXAMPLE.replace("CALL", 'advisor.with_config(configurable={"season": "spring"})'),
    good=_EXAMPLE.replace("CALL", 'advisor = advisor.with_config(configurable={"season": "spring"})'),
    preamble=PREAMBLE,
)
def check(call: Use, context: Context) -> Iterator[Finding]:
    if call.name not in _COPYING_METHODS or call.in_try or not call.is_discarded:
        return
    if call.receiver and call.receiver.kind != "object" and call.subject.kind != "function":
        yield Finding(
            call.place,
            f"`{call.name}` gives a changed copy, which is thrown away, so it has no effect.",
            "Assign the result, and use that.",
        )
