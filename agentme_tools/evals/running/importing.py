"""Importing a `MODULE:ATTR` target from a project that need not be installed."""

import importlib
import sys
import sysconfig
import traceback
from pathlib import Path

from agentme_tools.errors import AgentmeError, did_you_mean


def import_target(reference: str, folder: Path, project_root: Path) -> object:
    module_name, _, attribute = reference.partition(":")
    if not attribute or not all(part.isidentifier() for part in f"{module_name}.{attribute}".split(".")):
        raise AgentmeError(
            f"{place_in_script(reference, folder)}the target `{reference}` is not MODULE:ATTR, "
            "such as `my_app.graph:graph`."
        )
    extend_import_path(folder, project_root)
    try:
        found: object = importlib.import_module(module_name)
        owner = getattr(found, "__file__", None) or module_name
        for name in attribute.split("."):
            if not hasattr(found, name):
                break
            found = getattr(found, name)
        else:
            return found
    except (Exception, SystemExit) as error:
        raise AgentmeError(_explain(error, reference, folder, project_root)) from error
    raise AgentmeError(
        f"{place_in_script(reference, folder)}the target `{reference}` doesn't exist: "
        f"{owner} has no `{name}`.{did_you_mean(name, dir(found))}"
    )


def extend_import_path(folder: Path, project_root: Path) -> None:
    """Put the project's code ahead of any installed copy: it is the code in the checkout that is being judged."""
    projects = [parent for parent in folder.parents if parent.is_relative_to(project_root)]
    homes = [home for home in projects if home == project_root or (home / "pyproject.toml").is_file()]
    places = [folder, *(home / part for home in homes or [project_root] for part in ("", "src", "lib/src"))]
    sys.path[:0] = [str(place) for place in dict.fromkeys(places) if place.is_dir() and str(place) not in sys.path]
    importlib.invalidate_caches()


def describe_failure(error: BaseException) -> str:
    """The error's type and text, and the last line of the user's own code that it passed through."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    place = _own_frame(error)
    return _summarise(error) + (f" (at {Path(place[0]).name}:{place[1]})" if place else "")


def _summarise(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text[:4000]}" if text else type(error).__name__


def _explain(error: BaseException, reference: str, folder: Path, project_root: Path) -> str:
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}:{error.lineno}: the target can't be imported: {type(error).__name__}: {error.msg}"
    if place := _own_frame(error):
        return f"{place[0]}:{place[1]}: the target can't be imported: {_summarise(error)}"
    message = f"{place_in_script(reference, folder)}the target `{reference}` can't be imported: {_summarise(error)}."
    if isinstance(error, ModuleNotFoundError):
        message += f" Looked in the eval's folder, in {project_root}, its src/ and lib/src/, and in installed packages."
    return message


def _own_frame(error: BaseException) -> tuple[str, int] | None:
    libraries = ("<", sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]) + "/")
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [frame for frame in frames if not frame[0].startswith(libraries) and "site-packages" not in frame[0]]
    return own[-1] if own else None


def place_in_script(reference: str, folder: Path) -> str:
    """Where the eval's script has this text in quotes, as a message's prefix."""
    for script in sorted(folder.glob("*.py")):
        for number, line in enumerate(script.read_text(errors="replace").split("\n"), 1):
            if f'"{reference}"' in line or f"'{reference}'" in line:
                return f"{script}:{number}: "
    return ""
