"""The commands in the docs are run, in a copy of the checkout sample, and print what they show."""

import os
import re
import subprocess
import sys

import pytest

from support import CHECKOUT, SATCHEL

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(`{3,})(console|python)\n(.*?)^\1$", re.DOTALL | re.MULTILINE)


def blocks(page):
    return [(kind, text) for _, kind, text in BLOCK.findall(page.read_text("utf-8"))]


@pytest.mark.parametrize("page", filter(blocks, PAGES), ids=lambda page: page.name)
def test_commands_print_what_the_page_shows(repo, page):
    repo.sample("checkout").commit("Add a cents() helper (ENG-1)")
    env = os.environ | {"PATH": f"{os.path.dirname(SATCHEL)}{os.pathsep}{os.environ['PATH']}"}
    options = {"cwd": repo.root, "env": env, "encoding": "utf-8", "input": ""}
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    for kind, text in blocks(page):
        if kind == "python":
            done = subprocess.run([sys.executable, "-c", text], **options)
            assert done.returncode == 0, done.stdout
            continue
        for step in re.split(r"(?m)^\$ ", text)[1:]:
            command, *shown = step.rstrip("\n").split("\n")
            status = re.fullmatch(r"\[exit (\d+)\]", shown[-1]) if shown else None
            done = subprocess.run(["bash", "-c", command], **options)
            assert done.returncode == (int(status[1]) if status else 0), f"{command}\n{done.stdout}"
            for line in shown[:-1] if status else shown:
                pattern = ".*".join(map(re.escape, line.strip().split("...")))
                assert re.search(pattern, done.stdout), f"{command}: no {line!r} in\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [name for name in targets if not (page.parent / name).exists()] == []
