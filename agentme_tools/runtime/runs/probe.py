"""Finding a dead store without MLflow, which takes seconds to import and minutes to give up."""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from agentme_tools.runtime.runs.store import sqlite_path

NOT_ANSWERING = "is not answering in time"


def symptom_of(uri: str, seconds: float) -> str | None:
    """What is plainly wrong with a store. Any other trouble is for MLflow to meet and explain."""
    try:
        if (database := sqlite_path(uri)) and database.is_file():
            _read_database(database, seconds)
        elif uri.startswith(("http://", "https://")):
            _ask_server(uri, seconds)
    except ConnectionRefusedError:
        return "refuses connections"
    except Exception as error:
        if isinstance(error, TimeoutError) or getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            return NOT_ANSWERING
    return None


def _read_database(database: Path, seconds: float) -> None:
    with closing(sqlite3.connect(database, timeout=seconds)) as connection:
        connection.execute("PRAGMA schema_version")


def _ask_server(uri: str, seconds: float) -> None:
    """Any answer will do, so no credentials are sent and no redirect is followed."""
    from http.client import HTTPConnection, HTTPSConnection
    from urllib.request import getproxies, proxy_bypass

    address = urlsplit(uri)
    if not address.hostname or (getproxies().keys() & {address.scheme, "all"} and not proxy_bypass(address.hostname)):
        return
    connect = HTTPSConnection if address.scheme == "https" else HTTPConnection
    with closing(connect(address.hostname, address.port or connect.default_port, timeout=seconds)) as connection:
        connection.request("HEAD", f"{address.path.rstrip('/')}/health")
        connection.getresponse()
