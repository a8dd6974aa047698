"""Finding, creating and opening the MLflow store. MLflow is imported only by the functions that need it."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from agentme_tools.errors import AgentmeError, needs_runtime_extra
from agentme_tools.files.project_root import find_project_root
from agentme_tools.files.writing import write_atomically
from agentme_tools.runtime.compat.mlflow_sqlite import create_tables, load_store_classes, move_artifact_locations
from agentme_tools.runtime.compat.mlflow_state import experiment_set_in_code, loaded_mlflow, read_telemetry_switch_again
from agentme_tools.runtime.verdicts.metrics import clean_name

if TYPE_CHECKING:
    from mlflow import MlflowClient

STORE_FOLDER = ".mlflow"
_URI_VARIABLE = "MLFLOW_TRACKING_URI"
_SQLITE = "sqlite:///"
_ABANDONED_DRAFT_SECONDS = 3600
_PROJECT_ARTIFACTS = re.compile(rf"^(?:file://)?/.*/{re.escape(STORE_FOLDER)}/artifacts(?=/|$)")

_setup_lock = threading.RLock()  # neither MLflow's import nor its migrations can run in two threads at once
_experiment_locks: dict[str, threading.Lock] = {}
_adopted_uri: str | None = None
_checked: set[tuple[Path, int]] = set()
_project_folder: ContextVar[Path | None] = ContextVar("agentme_project_folder", default=None)


class StoreError(AgentmeError):
    """The MLflow store can't be created or opened."""


def tracking_uri(folder: Path | None = None) -> str:
    """The store that the user chose, else that of the project around `folder`. Creates nothing."""
    root = find_project_root(folder or _project_folder.get() or Path.cwd())
    return chosen_uri() or sqlite_uri(root / STORE_FOLDER / "mlflow.db")


@contextmanager
def in_project(folder: Path) -> Iterator[None]:
    """Runs that open in this context use the store of the project around `folder`, whatever the working folder."""
    token = _project_folder.set(folder)
    try:
        yield
    finally:
        _project_folder.reset(token)


def chosen_uri() -> str | None:
    """What `mlflow.set_tracking_uri` or `MLFLOW_TRACKING_URI` says, if anything."""
    mlflow = loaded_mlflow()
    in_use: str | None = mlflow.get_tracking_uri() if mlflow and mlflow.is_tracking_uri_set() else None
    return (in_use if in_use != _adopted_uri else None) or os.environ.get(_URI_VARIABLE) or None


def adopt_uri(uri: str) -> None:
    """Point MLflow's own functions and its tracing at `uri`, without that counting as the user's choice."""
    global _adopted_uri
    import_mlflow()
    import mlflow

    with _setup_lock:
        earlier = mlflow.get_tracking_uri()
        if mlflow.is_tracking_uri_set() and earlier == uri:  # type: ignore[no-untyped-call]
            return
        exported = os.environ.get(_URI_VARIABLE)
        _adopted_uri = uri
        mlflow.set_tracking_uri(uri)
        if exported is None:
            os.environ.pop(_URI_VARIABLE, None)
        if (chosen := experiment_set_in_code()) and earlier != uri:
            _carry_experiment(chosen, earlier, uri)


def _carry_experiment(experiment_id: str, source: str, target: str) -> None:
    """Choose the experiment again by its name, since its id means another in the store that MLflow now uses."""
    import mlflow

    if (database := sqlite_path(source)) and not database.exists():
        return
    if name := active_experiment_name(mlflow.MlflowClient(source), experiment_id):
        mlflow.set_experiment(experiment_id=ensure_experiment(mlflow.MlflowClient(target), name))


def sqlite_uri(database: Path) -> str:
    return _SQLITE + database.as_posix().replace("%", "%25").replace("?", "%3F")


def sqlite_path(uri: str) -> Path | None:
    """The file behind a SQLite URI; None for any other store."""
    name = unquote(uri.removeprefix(_SQLITE).partition("?")[0])
    if not uri.startswith(_SQLITE) or name in ("", ":memory:") or name.startswith("file:"):
        return None
    return Path(name).absolute()


def without_password(text: str) -> str:
    """A URI, or a message that holds one, fit for a log."""
    return re.sub(r"(?<=://)[^/\s]*@", "***@", text)


def keep_offline() -> None:
    """Turn off MLflow's telemetry and its download of model prices, unless the user has set them."""
    os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
    if "MLFLOW_DISABLE_TELEMETRY" not in os.environ:
        os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
        read_telemetry_switch_again()


def import_mlflow() -> None:
    with _setup_lock, needs_runtime_extra("Logging to MLflow"):
        keep_offline()
        # Ending a run on a server would print its address into the program's own output.
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        import mlflow  # noqa: F401


def ensure_store(uri: str) -> None:
    """Create a missing SQLite store, and refuse a damaged one at once. Other stores are left to MLflow."""
    database = sqlite_path(uri)
    if database is None:
        return
    import_mlflow()
    with _setup_lock:
        load_store_classes()
    try:
        # MLflow would retry a file that it can't open for minutes.
        if not _is_missing(database) and (identity := (database, database.stat().st_ino)) not in _checked:
            with closing(sqlite3.connect(database, timeout=0.2)) as connection:
                connection.execute("PRAGMA schema_version")
                _follow_a_move(connection, database.parent)
            _checked.add(identity)
        with _setup_lock:
            if _is_missing(database):
                _create(database)
    except (OSError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            return  # in use, which is for the caller to wait out
        raise StoreError(
            f"The MLflow store {database} can't be used: {error}. "
            f"Repair it, move it away, or set {_URI_VARIABLE} to another store."
        ) from error


def open_client(uri: str) -> "MlflowClient":
    """A client of the store, which is created if need be. Its calls block for as long as MLflow retries."""
    import_mlflow()
    from mlflow import MlflowClient

    ensure_store(uri)
    return MlflowClient(uri)


def ensure_experiment(client: "MlflowClient", name: str) -> str:
    """The id of the active experiment of this name. A deleted one stays deleted, under another name."""
    from mlflow.exceptions import MlflowException

    # Before the lock, or workflows that start together would queue for a server's answers.
    if (experiment := client.get_experiment_by_name(name)) and experiment.lifecycle_stage == "active":
        return str(experiment.experiment_id)
    database = sqlite_path(client.tracking_uri)
    artifacts = (database.parent / "artifacts" / clean_name(name, 60)).as_uri() if database else None
    with _experiment_locks.setdefault(client.tracking_uri, threading.Lock()):
        experiment = client.get_experiment_by_name(name)
        if experiment is not None:
            found = str(experiment.experiment_id)
            if experiment.lifecycle_stage == "active":
                return found
            client.restore_experiment(found)  # only an active experiment can be renamed
            client.rename_experiment(found, f"{name} (deleted, {found})")
            client.delete_experiment(found)
        try:
            return client.create_experiment(name, artifact_location=artifacts)
        except MlflowException:
            experiment = client.get_experiment_by_name(name)  # another process may have been first
            if experiment is None:
                raise
            return str(experiment.experiment_id)


def active_experiment_name(client: "MlflowClient", experiment_id: str) -> str | None:
    """None if the store has no such experiment, or it was deleted."""
    from mlflow.exceptions import MlflowException

    try:
        experiment = client.get_experiment(experiment_id)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None
    return str(experiment.name) if experiment.lifecycle_stage == "active" else None


def _follow_a_move(connection: sqlite3.Connection, folder: Path) -> None:
    """A store holds the absolute paths of its artifacts, which are wrong once the project is moved or copied."""
    if folder.name == STORE_FOLDER and os.access(folder, os.W_OK):
        move_artifact_locations(connection, _PROJECT_ARTIFACTS, (folder / "artifacts").as_uri())


def _is_missing(database: Path) -> bool:
    return not database.exists() or (database.is_file() and database.stat().st_size == 0)


def _create(database: Path) -> None:
    """Migrate under another name, so that neither a rival process nor a kill leaves a half-built store in place."""
    import logging

    database = database.resolve()
    folder = database.parent
    folder.mkdir(parents=True, exist_ok=True)
    if folder.name == STORE_FOLDER and not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n")
    prefix = f".{database.name}.draft-"
    for entry in folder.iterdir():
        with suppress(OSError):
            if entry.name.startswith(prefix) and time.time() - entry.stat().st_mtime > _ABANDONED_DRAFT_SECONDS:
                entry.unlink()

    draft = folder / f"{prefix}{os.urandom(6).hex()}"
    draft.touch()
    chatter = logging.getLogger("mlflow.store.db.utils")
    level = chatter.level
    chatter.setLevel(logging.WARNING)
    try:
        create_tables(sqlite_uri(draft), (folder / "artifacts").as_uri())
        _publish(draft, database)
    finally:
        chatter.setLevel(level)
        draft.unlink(missing_ok=True)


def _publish(draft: Path, database: Path) -> None:
    try:
        os.link(draft, database)
    except OSError:  # a rival was first, an empty file is in the way, or the file system has no hard links
        if _is_missing(database):
            from filelock import FileLock

            with FileLock(database.with_name(f".{database.name}.lock"), timeout=2):
                if _is_missing(database):
                    draft.replace(database)
