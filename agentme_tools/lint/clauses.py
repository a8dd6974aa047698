"""The decision records that the rules of `naming`, `judge` and `structure` enforce."""

from functools import partial

from agentme_tools.lint.rule import Clause

_FOLDER = "agentme-tools/edrs/application"

naming_clause = partial(Clause, f"{_FOLDER}/001-naming.md")
judge_clause = partial(Clause, f"{_FOLDER}/002-judges.md")
structure_clause = partial(Clause, f"{_FOLDER}/003-workflow-structure.md")
prompt_clause = partial(Clause, f"{_FOLDER}/006-agents-and-prompts.md")
project_clause = partial(Clause, "agentme-tools/edrs/devops/007-configuration-and-files.md")
