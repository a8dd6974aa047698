"""Every use of another library's private parts. Each has a fallback for a release that moves them, and warns once."""

import logging
from functools import cache

logger = logging.getLogger("agentme_tools")

MOVED = (ImportError, AttributeError, LookupError, TypeError)
"""What reaching for a private part raises once it has another name or shape."""


@cache
def warn_moved(library: str, consequence: str) -> None:
    logger.warning(
        "This version of %s has moved a part that agentme-tools uses, so %s. Upgrade agentme-tools.",
        library,
        consequence,
    )
