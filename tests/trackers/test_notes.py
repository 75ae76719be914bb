import pytest

from satchel.records.errors import Ambiguous

OLD, NEW = "docs/adr/0002-java.md", "docs/adr/0008-lts.md"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# 2\r\n\r\n## Status\r\n\r\nAccepted\r\n\r\n* Superceded by [8](0008-lts.md)", "# 8"),
        ("# 2\n* Status: superseded by ADR-0008\n## Context", "# 8"),
        ("# 2\n**Status:** Superseded by [the LTS](./0008-lts.md)", "# 8"),
        ("---\nstatus: superseded by ADR-8\n---\n# 2", "# 8"),
        ("# 2\n## Status\nAccepted", "# 8\n## Status\nSupersedes [2](0002-java.md)\n\nAccepted"),
        ("# 2", "---\nsupersedes: 0002-java\n---\n# 8"),
    ],
)
def test_a_decision_knows_its_successor_whichever_side_says_so(folder, old, new):
    notes = folder.write({OLD: old, NEW: new, "docs/adr/0000-template.md": "# T"}).project().notes
    assert [(note.path, note.kind, note.superseded_by) for note in notes.all] == [
        (OLD, "decision", (NEW,)),
        (NEW, "decision", ()),
    ]
    assert notes.named("ADR-2").status == "superseded"
    assert not notes.problems


def test_amending_replaces_nothing_and_prose_is_not_status(folder):
    text = "# 8\n## Status\nAmends [2](0002-java.md)\n\nProposed\n## Context\nSupersedes ADR-2."
    notes = folder.write({OLD: "# 2", NEW: text}).project().notes
    assert (notes.at(OLD).superseded_by, notes.at(NEW).status) == ((), "proposed")


def test_notes_are_found_where_each_tool_keeps_them(folder):
    files = {
        ".adr-dir": "why\n",
        "why/0001-a.md": "# A",
        "why/README.md": "# Index",
        "backlog/docs/doc-001 - Style.md": "---\ntitle: Style guide\n---\nText",
        "backlog/decisions/decision-1 - CSS.md": "---\nstatus: Proposed\n---\nText",
        ".satchel/notes/money.md": "---\nkind: principle\napplies_to: [bug, src/**]\n---\n# Money",
    }
    notes = folder.write(files).project().notes
    assert {(note.name, note.kind, note.status) for note in notes.all} == {
        ("0001-a", "decision", ""),
        ("doc-001", "", ""),
        ("decision-1", "decision", "proposed"),
        ("money", "principle", ""),
    }
    assert notes.named("DOC-1").title == "Style guide"
    assert notes.named("money.md").applies_to == ("bug", "src/**")
    assert notes.named("1") is None


def test_a_conflict_is_known_on_both_sides_and_a_dangling_name_is_a_problem(folder):
    files = {
        ".satchel/notes/a.md": "---\nconflicts_with: [b, gone, docs/c.md]\n---\nA",
        ".satchel/notes/b.md": "B",
        "docs/c.md": "C",
        "docs/d.md": "---\nconflicts_with: b\n---\n# D",
    }
    notes = folder.write(files).project().notes
    assert notes.named("b").conflicts_with == (".satchel/notes/a.md",)
    assert notes.at("docs/c.md").conflicts_with == (".satchel/notes/a.md",)
    assert notes.at("docs/d.md").conflicts_with == (".satchel/notes/b.md",)
    assert [each.message for each in notes.problems] == ["conflicts with gone, which is no note"]


def test_notes_that_share_a_name_go_by_their_paths(folder):
    paths = [".satchel/notes/a/x.md", ".satchel/notes/b/x.md"]
    notes = folder.write(dict.fromkeys(paths, "X")).project().notes
    assert [note.name for note in notes.all] == paths
    with pytest.raises(Ambiguous):
        notes.named("x")
