"""Set up `.venv` from the lock file if need be, then run one job in it.

python3 dev.py demo [NAME]    open the workbench on a sample
python3 dev.py test [ARGS]    run the tests
python3 dev.py check          run ruff, mypy and import-linter
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
JOBS = {
    "demo": [["satchel", "demo"]],
    "test": [["pytest", "-n", "auto"]],
    "check": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
}


def run(program, *args):
    if code := subprocess.run([BIN / program, *args], cwd=ROOT).returncode:
        sys.exit(code)


def set_up():
    wanted = b"".join(
        (ROOT / name).read_bytes() for name in ("requirements.lock", "pyproject.toml")
    )
    stamp = BIN.parent / "installed-from"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Setting up .venv; this takes about a minute, once.", file=sys.stderr)
    venv.create(BIN.parent, with_pip=True, symlinks=os.name != "nt")
    pip = ("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    run(*pip, "-r", "requirements.lock")
    run(*pip, "--no-deps", "-e", ".")
    stamp.write_bytes(wanted)


def main():
    job, *args = sys.argv[1:] or [""]
    if job not in JOBS:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("satchel needs Python 3.11 or later.")
    set_up()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # It would double every start-up.
    for command in JOBS[job]:
        run(*command, *args)


if __name__ == "__main__":
    main()
