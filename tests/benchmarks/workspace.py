"""What the benchmarks need on disk: the peers' environments, the corpus, and folders to work in."""

import shutil
import subprocess
import sys
import zipfile
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import clean_environment, require

ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".cache" / "bench"
OUR_PROGRAMS = Path(sys.executable).parent

PEERS = ("cohzen==0.3.4", "langgraph-lint==0.1.0", "pydantic-evals==2.82.0")
INSPECT = "inspect-ai==0.3.298"
_SAME_AS_OURS = ("langgraph", "langchain-core", "pydantic")


class Workspace:
    """Each part is made when a benchmark first asks for it. Downloads are kept for the next run."""

    def __init__(self, scratch: Path, tell: Callable[[str], None]) -> None:
        self._scratch, self._tell = scratch, tell

    def project(self, name: str) -> Path:
        """An empty folder that is its own project, so that nothing of this checkout is found above it."""
        (self._scratch / name / ".git").mkdir(parents=True)
        return self._scratch / name

    @cached_property
    def peers(self) -> Path:
        """The folder of the peers' programs."""
        return self._environment("peers", PEERS)

    @cached_property
    def inspect(self) -> Path:
        return self._environment("inspect", [INSPECT])

    @cached_property
    def corpus(self) -> list[Path]:
        """The Python files of each pinned package. They are unpacked, and never installed or run."""
        return [self._unpacked(pin) for pin in Path(__file__).with_name("corpus.txt").read_text().split()]

    @cached_property
    def empty_store(self) -> Path:
        project = self.project("store")
        program = "from agentme_tools.runtime.runs.store import *; open_client(tracking_uri())"
        _call([sys.executable, "-c", program], project)
        return project / ".mlflow"

    def _environment(self, name: str, pins: Sequence[str]) -> Path:
        folder = CACHE / name
        pins = [*pins, *(f"{library}=={version(library)}" for library in _SAME_AS_OURS)]
        stamp, contents = folder / "pins.txt", "\n".join([sys.version, *pins])
        if not stamp.exists() or stamp.read_text() != contents:
            self._tell(f"Installing {' '.join(pins)}")
            _call([OUR_PROGRAMS / "uv", "venv", "--clear", "--seed", "--python", sys.executable, folder])
            _call([OUR_PROGRAMS / "uv", "pip", "install", "--compile-bytecode", "--python", folder, *pins])
            stamp.write_text(contents)
        return folder / "bin"

    def _unpacked(self, pin: str) -> Path:
        folder = CACHE / "corpus" / pin.replace("==", "-")
        if not folder.exists():
            self._tell(f"Fetching {pin}")
            folder.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self._scratch) as draft:
                wheel_only = ["--no-deps", "--only-binary", ":all:", "--python-version", "3.12"]
                _call([self.peers / "python", "-m", "pip", "download", *wheel_only, "--dest", draft, pin])
                with zipfile.ZipFile(next(Path(draft).glob("*.whl"))) as wheel:
                    wheel.extractall(f"{draft}/files", [name for name in wheel.namelist() if name.endswith(".py")])
                shutil.move(f"{draft}/files", folder)
        return folder


def compile_our_bytecode() -> None:
    """An editable install has none until it is imported, and the peers' was compiled when they were installed."""
    _call([sys.executable, "-m", "compileall", "-q", ROOT / "agentme_tools"])


def _call(command: Sequence[str | Path], folder: Path = ROOT) -> None:
    done = subprocess.run(command, cwd=folder, env=clean_environment(), capture_output=True, text=True, timeout=900)
    require(done.returncode == 0, f"`{' '.join(map(str, command))}` failed: {(done.stderr or done.stdout).strip()}")
