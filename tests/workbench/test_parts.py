"""The workbench's pure parts, and what it ships with."""

import subprocess
import sys
from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.color import Color
from textual.geometry import Size

from satchel.actions.overview import overview, project_graph
from satchel.actions.preferences import load_themes
from satchel.graph.board import Board
from satchel.graph.layout import layers
from satchel.records.fuzzy import best_matches
from satchel.records.tasks import Task
from satchel.sources.places import personal_folder
from satchel.tui.arrange import arrange
from satchel.tui.dialogs.graph_grid import GraphGrid
from satchel.tui.panes.budget_bar import divide_cells
from satchel.tui.paste import END, START, PasteParser
from satchel.tui.widgets.paint import fit_ref, wrapped_rows

PANES = ("tasks", "graph", "items", "preview", "impact", "output")


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("dbmodqry", ["db/models/query.py", "db/models/sql/subquery.py"]),
        ("text", ["utils/text.py", "context.py", "text/io.py", "t/e/x/t.py"]),
        ("MONEY cents", ["src/money.py::cents", "money/percents.py"]),
        ("[id]^", ["pages/[id]^.tsx"]),
    ],
)
def test_fuzzy_matches_come_best_first(query, names):
    shuffled = ["unrelated", *reversed(names)]
    assert [shuffled[at] for at in best_matches(query, shuffled)] == names


def test_a_repetitive_name_cannot_stall_the_search():
    assert best_matches("a" * 500 + "b", ["a" * 100_000]) == []


@given(st.text("ab 日", max_size=200), st.integers(-3, 40), st.integers(0, 9))
def test_wrapping_loses_nothing_and_fits(text, width, indent):
    rows = [text[start:end] for start, end in wrapped_rows(text, width, indent)]
    assert "".join(rows) == text
    assert all(cell_len(row.rstrip()) <= max(width, 2) for row in rows)
    assert all(cell_len(row.rstrip()) <= max(width - indent, 2) for row in rows[1:])


@given(
    st.lists(st.sampled_from(["\x1b", "[", "201", "~", "[31m", "q"]), min_size=1), st.integers(1, 9)
)
def test_a_paste_is_one_event_wherever_the_reads_end(parts, size):
    text = "".join(parts).replace(END, "q")
    data, parser = f"a{START}{text}{END}b", PasteParser()
    before, paste, after = (
        event for at in range(0, len(data), size) for event in parser.feed(data[at : at + size])
    )
    assert (before.key, paste.text, after.key) == ("a", text.replace("\x1b", "␛"), "b")


def test_a_long_path_keeps_its_end():
    assert fit_ref("src/deep/down/below/money.py", 20) == "…/below/money.py    "
    assert fit_ref(f"tasks/{'long ' * 9}card.md:12", 24) == "long long lon…card.md:12"
    assert fit_ref("a/duplicate-repair.ts::previewRepair", 24) == "previewRepair".ljust(24)


@given(st.lists(st.integers(1, 9000), min_size=1, max_size=10), st.integers(60, 200))
def test_the_meter_is_full_and_shows_every_section(costs, cells):
    drawn = divide_cells({str(n): cost for n, cost in enumerate(costs)}, cells)
    assert (len(drawn), len(set(drawn))) == (cells, len(costs))


@given(st.integers(1, 220), st.integers(1, 70), st.sampled_from(PANES), st.integers(0, 99))
def test_panes_tile_the_screen_at_any_size(width, height, lead, want):
    size = Size(width, height)
    places = arrange(size, lead, dict.fromkeys(PANES, want), zoom=False)
    assert lead in places
    assert all(size.region.contains_region(place) for place in places.values())
    assert sum(place.area for place in places.values()) == size.area


@given(st.lists(st.lists(st.integers(0, 11), max_size=3), min_size=12, max_size=12), st.booleans())
def test_every_task_has_its_own_place_after_what_it_needs(needs, cycles):
    tasks = [
        Task(f"T{n}", "", depends_on=tuple({f"T{m}": 0 for m in wanted if cycles or m < n}))
        for n, wanted in enumerate(needs)
    ]
    ids = [task.id for task in tasks]
    found = layers(Board(tasks, {}, (), None), ids)
    assert sorted([*found.nodes, *found.unlinked]) == sorted(ids)
    for spots in GraphGrid(found, 80).rows.values():
        assert all(one.x + one.width <= other.x for one, other in pairwise(spots))
    for node in () if cycles else found.nodes.values():
        assert all(found.nodes[name].layer < node.layer for name in node.before)


def test_a_chain_of_thousands_is_laid_out(folder):
    lines = "".join(f"- [ ] {n}. Step\n" for n in range(1, 2001))
    project = folder.write({".kiro/specs/long/tasks.md": lines}).project()
    assert project_graph(project, overview(project).rows).nodes["long/2000"].layer >= 1999


def test_every_shipped_colour_can_be_read_on_its_background():
    def light(color):
        parts = (p / 12.92 if p < 0.04 else ((p + 0.055) / 1.055) ** 2.4 for p in color.normalized)
        return sum(w * p for w, p in zip((0.2126, 0.7152, 0.0722), parts, strict=True)) + 0.05

    themes, problems = load_themes()
    assert (list(themes), problems) == (["dark", "high-contrast", "light"], [])
    for theme in themes.values():
        assert theme.roles.keys() == themes["dark"].roles.keys()
        inks = theme.roles.keys() - {"background", "cursor", "border"}
        for pair in {*product(inks, ["background", "cursor"])} - {("frame", "cursor")}:
            dark, bright = sorted(light(Color.parse(theme.roles[role])) for role in pair)
            least = 7 if theme.name == "high-contrast" else 4.5  # WCAG's AAA and AA.
            assert bright / dark >= least, (theme.name, pair)


def test_a_users_theme_fills_in_the_rest_and_a_bad_one_names_its_cause():
    (folder := personal_folder() / "themes").mkdir(parents=True)
    (folder / "mine.toml").write_bytes(
        b'\xef\xbb\xbfdark = false\r\n[colors]\r\naccent = "#AA0000"'
    )
    (folder / "bad.toml").write_text('[colors]\naccent = "reddish"')
    themes, (problem,) = load_themes()
    assert themes["mine"].roles == themes["light"].roles | {"accent": "#AA0000"}
    assert "bad.toml" in problem.where
    assert "accent is not a colour" in problem.message


@pytest.mark.parametrize("name", ["checkout", "library"])
def test_a_samples_own_tests_pass_and_leave_it_clean(repo, name):
    repo.sample(name).commit()
    done = subprocess.run([sys.executable, "-m", "unittest"], cwd=repo.root, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert repo.git("status", "--porcelain") == ""


def test_the_library_sample_has_a_blocked_task_and_both_kinds_of_conflict(library):
    rows = overview(library.project()).rows
    assert (len(rows), rows["LIB-15"].state) == (28, "blocked")
    report = library.run("check", code=1).stdout
    assert "grace-period-desk" in report
    assert "supersedes" in report


def test_the_first_frame_waits_for_no_heavy_library():
    heavy = "{'networkx', 'pydantic', 'pygments', 'markdown_it', 'tree_sitter', 'watchfiles'}"
    code = f"import sys, satchel.tui.app; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
