"""Spec Kit: `specs/<NNN-name>/`, with user stories in `spec.md` and T-numbered tasks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from msgspec.structs import replace

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Link, Part, Task
from satchel.sources.files import Tree
from satchel.sources.markdown import ITEM, Heading, headings
from satchel.sources.trackers import specs
from satchel.sources.trackers.boxes import BOX, Box, Checklist
from satchel.sources.trackers.parts import borrowed, criteria_of, part
from satchel.sources.trackers.specs import Spec, between, folders_in, usable_as_predecessors

HOW_TO_CLOSE = specs.HOW_TO_CLOSE
ID = r"T\d{1,6}(?:\.\d{1,4}){0,3}[a-z]?"
TAG = r"\[(?:P|US\d[\w,/+& -]{0,40})\]"
TAGS = lazy_pattern(rf"(?:{TAG} ?){{0,9}}")
NAMED = lazy_pattern(rf"{TAGS.pattern}(\*\*|\[)?({ID})(?!\w)(\*\*|\])?[:.]?(?:\*\*)?\s*(.*)")
RANGE = lazy_pattern(rf"\b({ID})(?: ?(?:[-–—~]|\.\.|to|through) ?({ID}))?\b")
DEPENDS = lazy_pattern(r"\bdepends on\b([^();\n]*)", re.IGNORECASE)
BLOCKS = lazy_pattern(r"\bblocks?\b", re.IGNORECASE)
STORY = lazy_pattern(
    r"(?:User Story|\bUS|用户故事|ユーザーストーリー|사용자 스토리) ?(\d{1,4})", re.I
)
SCENARIOS = lazy_pattern(
    r"(?im)^[#* ]*(acceptance (scenarios|criteria)|验收场景|受け入れシナリオ).*\n"
)
DOCUMENTS = ("plan.md", "research.md", "data-model.md")


def find(tree: Tree) -> Iterator[Sequence[str]]:
    beside_tool = (tree.root / ".specify").is_dir()
    for folder in (*folders_in(tree, "specs"), *folders_in(tree, ".specify/specs")):
        if beside_tool or re.match(r"\d+-", folder.rpartition("/")[2]):
            files = tree.listing(folder, ".md")
            if any(path.lower().endswith(("/spec.md", "/tasks.md")) for path in files):
                yield files + tree.listing(f"{folder}/contracts", deep=True)


def read(tree: Tree, files: Sequence[str]) -> Batch:
    spec = Spec(tree, "speckit", files[0].rpartition("/")[0], files)
    lines = spec.text("spec.md").rstrip().split("\n")
    outline = headings(lines)
    stories = {
        int(found[1]): each for each in outline[::-1] if (found := STORY.search(each.title[:40]))
    }
    checklist = spec.checklist(_name)
    blockers = _blockers(checklist)
    opening = lines[: outline[1].start - 1] if len(outline) > 1 else lines[:1]
    # What follows the stories binds them all. No task gets a slice of another's story.
    after = max([len(opening), *(story.end for story in stories.values())]) + 1
    shared = [spec.link("slice", "spec.md", after, len(lines), "its spec")] if lines[after:] else []
    children = []
    for box in checklist.boxes:
        task = spec.child(box)
        task = replace(task, parts=task.parts + checklist.setting(box))
        task = _with_stories(task, *_stories_for(box, stories, spec, lines))
        stated = [*_ids(" , ".join(DEPENDS.findall(box.text))), *blockers[box.id]]
        depends_on = tuple(dict.fromkeys(spec.full(each) for each in stated if each != box.id))
        children.append(replace(task, links=(*task.links, *shared), depends_on=depends_on))
    brief = [line for line in opening if not re.match(r"\*\*(Feature Branch|Created|Status)", line)]
    whole = Task(
        spec.id,
        spec.id,
        parts=part("body", "", "\n".join(brief)),
        links=tuple(_links(spec)),
        aliases=tuple(re.findall(r"^\d+(?=-)", spec.id)),
    )
    return spec.batch(whole, _in_phases(children, checklist.boxes))


def _name(text: str) -> tuple[str, str] | None:
    if not (found := NAMED.match(text)):
        return None
    title = TAGS.sub("", found[4], count=1).removeprefix("- ")
    return found[2], title.replace("**", "", 1) if found[1] == "**" and not found[3] else title


def _with_stories(task: Task, parts: Sequence[Part], links: Sequence[Link]) -> Task:
    """Give a task its stories' scenarios as criteria. A story that is linked is not also quoted."""
    criteria = criteria_of(parts)
    if links:
        return replace(task, criteria=criteria, links=tuple(links))
    return replace(task, criteria=criteria, links=(), parts=(*task.parts, *parts))


def _stories_for(
    box: Box, stories: Mapping[int, Heading], spec: Spec, lines: Sequence[str]
) -> tuple[list[Part], list[Link]]:
    """Return the text of the stories that a box is tagged with, and links where that will not do.

    A story is linked if it is too long to quote, or if only the box's phase names it.
    """
    tagged = [stories[number] for number in _tagged_stories(box) if number in stories]
    parts = [each for story in tagged for each in _story_parts(lines, story)]
    if tagged and sum(len(each.text) for each in parts) <= specs.LONGEST_QUOTE:
        return parts, []
    linked = tagged or [stories[number] for number in _phase_stories(box) if number in stories]
    return parts, [spec.link("note", "spec.md", x.start, x.end, "its user story") for x in linked]


def _tagged_stories(box: Box) -> list[int]:
    tags = " ".join(re.findall(TAG, box.head))
    return list(dict.fromkeys(map(int, re.findall(r"\d+", tags))))


def _phase_stories(box: Box) -> list[int]:
    return [int(number) for each in box.under for number in STORY.findall(each.title)][:1]


def _story_parts(lines: Sequence[str], story: Heading) -> tuple[Part, ...]:
    """Split a story's narrative from its scenarios: the list under their label, else its last."""
    text = "\n".join(lines[story.start : story.end]).rstrip().removesuffix("---")
    label = SCENARIOS.search(text) or re.search(r"(?m)^(?=1\. )", text)
    start, end = label.span() if label else (len(text), len(text))
    scenarios = part("criteria", "Acceptance scenarios", text[end:])
    return borrowed((*part("body", story.title, text[:start]), *scenarios))


def _ids(text: str) -> list[str]:
    return [name for first, last in RANGE.findall(text) for name in between(first, last)]


def _blockers(checklist: Checklist) -> dict[str, list[str]]:
    """Read list lines such as `T010-T011 block T019`, into the blockers of each task."""
    found: dict[str, list[str]] = defaultdict(list)
    for line in checklist.prose():
        if ITEM.match(line) and not BOX.match(line):
            for clause in line[:1000].split(";"):
                sides = list(map(_ids, BLOCKS.split(clause)))
                for before, after in pairwise(sides):
                    for name in after:
                        found[name] += before
    return found


def _links(spec: Spec) -> Iterator[Link]:
    if path := spec.paths.get("spec.md"):
        yield Link("note", path, "its spec", inherited=False)
    for name, path in spec.paths.items():
        if name in DOCUMENTS or name.startswith("contracts/"):
            yield Link("slice", path, f"its {name.partition('/')[0].removesuffix('.md')}")


def _in_phases(tasks: Sequence[Task], boxes: Sequence[Box]) -> list[Task]:
    """Say which tasks each one follows.

    Phases run in order, except that neighbouring user stories run in parallel. Within a phase,
    tasks run in order, except that neighbours marked `[P]` run in parallel.
    """
    usable = usable_as_predecessors(tasks)
    shared: tuple[str, ...] = ()  # The end of the last phase that is not a story.
    ends: dict[str, None] = {}  # The ends of the stories since.
    follows: dict[str, tuple[str, ...]] = {}
    for _, listed in groupby(zip(tasks, boxes, strict=True), lambda pair: pair[1].under[:1]):
        phase = list(listed)
        first = phase[0][1]
        is_story = bool(_phase_stories(first) or all(_tagged_stories(box) for _, box in phase))
        before = shared if is_story else tuple(ends) or shared
        for _, step in groupby(phase, lambda pair: _step(pair[1])):
            together = [task.id for task, _ in step if task.id not in follows]
            follows |= dict.fromkeys(together, before)
            before = tuple(name for name in together if name in usable) or before
        if is_story:
            ends |= dict.fromkeys(before)
        else:
            shared, ends = before, {}
    return [replace(task, follows=follows[task.id]) for task in tasks]


def _step(box: Box) -> object:
    """Return a value that neighbours share if they can be worked on at the same time."""
    return box.under if "[P]" in box.head else box.start
