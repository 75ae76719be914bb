"""A throw-away copy of a sample project."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from satchel.records.errors import Failed, unknown
from satchel.sources.places import shipped

# Each sample, and the task that shows it best.
SAMPLES = {"library": "LIB-14", "checkout": "ENG-3"}
DEFAULT = "library"
LEFT_BY_A_RUN = frozenset({"__pycache__", "cache", "local"})  # Folders.


@contextmanager
def sample_copy(name: str) -> Iterator[Path]:
    """Yield a copy that is deleted afterwards. It has one commit, if git is installed."""
    if name not in SAMPLES:
        raise unknown("sample", name, SAMPLES, otherwise=f"Name one of: {', '.join(SAMPLES)}.")
    with tempfile.TemporaryDirectory(prefix="satchel-demo-", ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve() / name
        try:
            _copy(shipped("sample_projects") / name, root)
        except OSError as error:
            raise Failed(f"Cannot copy the sample: {error}.", remedy="Free some space.") from error
        _commit(root)
        yield root


def _copy(sample: Path, root: Path) -> None:
    """Copy a sample's files but not their permissions, since an installed one may be read-only."""
    for file in sample.rglob("*"):
        inside = file.relative_to(sample)
        if file.is_file() and LEFT_BY_A_RUN.isdisjoint(inside.parts):
            (root / inside).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, root / inside)


def _commit(root: Path) -> None:
    # The user's own git settings could ask for a signature, run hooks or point elsewhere.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = ["git", "-c", "user.name=satchel", "-c", "user.email=demo@example.invalid"]
    with suppress(OSError, subprocess.CalledProcessError):
        for args in (["init"], ["add", "."], ["commit", "-m", "Start the sample"]):
            subprocess.run([*git, *args], cwd=root, env=env, check=True, capture_output=True)
