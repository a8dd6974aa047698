import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from agentme_tools.cli import main

TOOLS = Path(sys.executable).parent


def agentme(*arguments, cwd, **options):
    """Run the command in this process."""
    with chdir(cwd):
        return CliRunner().invoke(main, list(map(str, arguments)), **options)


def succeed(*arguments, cwd):
    result = agentme(*arguments, cwd=cwd)
    assert result.exit_code == 0, result.output
    return result.stdout


def new_project(parent, *options, name="help-desk"):
    succeed("init", name, *options, cwd=parent)
    return parent / name


def snapshot(folder):
    """Every file's content and every folder, but for the linter's cache."""
    paths = [path for path in folder.rglob("*") if ".cache" not in path.relative_to(folder).parts]
    return {path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None for path in paths}


def outside_environment(**changes):
    """The environment of a user's shell: nothing of the make, the venv or the git hook that runs these tests."""
    inherited = ("MAKE", "MFLAGS", "VIRTUAL_ENV", "PYTHON", "PYTEST_", "GIT_", "MODEL_", "OPENAI_", "ARGS", "COV_")
    return {name: value for name, value in os.environ.items() if not name.startswith(inherited)} | changes


def run(*command, cwd, env=None, status=0):
    """Run a program, check its status, and return all that it printed."""
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=env or outside_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def assert_clean(project):
    """What the project's own `make lint` checks, but for types."""
    options = ["--config", "pyproject.toml", "--no-cache", ".", "../evals", "../examples"]
    run(TOOLS / "ruff", "check", *options, cwd=project / "lib")
    run(TOOLS / "ruff", "format", "--diff", *options, cwd=project / "lib")
    succeed("lint", "--strict", cwd=project)
