"""From what a user calls an eval on the command line to its folder."""

from pathlib import Path

from agentme_tools.conventions import EVAL_PREFIX
from agentme_tools.evals.model.golden import is_golden


def list_evals(root: Path) -> dict[str, Path]:
    """Each eval of a project by its short name: `triage`, or with a component `shop/triage`."""
    folders = (path for pattern in ("*", "*/*") for path in sorted(root.glob(f"evals/{pattern}")))
    return {short_name(path.relative_to(root / "evals").as_posix()): path for path in folders if _is_eval(path)}


def evals_called(root: Path, name: str) -> dict[str, Path]:
    """Those that a name may mean. It may lack `eval-` or the component, or be the path of the folder or its script."""
    path = Path(name).resolve()
    if _is_eval(folder := path.parent if path.suffix == ".py" else path):
        return {short_name(folder.name): folder}
    evals, wanted = list_evals(root), short_name(name)
    if wanted in evals:
        return {wanted: evals[wanted]}
    return {known: folder for known, folder in evals.items() if known.endswith(f"/{wanted}")}


def short_name(name: str) -> str:
    component, slash, last = name.rstrip("/").rpartition("/")
    return component + slash + last.removeprefix(EVAL_PREFIX)


def _is_eval(folder: Path) -> bool:
    return (folder / "dataset").is_dir() or is_golden(folder)
