"""Every use of another library's private parts. Each has a fallback for a release that moves them, and warns once."""

import logging

logger = logging.getLogger("agentme_tools")

MOVED = (ImportError, AttributeError, LookupError, TypeError)
"""What reaching for a private part raises once it has another name or shape."""

_warned: dict[tuple[str, str], object] = {}


def warn_moved(library: str, consequence: str) -> None:
    if _warned.setdefault((library, consequence), own := object()) is not own:  # atomic, for threads that fail together
        return
    logger.warning(
        "This version of %s has moved a part that agentme-tools uses, so %s. Upgrade agentme-tools.",
        library,
        consequence,
    )
