"""Each distinct screen, as a picture. After a change: `pytest --snapshot-update`, and look."""

import pytest

from workbench.driving import NARROW, WIDE, User, declared_only, settle, workbench

# The task, and what is pressed; text after "=" is typed.
SCREENS = {
    "tasks": (None, "j"),
    "items": ("LIB-14", "slash =lending/fines.py enter minus escape"),
    "impact": ("LIB-14", "5 =lending/fines.py::balance enter"),
    "graph": ("LIB-14", "2 z"),
    "add": ("LIB-14", "a =loans.py"),
    "required": ("LIB-15", "j j space"),
    "over_budget": ("LIB-15", "b =400 enter"),
    "source": ("LIB-14", "slash =lending/fines.py enter enter slash =junior enter space"),
    "instruct": ("LIB-14", "c =Keep"),
    "finish": ("LIB-14", "D"),
    "problems": ("LIB-14", "exclamation_mark"),
    "help": ("LIB-14", "question_mark"),
}


def pressing(keys):
    async def run(pilot):
        user = User(pilot)
        await settle(pilot)
        for key in keys.split():
            await (user.type(key[1:]) if key[0] == "=" else user.press(key))
        assert pilot.app.return_code is None  # A crash would otherwise be redrawn as a snapshot.

    return run


@pytest.fixture
def project(library):
    return declared_only(library, "LIB-11", "LIB-14", "LIB-15").project()


@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["120x36", "80x24"])
@pytest.mark.parametrize("screen", SCREENS)
def test_screen(project, snap_compare, screen, size):
    task, keys = SCREENS[screen]
    app = workbench(project, task)
    assert snap_compare(app, terminal_size=size, run_before=pressing(keys))


def test_output(project, snap_compare):
    keys = "r =true enter"
    assert snap_compare(
        workbench(project, "LIB-14"), terminal_size=NARROW, run_before=pressing(keys)
    )


@pytest.mark.parametrize("theme", ["light", "high-contrast"])
def test_theme(project, snap_compare, theme):
    app = workbench(project, "LIB-15")
    app.theme = theme
    assert snap_compare(app, terminal_size=WIDE, run_before=pressing(""))


@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["120x36", "80x24"])
def test_first_run(repo, snap_compare, size):
    assert snap_compare(workbench(repo.project()), terminal_size=size, run_before=pressing(""))
