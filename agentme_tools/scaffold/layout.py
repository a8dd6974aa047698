"""What an existing project already has, and so where new files go."""

import re
from dataclasses import dataclass
from pathlib import Path

SOURCE_FOLDERS = (Path("lib/src"), Path("src"), Path("lib"), Path())
WORKFLOWS = Path("app/workflows")
CONNECTOR = "adapters.connectors.chat_model"
NOT_PRODUCT_CODE = {"tests", "test", "evals", "examples", "docs", "scripts", "src", "lib"}


@dataclass(frozen=True)
class Package:
    root: Path
    folder: Path
    """Relative to `root`, as are the other paths."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def tests_folder(self) -> Path:
        return Path("lib/tests") if self.folder.parent.parts[:1] == ("lib",) else Path("tests")

    @property
    def connector(self) -> str | None:
        """The module of the model connector that `init` writes, if the package still has it."""
        exports = _text(self.root.joinpath(self.folder, *CONNECTOR.split("."), "__init__.py"))
        has_both = all(re.search(rf"\b{name}\b", exports) for name in ("ModelSettings", "chat_model"))
        return f"{self.name}.{CONNECTOR}" if has_both else None


def find_packages(root: Path) -> list[Package]:
    """The packages that hold `app/workflows/`, or else all of the project's."""
    folders = [
        folder
        for source in SOURCE_FOLDERS
        for folder in sorted((root / source).glob("*/"))
        if folder.name.isidentifier() and folder.name not in NOT_PRODUCT_CODE
    ]
    found = [folder for folder in folders if (folder / WORKFLOWS).is_dir()]
    found = found or [folder for folder in folders if (folder / "__init__.py").is_file()]
    return [Package(root, folder.relative_to(root)) for folder in found]


def module_name(root: Path, path: Path) -> str | None:
    """The name under which an eval can import a file."""
    for source in (Path("lib/src"), Path("src"), Path()):
        if path.suffix == ".py" and path.is_relative_to(root / source):
            parts = path.relative_to(root / source).with_suffix("").parts
            name = ".".join(parts).removesuffix(".__init__")
            return name if all(part.isidentifier() for part in parts) else None
    return None


def installs_itself(root: Path) -> bool:
    """Whether `make -C lib install` puts agentme-tools into the root's `.venv`, as in a project made by `init`."""
    makefile = _text(root / "lib/Makefile")
    has_target = re.search(r"^install:", makefile, re.MULTILINE) is not None
    return has_target and "../.venv" in makefile and "agentme-tools" in _text(root / "lib/pyproject.toml")


def ty_skips_langgraph(root: Path) -> bool:
    """Whether ty is told not to go by LangGraph's annotations, as in a project made by `init`."""
    return re.search(r"replace-imports-with-any.*langgraph\.graph", _text(root / "lib/pyproject.toml")) is not None


def ports_in_use(root: Path) -> set[int]:
    """Those that the evals' Makefiles name, for their MLflow servers."""
    makefiles = (path for pattern in ("evals/*/Makefile", "evals/*/*/Makefile") for path in root.glob(pattern))
    return {int(port) for path in makefiles for port in re.findall(r"\b5\d{3}\b", _text(path))}


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
