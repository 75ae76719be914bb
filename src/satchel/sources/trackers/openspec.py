"""Reads OpenSpec's changes: `openspec/changes/<name>/`, with a proposal, deltas and a checklist.

A delta says how the change alters one of the standing specs in `openspec/specs/`, and its scenarios
become the change's criteria. A finished change moves to `archive/` and gains a date in its name. It
keeps its old name as an alias.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Link, Task
from satchel.sources.files import Tree
from satchel.sources.markdown import headings
from satchel.sources.trackers import specs
from satchel.sources.trackers.boxes import Box
from satchel.sources.trackers.parts import borrowed, part
from satchel.sources.trackers.specs import Spec, folders_in, in_file_order

HOW_TO_CLOSE = specs.HOW_TO_CLOSE
CHANGES = "openspec/changes"
ARCHIVE = f"{CHANGES}/archive"
FOLDER = lazy_pattern(rf"{CHANGES}/(archive/)?[^/]+")
NAMED = lazy_pattern(r"(\*\*)?(\d{1,6}(?:\.\d{1,6}){0,20}[a-z]?)[.:)]?(\*\*)?(?:\s+|$)(.*)")
DATE = lazy_pattern(r"^\d{4}-\d\d-\d\d-")


def find(tree: Tree) -> Iterator[Sequence[str]]:
    for folder in (*folders_in(tree, CHANGES), *folders_in(tree, ARCHIVE)):
        if folder != ARCHIVE and (files := tree.listing(folder, deep=True)):
            # A delta points at the standing spec of the same capability.
            mirrored = [f"openspec{path.removeprefix(folder)}" for path in files]
            standing = [path for path in mirrored if "openspec/specs/" in path]
            yield [*files, *filter(tree.is_file, standing)]


def read(tree: Tree, files: Sequence[str]) -> Batch:
    match = FOLDER.match(files[0])
    folder = match[0] if match else ""
    archived = folder.startswith(f"{ARCHIVE}/")
    spec = Spec(tree, "openspec", folder, files)
    old_name = DATE.sub("", spec.id) if archived else spec.id
    children = list(_children(spec, old_name))
    deltas = _deltas(spec)
    parts = list(part("body", "", spec.text("proposal.md")))
    scenarios: list[str] = []
    for path, text in deltas.items():
        requirements, delta_scenarios = _split_delta(text)
        scenarios += delta_scenarios
        if archived:
            parts += borrowed(part("outcome", path.removeprefix(f"{folder}/"), requirements))
    standing = [path for path in files if not path.startswith(folder)]
    spec_task = Task(
        id=spec.id,
        title=spec.id,
        status="done" if archived else "todo",
        parts=tuple(parts),
        criteria=tuple(scenarios),
        links=tuple(_links(spec, deltas, standing)),
        aliases=(old_name,) if old_name != spec.id else (),
    )
    return spec.batch(spec_task, in_file_order(children))


def _deltas(spec: Spec) -> dict[str, str]:
    """Return the text of each Markdown file in a change's `specs/` folder, by its path."""
    deltas = {}
    for name, path in spec.paths.items():
        if name.startswith("specs/") and name.endswith(".md"):
            deltas[path] = spec.text(name)
    return deltas


def _children(spec: Spec, old_name: str) -> Iterator[Task]:
    """Yield every box as a task, whose parent is the box that it is indented under."""
    checklist = spec.checklist(_name)
    enclosing: list[Box] = []
    for position, box in enumerate(checklist.boxes, 1):
        box = replace(box, id=box.id or str(position))
        enclosing = [outer for outer in enclosing if outer.encloses(box)]
        parent = next((outer.id for outer in reversed(enclosing) if outer.id != box.id), "")
        task = spec.child(box, parent)
        if not parent:
            task = replace(task, parts=task.parts + checklist.heading_context(box))
        if old_name != spec.id:
            task = replace(task, aliases=(box.id, f"{old_name}/{box.id}"))
        yield task
        enclosing.append(box)


def _name(text: str) -> tuple[str, str]:
    """Split a box's text into its number, if it has one, and its title."""
    match = NAMED.match(text)
    if not match:
        return "", text
    opens_bold, number, closes_bold, title = match.groups()
    if opens_bold and not closes_bold:
        title = title.replace("**", "", 1)
    return number, title


def _split_delta(text: str) -> tuple[str, list[str]]:
    """Split a delta's requirements from its scenarios, which are its fourth-level headings."""
    lines = text.split("\n")
    scenarios = []
    for heading in reversed(headings(lines)):  # Backwards, so that a deletion moves no other.
        if heading.level == 4:
            section = slice(heading.start - 1, heading.end)
            words = " ".join(lines[section]).split()
            scenarios.append(" ".join(words[1:]))  # The first word is `####`.
            del lines[section]
    return "\n".join(lines), scenarios[::-1]


def _links(spec: Spec, deltas: dict[str, str], standing: Sequence[str]) -> Iterator[Link]:
    """Link the documents. A short delta goes whole to every task of the change."""
    short = sum(map(len, deltas.values())) <= specs.LONGEST_QUOTE
    for path in deltas:
        yield Link("note", path, "its delta", inherited=short)
        if not short:
            yield Link("slice", path, "its delta")
    if design := spec.paths.get("design.md"):
        yield Link("note", design, "its design", inherited=False)
        yield Link("slice", design, "its design")
    yield from (Link("slice", path, "the spec that its delta changes") for path in standing)
