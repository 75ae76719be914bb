"""OpenSpec: `openspec/changes/<name>/`, with a proposal, its delta specs and a checklist."""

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
            standing = (f"openspec{path[len(folder) :]}" for path in files)
            yield [*files, *(p for p in standing if "openspec/specs/" in p and tree.is_file(p))]


def read(tree: Tree, files: Sequence[str]) -> Batch:
    folder = found[0] if (found := FOLDER.match(files[0])) else ""
    archived = folder.startswith(f"{ARCHIVE}/")
    spec = Spec(tree, "openspec", folder, files)
    old_name = DATE.sub("", spec.id) if archived else spec.id
    children = list(_children(spec, old_name))
    names = [name for name in spec.paths if name.startswith("specs/") and name.endswith(".md")]
    deltas = {spec.paths[name]: spec.text(name) for name in names}
    parts = list(part("body", "", spec.text("proposal.md")))
    scenarios: list[str] = []
    for path, text in deltas.items():
        requirements, own = _split_delta(text)
        scenarios += own
        if archived:
            parts += borrowed(part("outcome", path.removeprefix(f"{folder}/"), requirements))
    whole = Task(
        spec.id,
        spec.id,
        status="done" if archived else "todo",
        parts=tuple(parts),
        criteria=tuple(scenarios),
        links=tuple(_links(spec, deltas, [path for path in files if not path.startswith(folder)])),
        aliases=(old_name,) if old_name != spec.id else (),
    )
    return spec.batch(whole, in_file_order(children))


def _children(spec: Spec, old_name: str) -> Iterator[Task]:
    """Yield every box as a task, whose parent is the box that it is indented under."""
    checklist = spec.checklist(_name)
    enclosing: list[Box] = []
    for position, box in enumerate(checklist.boxes, 1):
        box = replace(box, id=box.id or str(position))
        enclosing = [x for x in enclosing if x.indent < box.indent and x.under == box.under]
        parent = next((each.id for each in reversed(enclosing) if each.id != box.id), "")
        task = spec.child(box, parent)
        setting = () if parent else checklist.setting(box)
        aliases = (box.id, f"{old_name}/{box.id}") if old_name != spec.id else task.aliases
        yield replace(task, parts=task.parts + setting, aliases=aliases)
        enclosing.append(box)


def _name(text: str) -> tuple[str, str]:
    if not (found := NAMED.match(text)):
        return "", text
    return found[2], found[4].replace("**", "", 1) if found[1] and not found[3] else found[4]


def _split_delta(text: str) -> tuple[str, list[str]]:
    """Split a delta's requirements from its scenarios, which are its fourth-level headings."""
    lines = text.split("\n")
    scenarios = []
    for each in reversed(headings(lines)):
        if each.level == 4:
            scenarios.append(" ".join(" ".join(lines[each.start - 1 : each.end]).split()[1:]))
            del lines[each.start - 1 : each.end]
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
