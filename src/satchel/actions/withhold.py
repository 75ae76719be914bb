"""Keep what a project hides from agents out of their answers, unless a person pinned it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from satchel.graph.anchors import current_ref
from satchel.graph.project import Project
from satchel.graph.refs import Target, resolve
from satchel.graph.runners import commands_for
from satchel.records.errors import Cause, SatchelError, Unreadable
from satchel.records.impact import Affected, Impact
from satchel.records.packet import Request
from satchel.records.text import counted
from satchel.sources.secrets import redacted

PATH_ENDS = re.compile(r"(?=[:#;,)\s]|\Z)")
LONGEST_NAME = 300


def pins_in(project: Project, requests: Iterable[Request]) -> list[Target]:
    """List what people have pinned. A folder's pin counts only if that folder is itself hidden."""
    pins = []
    for request in requests:
        for pin in _pinned_targets(project, request):
            if pin.path and (not pin.group or project.tree.hidden_by(pin.group)):
                pins.append(pin)
    return pins


def _pinned_targets(project: Project, request: Request) -> list[Target]:
    targets: list[Target] = []
    latest = {choice.ref: choice for choice in request.choices}
    for choice in latest.values():
        if choice.detail != "omitted" and (ref := current_ref(project.tree, choice)):
            with suppress(SatchelError):  # It may be gone.
                targets += resolve(project, ref, base=".")
    return targets


def all_pins(project: Project) -> list[Target]:
    return pins_in(project, project.journal.values("request:", Request).values())


def for_agent(project: Project, pins: Sequence[Target]) -> Project:
    """Return the project as an agent may read it."""
    whole = {pin.path for pin in pins if not pin.span}
    return project.without_hidden(whole, {pin.path for pin in pins if pin.span})


def for_ref(project: Project, ref: str) -> Project:
    """Return the project in which an agent looks up a ref. A pinned part opens only its lines."""
    pins = all_pins(project)
    targets = resolve(for_agent(project, pins), ref)
    if len(targets) == 1:
        project.tree.look_up(targets[0].path)
    opened = {target.path for target in targets if any(_covers(pin, target) for pin in pins)}
    return project.without_hidden(opened, set())


def _covers(pin: Target, target: Target) -> bool:
    """Tell whether a pin holds all the lines of a target. No span means the whole file."""
    if pin.path != target.path:
        return False
    if not pin.span:
        return True
    if not target.span:
        return False
    return pin.span[0] <= target.span[0] <= target.span[1] <= pin.span[1]


def check_not_hidden(project: Project, refs: Sequence[str]) -> None:
    """Refuse a ref that names a hidden file, in a project from `for_agent`."""
    for ref in refs:
        for target in resolve(project, ref):
            if target.path and not target.group and _is_hidden(project, target.path):
                raise Unreadable(target.path, Cause.HIDDEN)


def without_hidden_files(project: Project, found: Impact) -> Impact:
    """Take hidden files out of an impact answer, and count them as a gap.

    What a change reaches through them stays, so that no test is missed.
    """
    hidden = {row.ref for row in (*found.files, *found.tests) if _is_hidden(project, row.ref)}
    gaps = [_gap(project, gap) for gap in found.gaps]
    if hidden:
        gaps.insert(0, f"{counted(len(hidden), 'affected file')} {Cause.HIDDEN}")

    def shown(rows: Sequence[Affected]) -> tuple[Affected, ...]:
        return tuple(
            replace(row, chain=tuple(_step(project, step) for step in row.chain))
            for row in rows
            if row.ref not in hidden
        )

    tasks, files, tests = shown(found.tasks), shown(found.files), shown(found.tests)
    if hidden:
        commands = tuple(commands_for(project, [row.ref for row in tests]))
        found = replace(found, commands=redacted(commands))
    return replace(found, tasks=tasks, files=files, tests=tests, gaps=tuple(gaps))


def _step(project: Project, step: str) -> str:
    return f"through a file {Cause.HIDDEN}" if _names_hidden(project, step) else step


def _gap(project: Project, gap: str) -> str:
    """Leave out a gap's list of places, if one of them is hidden."""
    return gap.partition(" (")[0] if _names_hidden(project, gap) else gap


def _names_hidden(project: Project, text: str) -> bool:
    names = (name for name in _possible_paths(text) if name in project.tree.known)
    return any(_is_hidden(project, name) for name in names)


def _possible_paths(text: str) -> Iterator[str]:
    """Yield each run of words in a sentence, since a path may hold spaces."""
    ends = [found.start() for found in PATH_ENDS.finditer(text)]
    for start in (0, *(at + 1 for at, sign in enumerate(text) if sign in " (")):
        yield from (text[start:end] for end in ends if start < end <= start + LONGEST_NAME)


def _is_hidden(project: Project, path: str) -> bool:
    return project.tree.refusal(path) is Cause.HIDDEN
