import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from support import Repo

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A suite that is started in the background ignores Ctrl-C, and so would its child processes.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Keep the user's settings, git identity and clipboard out of every test."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("SATCHEL_", "GIT_", "XDG_", "TMUX", "SSH_", "WAYLAND_", "DISPLAY")):
            monkeypatch.delenv(name)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    return home


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    made = Repo(tmp_path / "project")
    made.git("init", "-q", "-b", "main")
    return made


@pytest.fixture
def folder(tmp_path):
    """An empty project with no git."""
    return Repo(tmp_path / "plain")
