"""Read-only access to local copies of public repositories."""

import functools
import os
import subprocess
from pathlib import Path


class BenchmarkError(Exception):
    """The benchmark cannot go on. The message says what to do about it."""


def git_environment() -> dict[str, str]:
    """Return an environment in which nobody's own git settings change a result."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return kept | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder: Path, *arguments: str) -> str:
    """Run git in a folder and return what it prints."""
    command = ["git", "-C", str(folder), "-c", "core.quotePath=false", *arguments]
    result = subprocess.run(command, capture_output=True, env=git_environment())
    if result.returncode != 0:
        complaint = result.stderr.decode(errors="replace").strip()
        raise BenchmarkError(f"git {arguments[0]} failed in {folder}: {complaint}")
    return result.stdout.decode(errors="replace")


class Mirror:
    """One repository's git directory. It may lack large blobs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # One process serves every read, and ends when this program closes its input by exiting.
        self._reader = subprocess.Popen(
            ["git", "-C", str(folder), "cat-file", "--batch"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=git_environment(),
        )

    def git(self, *arguments: str) -> str:
        return git(self.folder, *arguments)

    def read(self, name: str) -> bytes:
        """Return an object, named by its id or as `COMMIT:PATH`. One that is absent is empty."""
        requests, replies = self._reader.stdin, self._reader.stdout
        assert requests and replies
        requests.write(f"{name}\n".encode())
        requests.flush()
        header = replies.readline()
        if not header:
            raise BenchmarkError(f"git cannot read {name} in {self.folder}; clone it again")
        if header.endswith(b" missing\n"):
            return b""
        size = int(header.split()[-1])
        return replies.read(size + 1)[:size]

    def text(self, commit: str, path: str) -> str:
        return self.read(f"{commit}:{path}").decode(errors="replace")

    def files(self, commit: str) -> dict[str, str]:
        """Return the blob id of each regular file in a commit, by path."""
        blobs = {}
        for entry in self.git("ls-tree", "-rz", commit).split("\0"):
            if entry.startswith("100"):
                details, path = entry.split("\t", 1)
                blobs[path] = details.split()[-1]
        return blobs


def mirror_home(mirrors: Path, repo: str) -> Path:
    return mirrors.resolve() / repo.replace("/", "+")


@functools.cache
def open_mirror(mirrors: Path, repo: str) -> Mirror:
    """Open `owner/name`, which is kept at `owner+name` or `owner+name/repo` under `mirrors`."""
    home = mirror_home(mirrors, repo)
    for folder in (home, home / "repo", home / ".git"):
        if (folder / "objects").is_dir():
            return Mirror(folder)
    raise BenchmarkError(
        f"{repo} has no mirror. Run: git clone --bare https://github.com/{repo} {home}"
    )
