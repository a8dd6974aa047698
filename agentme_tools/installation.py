"""Where this copy of agentme-tools came from. It is on no index, so it is never asked for by name alone."""

import json
from importlib import metadata
from pathlib import Path

DISTRIBUTION = "agentme-tools"


def install_source() -> str | None:
    """The git URL with its commit, the wheel or the folder that was installed, as a URL."""
    try:
        recorded = metadata.distribution(DISTRIBUTION).read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        recorded = None
    if recorded is None:
        checkout = Path(__file__).resolve().parent.parent
        return checkout.as_uri() if (checkout / "templates").is_dir() else None
    origin = json.loads(recorded)
    url: str = origin["url"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url


def requirement(extra: str) -> str:
    """What to give pip or uv to install this same copy with an extra."""
    return f"{DISTRIBUTION}[{extra}] @ {install_source() or '<the URL or path that you installed it from>'}"
