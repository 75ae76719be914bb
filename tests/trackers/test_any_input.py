"""No input makes a reader raise, lose text or put tasks in an order that runs in a circle."""

import json
import re
from graphlib import TopologicalSorter

from hypothesis import given
from hypothesis import strategies as st

from satchel.records.tasks import Task
from satchel.sources.files import Tree
from satchel.sources.notes import Notes
from satchel.sources.rules import Rules
from satchel.sources.trackers import how_to_close, read_tasks
from satchel.sources.trackers.parts import split_parts

LINES = [
    *(
        "",
        "---",
        "===",
        "```",
        "  text",
        "# Title",
        "## Plan",
        "### Acceptance Criteria",
        "## Else",
    ),
    *("Constraints:", "**Acceptance criteria**", "<!-- AC:BEGIN -->", "<!-- AC:END -->", "1. item"),
    *("- [ ] 1. a", "  - [x]* 1.1 b", "- [-] 2 (P) c", "    - [ ] 1.1.1", "- [ ]", "## Task 2: d"),
    *("- [ ] T001 [P] [US1] e", "- [ ] T002 (depends on T001-T003)", "- T002 blocks T001"),
    *(
        "### User Story 1",
        "### Requirement 1",
        "  - _Requirements: 1.1-1.3, 1_",
        "  - _Depends: 2_",
    ),
    *(
        '"waves": [[2], [1.1, 1]]',
        "#### Scenario: f",
        "## Status",
        "Superseded by [x](%00.md) ADR-1",
    ),
    *("id: [a", "id: 7", "title: {a: b}", "globs: {a,{b}", "depends_on: {a: [b]}", "@CLAUDE.md @/"),
    *("references: [a.md, '', [b]]", "conflicts_with: ../..", "ID,Title,Status", 'L-1,"a', "L-2,,"),
]
MARKDOWN = st.lists(st.sampled_from(LINES) | st.text(max_size=6), max_size=24).map("\n".join)
KEYS = "id number title status tasks subtasks dependencies comments labels parent body nodes type"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.floats() | st.sampled_from(LINES),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=12,
)
PROSE_FILES = (
    *(".satchel/tasks/a.md", "backlog/tasks/a.md", ".tickets/a.md", "docs/adr/0001-a.md"),
    *(".kiro/specs/k/tasks.md", ".kiro/specs/k/requirements.md", "specs/1-s/tasks.md"),
    *("specs/1-s/spec.md", "openspec/changes/o/tasks.md", "openspec/changes/o/specs/c/spec.md"),
    *("CLAUDE.md", ".cursor/rules/a.mdc", "export"),
)


def read_all(folder, files):
    tree = Tree(folder.write(files).root)
    batch = read_tasks(tree, [folder.root / "export"])
    assert all(task.id and task.title and how_to_close(task) for task in batch.tasks)
    assert all(re.search(r":\d+$", problem.where) for problem in batch.problems)
    return tree, batch


@given(text=MARKDOWN, front=st.sampled_from(["", "---\n"]))
def test_any_markdown_is_read_into_an_order_without_circles(folder, text, front):
    tree, batch = read_all(folder, dict.fromkeys(PROSE_FILES, front + text))
    order = TopologicalSorter()
    for task in batch.tasks:
        order.add(task.id, *task.follows, *filter(None, [task.parent]))
    order.prepare()
    rules = Rules(tree)
    assert len(rules.for_task(Task("a", "a")) + rules.for_path("a/b")) <= 2
    assert len(Notes(tree).all) == 1


@given(fields=st.dictionaries(st.sampled_from(KEYS.split()), JSON), other=JSON)
def test_any_json_is_read_or_named(folder, fields, other):
    records = [{**fields, "id": 1, "number": 1}, other]
    files = {
        ".beads/issues.jsonl": "\n".join(map(json.dumps, records)),
        ".taskmaster/tasks/tasks.json": json.dumps({"tasks": records}),
        "export": json.dumps(records),
    }
    _, batch = read_all(folder, files)
    assert {task.tracker for task in batch.tasks} == {"beads", "taskmaster", "github"}


@given(text=MARKDOWN, run_on=st.booleans())
def test_splitting_a_card_keeps_every_line_in_order(text, run_on):
    structure = re.compile(r"(?i)plan|criteria|constraints|<!--|^(---|===)$")

    def content(lines):
        return [line.strip() for line in lines.split("\n") if not structure.search(line)]

    kept = "\n".join(part.text for part in split_parts(text, run_on=run_on))
    assert list(filter(None, content(kept))) == list(filter(None, content(text)))
