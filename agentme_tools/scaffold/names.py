"""The names that users give. One that would not work, or not pass the linter, is refused with one that would."""

import keyword
import re
import sys
import unicodedata

from agentme_tools.conventions import EVAL_NAME, EVAL_PREFIX, SNAKE_CASE, name_words, pascal_case
from agentme_tools.scaffold.layout import NOT_PRODUCT_CODE
from agentme_tools.scaffold.plan import ScaffoldError
from agentme_tools.workflow.analysis.names import is_descriptive_workflow_name

WORKFLOW_SUFFIX = "_workflow"
# Up to these lengths, the generated code needs no reformatting.
MAX_PACKAGE_LENGTH = 40
MAX_WORKFLOW_LENGTH = 44
MAX_EVAL_LENGTH = 64

# A project of such a name would replace a library or a command that it needs.
_IN_EVERY_ENVIRONMENT = frozenset(
    """activate agentme agentme_tools alembic anthropic anyio attrs build click coverage cryptography deepagents docker
    dotenv fastapi filelock flask google graphene gunicorn hatchling httpx identify jinja2 jsonschema keyring langchain
    langchain_anthropic langchain_core langchain_openai langgraph langsmith libcst matplotlib mlflow numpy openai
    packaging pandas pillow pip pre_commit psutil pydantic pytest python python3 regex requests rich ruff scipy sklearn
    sqlalchemy starlette tenacity tiktoken tqdm ty uv uvicorn virtualenv websockets yaml""".split()
)


def package_name(given: str) -> str:
    if not SNAKE_CASE.fullmatch(given):
        problem = "must be lower snake_case and start with a letter"
    elif len(given) > MAX_PACKAGE_LENGTH:
        problem = f"must have at most {MAX_PACKAGE_LENGTH} characters"
    elif _is_taken(given):
        problem = "is taken by Python, a library or one of a project's own folders"
    else:
        return given
    raise ScaffoldError(f"The package name {given!r} {problem}. Try `{package_for(given)}`.")


def package_for(text: str) -> str:
    """A usable package name, as near to `text` as possible."""
    name = _joined(text, "_", MAX_PACKAGE_LENGTH - len("app_")) or "workflows"
    if name[0].isdigit():
        return f"app_{name}"
    return f"{name}_app" if _is_taken(name) else name


def workflow_name(given: str) -> str:
    """`order-triage`, `OrderTriage` and `order_triage_workflow` all give `order_triage_workflow`."""
    words = "_".join(name_words(given))
    name = words if f"_{words}".endswith(WORKFLOW_SUFFIX) else words + WORKFLOW_SUFFIX
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_ -]*", given):
        problem = "must start with a letter and hold only ASCII letters, digits, hyphens and underscores"
    elif len(name) > MAX_WORKFLOW_LENGTH:
        problem = f"must have at most {MAX_WORKFLOW_LENGTH - len(WORKFLOW_SUFFIX)} characters"
    elif not is_descriptive_workflow_name(name):
        problem = "doesn't say what the workflow does"
    else:
        return name
    near = _joined(given, "_", MAX_WORKFLOW_LENGTH - len(WORKFLOW_SUFFIX)).lstrip("0123456789_")
    usable = near and is_descriptive_workflow_name(near + WORKFLOW_SUFFIX)
    advice = f"Try `{near}`." if usable else "Name its purpose, as in `order_triage`."
    raise ScaffoldError(f"The workflow name {given!r} {problem}. {advice}")


def workflow_values(package: str, workflow: str) -> dict[str, str]:
    """The names that templates derive from a workflow's."""
    return {
        "workflow": workflow,
        "workflow_class": pascal_case(workflow),
        "workflow_module": f"{package}.app.workflows.{workflow}",
    }


def eval_folder_name(given: str) -> str:
    """`tone` and `eval-tone` both give `eval-tone`."""
    return EVAL_PREFIX + _hyphenated(given.removeprefix(EVAL_PREFIX), "eval", "reply-tone")


def component_name(given: str) -> str:
    return _hyphenated(given, "component", "workflow-order-triage")


def component_for(name: str, kind: str = "workflow") -> str:
    """The folder for the evals of a workflow or an agent: `OrderTriageWorkflow` gives `workflow-order-triage`."""
    words = [word for word in _joined(name, "-", MAX_EVAL_LENGTH).split("-") if word not in ("", kind)]
    return "-".join([kind, *words])


def _hyphenated(name: str, what: str, example: str) -> str:
    if not EVAL_NAME.fullmatch(name):
        problem = "must be lower-case words joined by hyphens"
    elif len(name) > MAX_EVAL_LENGTH:
        problem = f"must have at most {MAX_EVAL_LENGTH} characters"
    else:
        return name
    near = _joined(name, "-", MAX_EVAL_LENGTH).removeprefix(EVAL_PREFIX) or example
    raise ScaffoldError(f"The {what} name {name!r} {problem}. Try `{near}`.")


def _is_taken(name: str) -> bool:
    return keyword.iskeyword(name) or name in sys.stdlib_module_names | _IN_EVERY_ENVIRONMENT | NOT_PRODUCT_CODE


def _joined(text: str, separator: str, limit: int) -> str:
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return separator.join(name_words(unaccented))[:limit].rstrip(separator)
