"""Where a generated project gets agentme-tools. It is on no index, so the project always names a place."""

import re
from pathlib import Path
from urllib.parse import quote

from agentme_tools.installation import install_source
from agentme_tools.scaffold.plan import ScaffoldError

URL = re.compile(r"(git\+(https?|ssh|file|git)|https?|file)://")
SCP_STYLE = re.compile(r"(?P<host>[\w.-]+@[\w.-]+):(?P<path>.+)")
ACCEPTED = "a git URL (git+https://HOST/PATH@REF), or the path or URL of a wheel or a checkout"


def resolve_tools_source(given: str | None) -> str:
    """A URL for a requirement: that of `given`, else the one that this copy was installed from."""
    source = install_source() if given is None else _as_url(given)
    if source is None:
        raise ScaffoldError(f"It isn't known where agentme-tools was installed from. Give --tools-source {ACCEPTED}.")
    # A space or a quote would end the requirement, or the TOML string around it.
    return quote(source, safe="%/:@+=&#?[]!~,")


def is_on_this_machine(source: str) -> bool:
    return source.removeprefix("git+").startswith("file:")


def _as_url(given: str) -> str:
    if URL.match(given):
        return f"git+{given}" if re.search(r"\.git(@|$)", given) and not given.startswith("git+") else given
    path = Path(given).expanduser()
    if given and ((path.suffix == ".whl" and path.is_file()) or (path / "pyproject.toml").is_file()):
        return path.resolve().as_uri()
    if remote := SCP_STYLE.fullmatch(given):
        return f"git+ssh://{remote['host']}/{remote['path']}"
    raise ScaffoldError(f"--tools-source {given!r} is not {ACCEPTED}.")
