"""Real temporary projects for tests."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from satchel.actions.pack import amend, find_task, pack
from satchel.actions.project import open_project
from satchel.records.packet import Request
from satchel.records.settings import Budget

CHECKOUT = Path(__file__).parents[1]
SATCHEL = shutil.which("satchel", path=Path(sys.executable).parent)


class Repo:
    def __init__(self, root):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def card(self, id, body="", *, title=None, **fields):
        fields = {"id": id, "title": title or f"Title of {id}", **fields}
        front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
        return self.write({f".satchel/tasks/{id}.md": f"---\n{front}---\n{body}\n"})

    def sample(self, name):
        skip = shutil.ignore_patterns("__pycache__", "cache", "local")
        source = CHECKOUT / "sample_projects" / name
        shutil.copytree(source, self.root, dirs_exist_ok=True, ignore=skip)
        return self

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def project(self):
        return open_project(self.root)

    def run(self, *args, code=0, **options):
        """Run the installed command, and check its exit code and that it did not crash."""
        options = {"cwd": self.root, "input": "", "timeout": 120, **options}
        argv = [SATCHEL, *map(str, args)]
        done = subprocess.run(argv, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def pack(self, task="T-1", budget=32_000, *, add=(), drop=(), infer=False, **request):
        """Make a packet in this process; from declared links alone, unless `infer`."""
        project = self.project()
        request = Request(Budget(budget), declared_only=not infer, **request)
        return pack(project, find_task(project, task), amend(project, request, add=add, drop=drop))


def details(packet):
    return {item.ref: item.detail for item in packet.items}


def capped(seconds=20, megabytes=1000, file_bytes=None):
    """Return the options that run a command under limits which the system enforces."""
    resource = pytest.importorskip("resource")

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
        if file_bytes is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

    # Python would leave bytecode that is cut short at the limit, and then fail to import it.
    return {"preexec_fn": limit, "env": {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}}
