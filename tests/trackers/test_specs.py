"""Trackers that keep a folder a spec: Kiro, Spec Kit and OpenSpec."""

import pytest

REQUIREMENTS = """\
# Requirements
## Introduction
Shoppers pay in cents.
### Requirement 1: Totals
**User Story:** As a shopper, I want totals.
#### Acceptance Criteria
1. WHEN empty THE total SHALL be zero
2. WHEN fractional THE total
   SHALL be truncated
3. WHEN negative THE total SHALL be refused
### 要件 2
1. THE receipt SHALL be mailed
### Speed
- NFR-1.1: THE page SHALL load at once
"""
DESIGN = """\
# Design
## Truncation
Fractional totals are truncated by flooring.
## Mailer
Receipts leave through the outbox.
## Storage
Orders live in a ledger.
"""
KIRO = """\
# Implementation Plan
- [x] 1. Set up
  - _Requirements: 1.1_
- [ ] 2. Build
- [-] 2.1 Truncate fractional
  totals
  - Floor them
  - _Requirements: 1.2_
  - [ ]* 2.2 Test it
    - **Validates: Requirements 1.1–1.3, NFR-1.1**
- [ ] 3. Mail receipts
  - [ ] an unnumbered step
  - _Requirements: 2_
  - _Depends: 2.1_
## Checklist
- [ ] Reviewed
"""


def kiro(folder, tasks=KIRO, **more):
    files = {"tasks": tasks, "requirements": REQUIREMENTS, "design": DESIGN, **more}
    return folder.write({f".kiro/specs/pay/{name}.md": text for name, text in files.items()})


def ready(board):
    return [task.id.partition("/")[2] for task in board.tasks if task.parent and board.ready(task)]


def test_kiro_tasks_are_numbered_boxes_and_the_number_gives_the_parent(folder):
    board = kiro(folder).project().board
    assert [(task.id, task.title, task.status, task.parent) for task in board.tasks] == [
        ("pay", "pay", "doing", None),
        ("pay/1", "Set up", "done", "pay"),
        ("pay/2", "Build", "todo", "pay"),
        ("pay/2.1", "Truncate fractional totals", "doing", "pay/2"),
        ("pay/2.2", "Test it", "todo", "pay/2"),
        ("pay/3", "Mail receipts", "todo", "pay"),
    ]
    assert [task.id for task in board.tasks if task.optional] == ["pay/2.2"]
    assert board.find("3").depends_on == ("pay/2.1",)
    assert "an unnumbered step" in board.find("3").text("body")
    assert ready(board) == ["2", "2.1"]
    assert not board.problems


def test_kiro_pointers_lead_to_criteria(folder):
    board = kiro(folder).project().board
    assert board.find("2.1").criteria == ("WHEN fractional THE total SHALL be truncated",)
    assert len(board.find("2.2").criteria) == 4
    assert board.find("3").criteria == ("THE receipt SHALL be mailed",)


def test_a_kiro_pointer_that_leads_nowhere_is_named(folder):
    [problem] = kiro(folder, "\n- [ ] 1. A\n  - _Requirements: 9.9_").project().board.problems
    assert problem.where == ".kiro/specs/pay/tasks.md:2"
    assert problem.message == "1 cites 9.9, not found in requirements.md"


def test_a_kiro_bugfix_numbers_its_own_lines(folder):
    files = {
        ".kiro/specs/fix/bugfix.md": "### Expected\n\n2.1 WHEN a THEN b\n\n2.2 WHEN c THEN d\n",
        ".kiro/specs/fix/tasks.md": "- [ ] 1. Fix\n  - Requirements: 2.2",
    }
    assert folder.write(files).project().board.get("fix/1").criteria == ("WHEN c THEN d",)


@pytest.mark.parametrize("ignored", ["", ".kiro/"])
def test_a_kiro_packet_holds_its_requirement_once_and_its_design_section(repo, ignored):
    text = kiro(repo).write({".gitignore": ignored}).run("pack", "pay/2.1").stdout
    assert text.count("SHALL be truncated") == 1
    assert "by flooring" in text and "Shoppers pay in cents" in text
    for unrelated in ("SHALL be refused", "SHALL be mailed", "outbox", "Mail receipts"):
        assert unrelated not in text


def test_a_spec_itself_gets_its_documents_whole(folder):
    text = kiro(folder).run("pack", "pay", "--declared-only").stdout
    assert "SHALL be mailed" in text and "outbox" in text


def test_a_task_that_cites_a_long_specification_still_fits(folder):
    many = "".join(f"{n}. THE system SHALL {'really ' * 60}do {n}\n" for n in range(1, 200))
    kiro(folder, "- [ ] 1. All\n  - _Requirements: 1_", requirements=f"### Requirement 1\n{many}")
    assert "do 1\n" in folder.run("pack", "pay/1", "--declared-only").stdout


@pytest.mark.parametrize(
    "waves",
    ['[{"id": 0, "tasks": ["1", "2.2"]}, {"id": 1, "tasks": ["2.1"]}]', "[[1, 2.2], [2.1]]"],
)
def test_waves_replace_file_order(folder, waves):
    tasks = "- [ ] 1. A\n- [ ] 2. B\n  - [ ] 2.1 C\n  - [ ] 2.2 D\n- [ ] 3. E\n"
    graph = f'## Graph\n```json\n{{"waves": {waves}}}\n```\n'
    assert ready(kiro(folder, tasks + graph).project().board) == ["1", "2", "2.2"]


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [
        ("- [x] 1. A\n  - [ ] 1.1 Left open\n- [ ] 2. B", ["1.1"]),
        ("- [ ] 1* Optional\n- [ ] 2. B", ["1", "2"]),
        ("- [ ] 1. (P) A\n- [ ] 2. (P) B\n- [ ] 3. C", ["1", "2"]),
        ("- [ ] 1. A\n  - _Depends: 2_\n- [ ] 2. B", ["2"]),
        ("- [x] 1. A\n- [ ] 2. B\n- [x] 1. A again", ["2"]),
        ("- [x] **1. A**\n```\nleft open\n- [ ] **2.** B", ["2"]),
        ("## Task 1: A\n- [x] a\n## Task 2: B\n- [ ] b\n## Task 3: C\n- [ ] c", ["2"]),
    ],
)
def test_file_order_says_what_is_ready(folder, tasks, expected):
    assert ready(kiro(folder, tasks).project().board) == expected


def test_a_checklist_without_ids_is_named(folder):
    [problem] = kiro(folder, "# Plan\n- [ ] Do it").project().board.problems
    assert (problem.where, "no box" in problem.message) == (".kiro/specs/pay/tasks.md:2", True)


def test_an_unreadable_document_does_not_hide_the_tasks(folder):
    board = kiro(folder, requirements=b"caf\xe9").project().board
    assert len(board.tasks) == 6
    assert [problem.where for problem in board.problems] == [".kiro/specs/pay/requirements.md:1"]


SPEC = """\
# Feature Specification: Albums
## User Scenarios
### User Story 1 - Sort (Priority: P1)
A viewer sorts photos.

**Acceptance Scenarios**:

1. **Given** photos, **When** sorted,
   **Then** dates ascend
2. **Given** none, **Then** nothing shows

---
### User Story 2 - Share (Priority: P2)
A viewer shares photos with friends.

**Acceptance Scenarios**:

1. **Given** a link, **Then** it opens
## Requirements
- **FR-001**: Sorting photos is stable
"""
SPEC_KIT = """\
# Tasks
- [P] tasks = different files
## Phase 1: Setup
- [X] T001 Create the project
## Phase 2: User Story 1 - Sort
**Goal**: Ordered albums
- [x] T002 [P] [US1] Test sorting in tests/test_sort.py
- [ ] T003 [P] [US1] Write the model
- [ ] T003.1 [US1] Sort photos in
  src/sort.py (depends on T001, T002; unlike T004)

**Checkpoint**: Sorting works
## Phase 3: User Story 2 - Share
- [ ] **T004** [US2] Share links
## Phase 4: Polish
- [ ] T005a Tidy
## Dependencies
- T002-T003 block T005a, T5
- Tests (T002) before implementation (T004)
## Validation Checklist
- [ ] All stories have tests
"""


def speckit(folder):
    return folder.write({"specs/007-albums/spec.md": SPEC, "specs/007-albums/tasks.md": SPEC_KIT})


def test_spec_kit_reads_stated_edges_and_runs_stories_side_by_side(folder):
    board = speckit(folder).write({"specs/api/spec.md": "Not Spec Kit's."}).project().board
    assert [(task.aliases[0], task.title, len(task.criteria)) for task in board.tasks] == [
        ("007", "007-albums", 0),
        ("T001", "Create the project", 0),
        ("T002", "Test sorting in tests/test_sort.py", 2),
        ("T003", "Write the model", 2),
        ("T003.1", "Sort photos in src/sort.py (depends on T001, T002; unlike T004)", 2),
        ("T004", "Share links", 1),
        ("T005a", "Tidy", 0),
    ]
    assert board.find("T003.1").depends_on == ("007-albums/T001", "007-albums/T002")
    assert board.find("T005a").depends_on == ("007-albums/T002", "007-albums/T003")
    assert board.find("T005a").follows == ("007-albums/T003.1", "007-albums/T004")
    assert ready(board) == ["T003", "T004"]


def test_a_spec_kit_packet_holds_its_own_story_once(folder):
    text = speckit(folder).run("pack", "T003.1", "--declared-only").stdout
    assert text.count("dates ascend") == text.count("A viewer sorts photos") == 1
    assert "Ordered albums" in text and "FR-001" in text
    assert "with friends" not in text and "Share links" not in text


DELTA = """\
## ADDED Requirements
### Requirement: Local dates
Dates SHALL be local.
#### Scenario: Near midnight
- **WHEN** it is late
#### 场景: Noon
- **WHEN** it is noon
"""


def openspec(folder):
    files = {
        "dates/proposal.md": "## Why\nDates are wrong.",
        "dates/specs/cli/spec.md": DELTA,
        "dates/tasks.md": "## 1. Code\n- [x] 1.1 Format\n  * [-] 1.1a Pad\n- [ ] Unnumbered\n"
        "## 2. Tests\n  + [X] 2.1 Test\n- [a link](x.md)",
        "empty/.openspec.yaml": "schema: spec-driven",
        "archive/2025-01-13-list/tasks.md": "- [ ] 1.1 Never ticked",
        "archive/2025-01-13-list/specs/list/spec.md": DELTA.replace("Dates", "Lists"),
        "ORDER.md": "A loose file.",
    }
    return folder.write({f"openspec/changes/{name}": text for name, text in files.items()})


def test_every_openspec_box_is_a_task_and_indentation_gives_the_parent(folder):
    board = openspec(folder).project().board
    assert [(task.id, task.status, task.parent) for task in board.tasks] == [
        ("dates", "doing", None),
        ("dates/1.1", "done", "dates"),
        ("dates/1.1a", "todo", "dates/1.1"),
        ("dates/3", "todo", "dates"),
        ("dates/2.1", "done", "dates"),
        ("empty", "todo", None),
        ("2025-01-13-list", "done", None),
        ("2025-01-13-list/1.1", "todo", "2025-01-13-list"),
    ]
    assert board.get("dates").criteria[0] == "Scenario: Near midnight - **WHEN** it is late"
    assert len(board.get("dates").criteria) == 2


def test_an_archived_change_answers_to_its_old_id_and_its_delta_is_its_outcome(folder):
    board = openspec(folder).project().board
    assert board.find("list/1.1").id == "2025-01-13-list/1.1"
    assert board.find("list").text("outcome").endswith("Lists SHALL be local.")


def test_an_openspec_packet_holds_its_proposal_and_its_delta_once(folder):
    text = openspec(folder).run("pack", "dates/3", "--declared-only").stdout
    assert text.count("Dates are wrong") == text.count("Near midnight") == 1
    assert "Lists SHALL" not in text
