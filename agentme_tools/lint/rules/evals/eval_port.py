import re
from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.eval_folders import clause, eval_folders
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.project_files import FolderMakefile, makefile_in
from agentme_tools.lint.rule import project_rule

_FIRST_PORT, _MLFLOW_DEFAULT = 5100, 5000
_MAKEFILE = "evals/refunds/eval-basic/Makefile"


@project_rule(
    severity="error",
    summary="An eval's MLflow server has another eval's port, or one below 5100.",
    explanation="""
        Each eval has a fixed port of its own, counting from 5100 across the project, so that several servers can be
        open at once. 5000 belongs to the root's `dev-mlflow`. An eval that starts no server isn't checked.
    """,
    bad={_MAKEFILE: "dev-mlflow:\n\tmlflow ui --port 5000"},
    good={_MAKEFILE: "dev-mlflow:\n\tmlflow ui --port 5100"},
    enforces=clause("08-an-eval-must-have-its-own-port"),
    needs="eval_ports",
)
def check(context: Context) -> Iterator[Finding]:
    taken: dict[int, FolderMakefile] = {}
    makefiles = filter(None, (makefile_in(folder, context) for folder in eval_folders(context)))
    ports = [(makefile, port) for makefile in makefiles if (port := _port_of(makefile)) is not None]
    free = max([_FIRST_PORT - 1, *(port for _, port in ports)]) + 1
    for makefile, port in ports:
        first = taken.setdefault(port, makefile)
        if port < _FIRST_PORT or first is not makefile:
            fault = f"is below {_FIRST_PORT}" if port < _FIRST_PORT else f"is also that of `{first.path.parent.name}`"
            related = [Related(first.place_of("MLFLOW_PORT"), "the other eval")] if first is not makefile else []
            yield Finding(makefile.place_of("MLFLOW_PORT"), f"The MLflow port {port} {fault}.", f"Use {free}.", related)
            free += 1


def _port_of(makefile: FolderMakefile) -> int | None:
    for command in (makefile.content.expand(line) for rule in makefile.content.rules for line in rule.recipe):
        if re.match(r"(?![@ ]*echo ).*\bmlflow (?:ui|server)\b", command):
            port = re.search(r"\bmlflow .*(?:--port| -p)[= ]+(\S+)", command)
            return _MLFLOW_DEFAULT if port is None else int(port[1]) if port[1].isdecimal() else None
    return None
