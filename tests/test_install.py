"""satchel as a user gets it: installed away from the checkout."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from support import CHECKOUT, Repo

pytestmark = pytest.mark.install


def run(*argv, **options):
    done = subprocess.run([*map(str, argv)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_demo_and_pack_work_from_a_fresh_install(tmp_path, route):
    source = Repo(tmp_path / "source")
    for name in run("git", "ls-files", "-coz", "--exclude-standard", cwd=CHECKOUT).split("\0")[:-1]:
        if (CHECKOUT / name).exists():
            source.write({name: (CHECKOUT / name).read_bytes()})
    source.git("init", "-q")
    source.commit()
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, satchel = (tmp_path / "venv/bin" / name for name in ("pip", "satchel"))
    package = f"git+{source.root.as_uri()}"
    if route == "wheel":
        run(pip, "wheel", "--no-deps", "-w", tmp_path, source.root)
        (package,) = tmp_path.glob("*.whl")
    run(pip, "install", package)
    shutil.rmtree(source.root)

    shop = Repo(tmp_path / "shop").sample("checkout")
    assert "def cents" in run(satchel, "pack", "ENG-3", cwd=shop.root)

    tmux = ("tmux", "-S", tmp_path / "tmux")
    env = os.environ | {"LANG": "C.UTF-8"}
    run(*tmux, "new", "-d", "-x", 120, "-y", 36, f"{satchel} demo", cwd=tmp_path, env=env)
    try:
        for keys, expected in (((), "satchel packet: LIB-"), (("t",), "contrast")):
            run(*tmux, "send-keys", *keys, "")
            deadline = time.monotonic() + 60
            while expected not in (screen := run(*tmux, "capture-pane", "-p")):
                assert time.monotonic() < deadline, screen
                time.sleep(0.1)
    finally:
        run(*tmux, "kill-server")
