from collections.abc import Iterator

from agentme_tools.conventions import is_test_code
from agentme_tools.lint.clauses import prompt_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule
from agentme_tools.workflow.analysis.prompt_literals import PROMPT_SIGNS, prompt_literals

_MOST_LINES = 10
_STEPS = "".join(f"{number}. Check the order.\n" for number in range(1, _MOST_LINES + 2))


@project_rule(
    severity="error",
    summary="A prompt of more than 10 lines is written in code outside `prompts/`.",
    explanation="""
        A long prompt hides the logic around it, and people who aren't programmers review it too. A string counts as a
        prompt if its variable or keyword has `prompt` or `instructions` in its name, or if it is given to a prompt
        template or a message.
    """,
    bad={"app/graph.py": f'REVIEW_PROMPT = """\n{_STEPS}"""'},
    good={"app/graph.py": 'REVIEW_PROMPT = load_prompt("review.md")', "prompts/review.md": _STEPS},
    enforces=prompt_clause("05-a-long-prompt-must-have-its-own-file"),
    needs="declared",
)
def check(context: Context) -> Iterator[Finding]:
    project = context.project
    for path in project.files:
        is_exempt = is_test_code(path, context.root) or any(
            folder.name == "prompts" and context.root in folder.parents for folder in path.parents
        )
        if not is_exempt and project.matches(path, PROMPT_SIGNS) and (module := project.module(path)):
            for place, text in prompt_literals(module):
                if (lines := len(text.strip().splitlines())) > _MOST_LINES:
                    yield Finding(place, f"This prompt has {lines} lines.", "Move it to a file in `prompts/`.")
