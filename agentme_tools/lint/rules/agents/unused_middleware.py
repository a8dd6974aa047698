from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.subjects import MIDDLEWARE_VARIABLES
from agentme_tools.workflow.analysis.references import is_used
from agentme_tools.workflow.model.body import Definition


@subject_rule(
    MIDDLEWARE_VARIABLES,
    severity="warning",
    summary="A middleware is made at a module's top level, and no code uses it.",
    explanation="""
        A middleware does nothing until it is in an agent's `middleware` list, so a retry, a limit or a guard that is
        left out fails without a sign. Being named in `__all__` or in an import is no use.
    """,
    bad="""
        limit = ModelCallLimitMiddleware(run_limit=0)
        agent = create_agent(model)
        agent.invoke(QUESTION)
        assert not model.prompts
    """,
    good="""
        limit = ModelCallLimitMiddleware(run_limit=0)
        agent = create_agent(model, middleware=[limit])
        agent.invoke(QUESTION)
        assert not model.prompts
    """,
    preamble=PREAMBLE,
)
def check(variable: Definition, context: Context) -> Iterator[Finding]:
    if not is_used(variable, context.project):
        yield Finding(
            variable.place,
            f"No agent is given `{variable.name}`, so it never runs.",
            "Add it to an agent's `middleware`, or delete it.",
        )
