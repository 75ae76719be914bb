"""Reads Spec Kit: `specs/<NNN-name>/`, with user stories in `spec.md` and tasks such as T001.

A task that is tagged `[US1]` gets that story's scenarios as its criteria. The order of tasks comes
from the phases of `tasks.md`, and from sentences such as "T010 blocks T019".
"""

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
from satchel.sources.trackers.specs import Spec, expand_range, folders_in, usable_as_predecessors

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
    stories = _stories(outline)
    checklist = spec.checklist(_name)
    blockers = _blockers(checklist)
    opening = lines[: outline[1].start - 1] if len(outline) > 1 else lines[:1]

    # What follows the stories applies to all tasks. No task gets a slice of another's story.
    shared_start = max([len(opening), *(story.end for story in stories.values())]) + 1
    shared = []
    if len(lines) > shared_start:
        shared.append(spec.link("slice", "spec.md", shared_start, len(lines), "its spec"))

    children = []
    for box in checklist.boxes:
        task = spec.child(box)
        task = replace(task, parts=task.parts + checklist.heading_context(box))
        task = _with_stories(task, *_stories_for(box, stories, spec, lines))
        stated = [*_ids(" , ".join(DEPENDS.findall(box.text))), *blockers[box.id]]
        depends_on = tuple(dict.fromkeys(spec.full_id(id) for id in stated if id != box.id))
        children.append(replace(task, links=(*task.links, *shared), depends_on=depends_on))
    return spec.batch(_spec_task(spec, opening), _in_phases(children, checklist.boxes))


def _stories(outline: Sequence[Heading]) -> dict[int, Heading]:
    """Return the headings of the user stories by number. Of two with one number, the first."""
    stories: dict[int, Heading] = {}
    for heading in outline:
        if story := STORY.search(heading.title[:40]):
            stories.setdefault(int(story[1]), heading)
    return stories


def _spec_task(spec: Spec, opening: Sequence[str]) -> Task:
    """Make the task for the whole spec, from the opening of `spec.md` without its metadata."""
    brief = [line for line in opening if not re.match(r"\*\*(Feature Branch|Created|Status)", line)]
    return Task(
        id=spec.id,
        title=spec.id,
        parts=part("body", "", "\n".join(brief)),
        links=tuple(_links(spec)),
        aliases=tuple(re.findall(r"^\d+(?=-)", spec.id)),
    )


def _name(text: str) -> tuple[str, str] | None:
    """Split `T012 [P] [US1] Add the model` into its id and its title, without the tags."""
    match = NAMED.match(text)
    if not match:
        return None
    opening, id, closing, rest = match.groups()
    title = TAGS.sub("", rest, count=1).removeprefix("- ")
    if opening == "**" and not closing:
        title = title.replace("**", "", 1)
    return id, title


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
    tagged = _numbered(stories, _tagged_stories(box))
    parts: list[Part] = []
    for story in tagged:
        parts += _story_parts(lines, story)
    if tagged and sum(len(quoted.text) for quoted in parts) <= specs.LONGEST_QUOTE:
        return parts, []
    links = []
    for story in tagged or _numbered(stories, _phase_stories(box)):
        links.append(spec.link("note", "spec.md", story.start, story.end, "its user story"))
    return parts, links


def _numbered(stories: Mapping[int, Heading], numbers: Sequence[int]) -> list[Heading]:
    """Return the stories with these numbers, passing over any that the spec does not have."""
    return [stories[number] for number in numbers if number in stories]


def _tagged_stories(box: Box) -> list[int]:
    """Return the numbers in a box's tags, such as `[US1]` or `[US2, US3]`."""
    tags = " ".join(re.findall(TAG, box.head))
    return list(dict.fromkeys(map(int, re.findall(r"\d+", tags))))


def _phase_stories(box: Box) -> list[int]:
    """Return the number of the first story that a heading above the box names, if any does."""
    for heading in box.under:
        if story := STORY.search(heading.title):
            return [int(story[1])]
    return []


def _story_parts(lines: Sequence[str], story: Heading) -> tuple[Part, ...]:
    """Split a story into its narrative and its scenarios.

    The scenarios follow a label such as "Acceptance Scenarios". Without one, they start at the
    first numbered list.
    """
    text = "\n".join(lines[story.start : story.end]).rstrip().removesuffix("---")
    label = SCENARIOS.search(text) or re.search(r"(?m)^(?=1\. )", text)
    start, end = label.span() if label else (len(text), len(text))
    scenarios = part("criteria", "Acceptance scenarios", text[end:])
    return borrowed((*part("body", story.title, text[:start]), *scenarios))


def _ids(text: str) -> list[str]:
    """List the task ids in a text, with a range such as `T010-T012` written out."""
    ids = []
    for first, last in RANGE.findall(text):
        ids += expand_range(first, last)
    return ids


def _blockers(checklist: Checklist) -> dict[str, list[str]]:
    """Read list lines such as `T010-T011 block T019`, into the blockers of each task."""
    blockers: dict[str, list[str]] = defaultdict(list)
    for line in checklist.prose():
        if ITEM.match(line) and not BOX.match(line):
            for clause in line[:1000].split(";"):
                sides = list(map(_ids, BLOCKS.split(clause)))
                for before, after in pairwise(sides):
                    for name in after:
                        blockers[name] += before
    return blockers


def _links(spec: Spec) -> Iterator[Link]:
    if path := spec.paths.get("spec.md"):
        yield Link("note", path, "its spec", inherited=False)
    for name, path in spec.paths.items():
        if name in DOCUMENTS or name.startswith("contracts/"):
            yield Link("slice", path, f"its {name.partition('/')[0].removesuffix('.md')}")


def _in_phases(tasks: Sequence[Task], boxes: Sequence[Box]) -> list[Task]:
    """Fill in which tasks each one follows. `boxes` has the box of each task.

    Phases run in order, except that neighbouring user stories run in parallel. Within a phase,
    tasks run in order, except that neighbours marked `[P]` run in parallel.
    """
    usable = usable_as_predecessors(tasks)
    task_ids = {box.start: task.id for task, box in zip(tasks, boxes, strict=True)}
    common_end: tuple[str, ...] = ()  # The last tasks of the latest phase that is not a story.
    story_ends: list[str] = []  # The last tasks of each story since.
    follows: dict[str, tuple[str, ...]] = {}
    for _, in_phase in groupby(boxes, lambda box: box.under[:1]):
        phase = list(in_phase)
        is_story = _is_story(phase)
        before = common_end
        if story_ends and not is_story:
            before = tuple(dict.fromkeys(story_ends))
        for ids in _steps(phase, task_ids):
            together = [id for id in ids if id not in follows]  # An id may be repeated.
            follows |= dict.fromkeys(together, before)
            before = tuple(id for id in together if id in usable) or before
        if is_story:
            story_ends += before
        else:
            common_end, story_ends = before, []
    return [replace(task, follows=follows[task.id]) for task in tasks]


def _is_story(phase: Sequence[Box]) -> bool:
    """Tell whether a phase is a user story: its heading names one, or each of its boxes does."""
    return bool(_phase_stories(phase[0])) or all(map(_tagged_stories, phase))


def _steps(phase: Sequence[Box], task_ids: Mapping[int, str]) -> Iterator[list[str]]:
    """Yield the ids of each run of tasks that can be worked on at the same time.

    `task_ids` gives the id of the task that starts at each line.
    """
    for _, step in groupby(phase, _step):
        yield [task_ids[box.start] for box in step]


def _step(box: Box) -> object:
    """Return a value that neighbours share if they can be worked on at the same time."""
    return box.under if "[P]" in box.head else box.start
