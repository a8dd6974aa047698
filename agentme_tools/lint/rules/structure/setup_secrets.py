import re
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.conventions import is_test_code
from agentme_tools.lint.clauses import project_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.project_files import makefile_in, module_folders
from agentme_tools.lint.rule import project_rule

_TARGET = "setup-secrets"
_NEEDS_SECRET = r"\b(?:import|from) keyring\b|\bapi_key ?=|_API_KEY\b"
_CODE = 'import keyring\n\nKEY = keyring.get_password("refunds", "api-key")'


@project_rule(
    severity="error",
    summary="A module needs a secret, and its Makefile has no `setup-secrets`.",
    explanation="""
        That target asks for each secret and puts it in the keychain, so that nobody keeps one in a file. A module needs
        a secret if its code imports `keyring`, passes an `api_key` or names an `*_API_KEY`. A root Makefile that does
        the work itself serves every module.
    """,
    bad={"secrets.py": _CODE, "Makefile": "test:\n\tpytest"},
    good={"secrets.py": _CODE, "Makefile": "setup-secrets:\n\tkeyring set refunds api-key"},
    enforces=project_clause("04-a-module-with-secrets-must-set-them-up"),
    needs="declared",
)
def check(context: Context) -> Iterator[Finding]:
    project, folders = context.project, context.shared(module_folders, context)
    needing: dict[Path, Path] = {}
    for path in project.files:
        is_helper = any(context.root / name in path.parents for name in ("evals", "examples")) or is_test_code(
            path, context.root
        )
        if not is_helper and project.matches(path, _NEEDS_SECRET):
            needing.setdefault(next((folder for folder in path.parents if folder in folders), context.root), path)
    root = makefile_in(context.root, context)
    for folder, path in needing.items():
        own = makefile_in(folder, context)
        commands = [line for lines in root.content.made_with(_TARGET).values() for line in lines] if root else []
        is_done_at_root = commands and not (
            own and re.search(rf"(?:-C|cd) *\S*\b{re.escape(folder.name)}\b", "".join(commands))
        )
        if not (is_done_at_root or (own and own.content.can_make(_TARGET))):
            yield Finding(
                own.place_of() if own else context.place(folder / "Makefile"),
                f"This module needs a secret, and has no make target `{_TARGET}`.",
                "Add one that asks for each secret and stores it in the keychain.",
                [Related(context.place(path), "needs a secret")],
            )
