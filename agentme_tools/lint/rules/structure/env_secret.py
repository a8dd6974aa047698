import re
from collections.abc import Iterator

from agentme_tools.files.plain_text import decode_text
from agentme_tools.files.text import Place
from agentme_tools.lint.clauses import project_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.project_files import module_folders
from agentme_tools.lint.rule import project_rule

_FILE = re.compile(r"\.env(?!.*(?:example|sample|template|dist))(?:\..+)?")
_VARIABLE = re.compile(r"(?:^|(?<=[\r\n]))[ \t]*(?:export[ \t]+)?(\w+)[ \t]*[:?]?=[ \t]*['\"]?([^\s'\"#][^\r\n'\"]*)")
_SECRET_NAME = re.compile(
    r"(?i)(?:.*_)?(?<!PUBLIC_)(?<!SORT_)(?<!PARTITION_)(?<!CACHE_)(?<!MAX_)"
    r"(?:(?:API)?KEY|TOKEN|\w*PASSWORD|PASSWD|PASS|SECRET)(?:_?\d+|_(?:DEV|TEST|STAGING|PROD))?"
)
_PLACEHOLDER = re.compile(r"(?i)[<$]|.*(?:your[-_ ]|change[-_]?me|placeholder|xxxx|\.\.\.)|(?:true|false|none)\b")
_PASSWORD_IN_URL = re.compile(r"[\w+]+://[^/:@\s]*:[^/@\s<$]+@")


@project_rule(
    severity="error",
    summary="A `.env` file holds a secret.",
    explanation="""
        Any process and any coding agent can read that file, even if git ignores it. Secrets belong in the system's
        keychain or a cloud's secret store.

        A secret is a filled variable whose name ends in `KEY`, `TOKEN`, `PASSWORD` or `SECRET`, or a URL with a
        password. Placeholders and `.env.example` pass. No output of the linter shows the value.
    """,
    bad={".env": "MODEL=small\nMODEL_API_KEY=abc123"},
    good={".env": "MODEL=small"},
    enforces=project_clause("03-secrets-must-stay-out-of-dotenv"),
    needs="declared",
)
def check(context: Context) -> Iterator[Finding]:
    folders = context.shared(module_folders, context)
    names = ((folder, name) for folder in folders for name in sorted(context.project.listing(folder)))
    for path in (folder / name for folder, name in names if _FILE.fullmatch(name)):
        shown = context.text_file(path)  # without its values
        for variable in _VARIABLE.finditer(decode_text(path, context.project.content(path)).text):
            name, value = variable.groups()
            is_secret = _PASSWORD_IN_URL.match(value) or (
                _SECRET_NAME.fullmatch(name) and not _PLACEHOLDER.match(value)
            )
            if shown and is_secret:
                advice = "Keep it in the keychain, through `make setup-secrets`, and delete it here."
                yield Finding(Place(shown, *variable.span(1)), f"`{name}` holds a secret.", advice)
