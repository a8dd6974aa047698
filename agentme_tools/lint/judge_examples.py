"""What the examples of the `judge` rules share."""

from agentme_tools.lint.rule import IMPORTS

PREAMBLE = f"""\
{IMPORTS}
from agentme_tools import JudgeFinding, JudgeVerdict, judge

class review_workflow_state(TypedDict):
    draft: str
    evaluate_draft_result: JudgeVerdict
"""
