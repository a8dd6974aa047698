"""npm packages that tests use as oracles, installed once under `.cache/`."""

import hashlib
import shutil
import subprocess

import pytest
from filelock import FileLock

from tests.support.files import CHECKOUT


def npm_folder(*packages):
    """A folder whose `node_modules` holds these pinned packages. Skips the test without npm or a registry."""
    if not (shutil.which("npm") and shutil.which("node")):
        pytest.skip("needs node and npm")
    folder = CHECKOUT / ".cache" / "npm" / hashlib.sha256(" ".join(packages).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "install.lock"):
        if not (folder / "installed").exists():
            (folder / "package.json").write_text("{}")
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0"]
            done = subprocess.run(["npm", "install", *options, *packages], cwd=folder, capture_output=True, text=True)
            if done.returncode:
                pytest.skip(f"npm could not install {packages}: {done.stderr[-200:]}")
            (folder / "installed").touch()
    return folder
