"""Answer the requests that an agent makes over MCP.

Each `served_` function does what a command does for a person, with two limits. It reads nothing
outside the project, and nothing that is hidden from agents: see `actions.withhold`. `capped` keeps
an answer within what the agent's host will pass on.
"""

import gc
import os
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from satchel.actions import withhold
from satchel.actions.deliver import deliverable
from satchel.actions.impact import impact
from satchel.actions.pack import draft, saved_request
from satchel.actions.project import open_project
from satchel.actions.show import show
from satchel.actions.tasks import find_task
from satchel.evidence.worktree import work_tree
from satchel.graph.project import Project
from satchel.graph.refs import resolve, task_named
from satchel.records.delivery import Limit
from satchel.records.errors import Cause, SatchelError, Unreadable
from satchel.records.impact import Impact
from satchel.records.packet import Packet, Request
from satchel.records.settings import Budget
from satchel.records.tasks import Link, Task
from satchel.records.text import one_line, printable
from satchel.sources.places import find_root
from satchel.sources.secrets import redact
from satchel.store.cache import Cache

MIN_ANSWER = 1_000  # Characters that an answer may have, however small the budget.
CHARACTERS_PER_TOKEN = 2  # On the low side, so that an answer stays within a budget in tokens.
MOST_HITS = 30
NO_PROJECT = (
    "Start the server in a project, or name one: `satchel -C DIR mcp`, or SATCHEL_PROJECT=DIR."
)


class Client(Struct, frozen=True):
    """The host that is asking."""

    agent: str = ""  # Empty for one that satchel does not know.
    title: str = "Your host"
    limit: Limit = Limit()  # What it passes on of one result.


UNKNOWN_CLIENT = Client()


class Snapshots:
    """Opens the project anew for each call. Only decoded cache files are carried over."""

    def __init__(self, folder: str, sources: Sequence[str]) -> None:
        self._folder, self._sources = folder, sources
        self._caches: dict[Path, Cache] = {}

    def take(self, *, reads_code: bool) -> Project:
        """Return a fresh snapshot of the project.

        With `reads_code`, git starts to list the files while the index is checked.
        """
        project = open_project(self._start(), sources=self._sources, reads_code=reads_code)
        project.tree.cache = self._caches.setdefault(project.root, project.tree.cache)
        # An index's connection refers to itself, so only a collection closes an earlier call's.
        work_tree.cache_clear()
        gc.collect()
        if reads_code:
            project.prefetch_index()
        return project

    def _start(self) -> Path:
        """Return the folder to look in. A host may start its servers just anywhere."""
        if self._folder != ".":
            return Path(self._folder)
        here = Path(os.environ.get("SATCHEL_PROJECT", ".")).resolve()
        if not find_root(here) or here == Path.home().resolve():
            raise SatchelError(f"No project was found in {here}.", remedy=NO_PROJECT)
        return here


def checked_inside(project: Project, refs: Sequence[str]) -> Sequence[str]:
    """Return the refs, having refused any that leads out of the project."""
    for ref in refs:
        for target in resolve(project, ref):
            is_one_file = target.path and not target.group
            if is_one_file and project.tree.refusal(target.path) is Cause.OUTSIDE:
                raise Unreadable(ref, Cause.OUTSIDE)
    return refs


def served_text(project: Project, ref: str) -> Iterator[str]:
    """Yield what a ref names, as `show` does, but nothing that is kept from agents."""
    return show(withhold.for_ref(project, ref), ref, by_hand=False)


def served_texts(project: Project, refs: Sequence[str]) -> Iterator[str]:
    """Yield what several refs name, each under its own heading. A bad ref spoils no other."""
    if not refs:
        raise SatchelError("No ref was given.", remedy="Name one or more in `refs`.")
    if len(refs) == 1:
        yield from served_text(project, refs[0])
        return
    for number, ref in enumerate(dict.fromkeys(refs)):
        gap = "\n" if number else ""
        yield f"{gap}==> {safe_to_show(one_line(ref))} <==\n"
        try:
            yield from served_text(project, ref)
        except SatchelError as error:
            yield f"[{safe_to_show(one_line(str(error)))}]\n"


def served_hits(project: Project, query: str) -> str:
    """Search as `find` does, and say what was not searched. No hidden file is read or named."""
    from satchel.actions.find import coverage_note, find, hit_rows

    limited = withhold.for_agent(project, ())
    hits = find(limited, query, limit=MOST_HITS + 1)
    text = hit_rows(hits[:MOST_HITS]) or "Nothing matches.\n"
    if len(hits) > MOST_HITS:
        text += f"There are more than {MOST_HITS} hits; narrow the query.\n"
    return f"{text}{coverage_note(limited)}\n"


def served_impact(project: Project, refs: Sequence[str]) -> Impact:
    """Return the impact of refs, or of the uncommitted changes, without the hidden files."""
    limited = withhold.for_agent(project, withhold.all_pins(project))
    withhold.check_not_hidden(limited, checked_inside(limited, refs))
    return withhold.without_hidden_files(limited, impact(project, refs))


def served_task(project: Project, name: str) -> Task:
    """Find a task as the command line does, but in no file that a packet could not hold."""
    if task := task_named(project, name):
        return task
    for file in project.files_named(name):
        path = Path(os.path.relpath(file, project.root)).as_posix()
        if cause := withhold.for_agent(project, ()).tree.refusal(path):
            raise Unreadable(name, cause)
    return find_task(project, name)


def served_packet(
    project: Project,
    task: Task,
    budget: int | str | None,
    scope: Sequence[str],
    job: str,
    client: Client = UNKNOWN_CLIENT,
) -> Packet:
    """Return the reviewed packet, with `job` added to its note, if the client can take it whole.

    With a `scope`, it is instead a light packet of only those files, for a sub-agent.
    """
    request = saved_request(project, task)
    if request.agent != client.agent:  # It would lack the rules that were left to that agent.
        request = replace(request, agent=None)
    project = withhold.for_agent(project, withhold.pins_in(project, [request]))
    if scope:
        task = replace(task, links=_links_to(project, scope))
        job = f"{job} Work only in: {', '.join(scope)}."
        request = Request(request.budget, agent=request.agent, shape="light", declared_only=True)
    if budget:
        request = replace(request, budget=Budget.parse(budget))
    request = replace(request, note=f"{request.note} {job}".strip())
    return deliverable(draft(project, task, request), [client.limit], client.title)


def _links_to(project: Project, scope: Sequence[str]) -> tuple[Link, ...]:
    links = []
    for ref in checked_inside(project, scope):
        for target in resolve(project, ref):
            if target.path:
                links.append(Link("file", target.group or target.ref, "in your scope"))
    return tuple(dict.fromkeys(links))


def capped(
    project: Project, chunks: Iterable[str], client: Client, offset: int = 0, *, rest: str
) -> str:
    """Join redacted text from `offset` on, within the budget and the client's limit.

    A cut is marked. `rest` says how to get more; `{offset}` in it is where the cut fell.
    """
    most, offset = _most_characters(project), max(offset, 0)
    text = _read_from(chunks, offset, most)
    if offset and not text:
        return "[There is no more: the text ends before this offset.]"
    if len(text) <= most and not client.limit.excess(text):
        return text

    def cut_at(end: int) -> str:
        return f"{text[:end]}\n[Cut for size. {rest.format(offset=offset + end)}]"

    def is_too_long(end: int) -> bool:
        return len(cut_at(end)) > most or bool(client.limit.excess(cut_at(end)))

    longest = bisect(range(min(len(text), most)), False, key=is_too_long) - 1
    # Cut after a whole line, unless that would lose more than half.
    line_end = text.rfind("\n", longest // 2, longest) + 1
    return cut_at(line_end or longest)


def _most_characters(project: Project) -> int:
    budget = Budget.parse(project.settings.budget)
    scale = CHARACTERS_PER_TOKEN if budget.unit == "tokens" else 1
    return max(MIN_ANSWER, budget.limit * scale)


def _read_from(chunks: Iterable[str], offset: int, most: int) -> str:
    """Join the text after `offset`, and stop reading once it has more than `most` characters."""
    text, to_skip = "", offset
    for chunk in chunks:
        text += chunk[to_skip:]
        to_skip = max(to_skip - len(chunk), 0)
        if len(text) > most:
            break
    return text


def safe_to_show(text: str) -> str:
    """Redact text, and replace its control characters."""
    return printable(redact(text))
