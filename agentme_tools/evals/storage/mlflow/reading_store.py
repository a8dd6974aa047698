"""Opening a project's MLflow store for a command that only reads it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.faults import describe_error
from agentme_tools.files.project_root import find_project_root
from agentme_tools.runtime.runs.store import open_client, sqlite_path, tracking_uri, without_password

if TYPE_CHECKING:
    from mlflow import MlflowClient


def project_around(folder: Path) -> Path:
    """Where nothing marks a project's root, it is the folder that holds `evals/`."""
    evals = next((path for path in (folder, *folder.parents)[:3] if path.name == "evals"), None)
    return find_project_root(evals.parent if evals else folder)


@contextmanager
def reading_store(root: Path) -> Iterator["MlflowClient"]:
    """Yields a client. A store that is missing or fails raises `AgentmeError`, and none is created."""
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # or a closed port holds the command for minutes
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    uri = tracking_uri(root)
    if (database := sqlite_path(uri)) and not database.exists():
        raise AgentmeError(f"There is no MLflow store at {database}. Run the eval first, or set MLFLOW_TRACKING_URI.")
    try:
        yield open_client(uri)
    except AgentmeError:
        raise
    except Exception as error:  # each kind of store has errors of its own
        raise AgentmeError(without_password(f"MLflow at {uri} can't be read: {describe_error(error)}")) from error
