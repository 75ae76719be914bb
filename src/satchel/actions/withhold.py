"""Keep the files that a project hides from agents out of the answers that they get.

A file is hidden by an agent's ignore file, such as `.cursorignore`. A person's pin overrides that,
so an agent's view of the project is built from the saved pins.
"""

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
LONGEST_NAME = 300  # Characters of a path that is looked for in a sentence.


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
    """List what people have pinned for any task."""
    return pins_in(project, project.journal.values("request:", Request).values())


def for_agent(project: Project, pins: Sequence[Target]) -> Project:
    """Return the project as an agent may read it."""
    whole = {pin.path for pin in pins if not pin.span}
    in_part = {pin.path for pin in pins if pin.span}
    return project.without_hidden(whole, in_part)


def for_ref(project: Project, ref: str) -> Project:
    """Return the project in which an agent may look up one ref.

    A hidden file can be read in it only if a pin holds all the lines that the ref names.
    """
    pins = all_pins(project)
    targets = resolve(for_agent(project, pins), ref)
    if len(targets) == 1:
        project.tree.look_up(targets[0].path)
    opened = set()
    for target in targets:
        if any(_covers(pin, target) for pin in pins):
            opened.add(target.path)
    return project.without_hidden(opened, set())


def _covers(pin: Target, target: Target) -> bool:
    """Tell whether a pin holds all the lines of a target. No span means the whole file."""
    if pin.path != target.path:
        return False
    if not pin.span:
        return True
    if not target.span:
        return False
    pin_start, pin_end = pin.span
    start, end = target.span
    return pin_start <= start <= end <= pin_end


def check_not_hidden(project: Project, refs: Sequence[str]) -> None:
    """Refuse a ref that names a hidden file, in a project from `for_agent`."""
    for ref in refs:
        for target in resolve(project, ref):
            if target.path and not target.group and _is_hidden(project, target.path):
                raise Unreadable(target.path, Cause.HIDDEN)


def without_hidden_files(project: Project, impact: Impact) -> Impact:
    """Take hidden files out of an impact answer, and count them as a gap.

    What a change reaches through them stays, so that no test is missed.
    """
    hidden = {row.ref for row in (*impact.files, *impact.tests) if _is_hidden(project, row.ref)}
    gaps = [_masked_gap(project, gap) for gap in impact.gaps]
    if hidden:
        gaps.insert(0, f"{counted(len(hidden), 'affected file')} {Cause.HIDDEN}")

    def shown(rows: Sequence[Affected]) -> tuple[Affected, ...]:
        return tuple(
            replace(row, chain=tuple(_masked_step(project, step) for step in row.chain))
            for row in rows
            if row.ref not in hidden
        )

    tasks, files, tests = shown(impact.tasks), shown(impact.files), shown(impact.tests)
    if hidden:
        commands = tuple(commands_for(project, [row.ref for row in tests]))
        impact = replace(impact, commands=redacted(commands))
    return replace(impact, tasks=tasks, files=files, tests=tests, gaps=tuple(gaps))


def _masked_step(project: Project, step: str) -> str:
    return f"through a file {Cause.HIDDEN}" if _names_hidden(project, step) else step


def _masked_gap(project: Project, gap: str) -> str:
    """Leave out a gap's list of places, if one of them is hidden."""
    return gap.partition(" (")[0] if _names_hidden(project, gap) else gap


def _names_hidden(project: Project, text: str) -> bool:
    names = (name for name in _possible_paths(text) if name in project.tree.known)
    return any(_is_hidden(project, name) for name in names)


def _possible_paths(text: str) -> Iterator[str]:
    """Yield every substring between word boundaries, since a path may contain spaces."""
    starts = [0] + [index + 1 for index, sign in enumerate(text) if sign in " ("]
    ends = [match.start() for match in PATH_ENDS.finditer(text)]
    for start in starts:
        yield from (text[start:end] for end in ends if start < end <= start + LONGEST_NAME)


def _is_hidden(project: Project, path: str) -> bool:
    return project.tree.refusal(path) is Cause.HIDDEN
