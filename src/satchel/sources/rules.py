"""Which rule files govern a task or a path, scoped as their own tools scope them."""

import os
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from satchel.records import limits
from satchel.records.errors import Cause
from satchel.records.notes import Rule
from satchel.records.tasks import Problem, Task
from satchel.sources.files import Tree
from satchel.sources.globs import matcher
from satchel.sources.paths import folders_above, is_markdown, relative
from satchel.sources.rule_files import RuleFile, read_rule_file
from satchel.sources.tracker_registry import TRACKERS

HOPS = 5  # How deep imports go.
CODEX_READS = 32 * 1024  # Bytes; Codex drops the rest of a longer file.


class Place(Struct, frozen=True):
    """Where a tool looks for rules, within any folder."""

    path: str
    written_for: str = ""
    loaded_by: tuple[str, ...] = ()
    suffix: str = ""  # Given for a folder of rule files.


PLACES = (
    Place("AGENTS.override.md", "codex", ("codex",)),
    Place("AGENTS.md", "", ("codex",)),
    Place("CLAUDE.md", "claude", ("claude",)),
    Place(".claude/CLAUDE.md", "claude", ("claude",)),
    Place("CLAUDE.local.md", "claude", ("claude",)),
    Place(".claude/rules", "claude", ("claude",), ".md"),
    Place("GEMINI.md", "gemini", ("gemini",)),
    Place(".cursorrules", "cursor"),
    Place(".cursor/rules", "cursor", suffix=".mdc"),
    Place(".github/copilot-instructions.md", "copilot"),
    Place(".github/instructions", "copilot", suffix=".instructions.md"),
    Place(".kiro/steering", "kiro", suffix=".md"),
)
ENTRIES = {place.path.partition("/")[0] for place in PLACES}
OF_TRACKER = {name: tracker.rules for name, tracker in TRACKERS.items() if tracker.rules}
Scoped = tuple[Rule, tuple[str, ...]]  # With the globs that it needs; none for a whole folder.


class Rules:
    """A project's rule files. Each is given once, under its real path, outermost first."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._folders: dict[str, list[Scoped]] = {}
        self._problems: list[Problem] = []

    def for_task(self, task: Task) -> list[Rule]:
        """Return the rules that apply wherever the task's work is done."""
        return _merged([*self._always, *self._of_tracker(task.tracker)])

    def for_path(self, path: str) -> list[Rule]:
        """Return the rules that a file, or a folder ending in `/`, adds to those of `for_task`."""
        if path.startswith(("/", "../")):
            return []
        folders = ["", *(f"{folder}/" for folder in folders_above(path))]
        found = [
            rule
            for folder in folders[: limits.NESTING]
            for rule, globs in self._in(folder)
            if not globs or matcher(*globs)(path[len(folder) :])
        ]
        always = {rule.path for rule in self._always}
        return _merged(rule for rule in found if rule.path not in always)

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        """What is wrong in any rule file of the project."""
        self._in("")
        for path in self._tree.paths:
            folder, _, name = path.rpartition("/")
            if folder and name in ENTRIES:
                self._in(f"{folder}/")
        for tracker in OF_TRACKER:
            self._of_tracker(tracker)
        return tuple(sorted(set(self._problems), key=lambda each: (each.where, each.message)))

    @cached_property
    def _always(self) -> list[Rule]:
        return _merged(rule for rule, globs in self._in("") if not globs)

    def _of_tracker(self, tracker: str) -> list[Rule]:
        paths = [path for path in OF_TRACKER.get(tracker, ()) if (self._tree.root / path).exists()]
        return [
            rule
            for path in paths
            for rule in self._with_imports(
                Rule(path, "governs every spec"), read_rule_file(self._tree, path, "")
            )
        ]

    def _in(self, folder: str) -> list[Scoped]:
        if folder not in self._folders:
            self._folders[folder] = list(self._read_folder(folder))
        return self._folders[folder]

    def _read_folder(self, folder: str) -> Iterator[Scoped]:
        tree, places = self._tree, dict(self._find(folder))
        files = tree.cache.each(
            f"rules-{zlib.crc32(os.fsencode(folder)):08x}",
            {path: tree.stamp(path) for path in places},
            RuleFile,
            lambda path: read_rule_file(tree, path, places[path].written_for),
        )
        for path, file in files.items():
            place = places[path]
            loaded_by = () if folder or file.globs else place.loaded_by
            if loaded_by == ("codex",) and (
                file.size > CODEX_READS or (path == "AGENTS.md" and "AGENTS.override.md" in files)
            ):
                loaded_by = ()
            scope = ", ".join(folder + glob for glob in file.globs[:3]) or folder or "the project"
            rule = Rule(path, f"governs {scope}", loaded_by, place.written_for)
            yield from ((each, file.globs) for each in self._with_imports(rule, file))

    def _find(self, folder: str) -> Iterator[tuple[str, Place]]:
        here = os.path.join(self._tree.root, folder)
        try:
            names = set(os.listdir(here))
        except (OSError, ValueError):
            return
        for place in PLACES:
            if place.path.partition("/")[0] not in names:
                # On macOS and Windows `claude.md` works. Deeper down, it is likelier a manual.
                spellings = () if folder else sorted(names)
                for name in (name for name in spellings if name.lower() == place.path.lower()):
                    loads = os.path.exists(here + place.path)
                    yield name, replace(place, loaded_by=place.loaded_by if loads else ())
            elif place.suffix:
                paths = self._tree.listing(folder + place.path, place.suffix, deep=True)
                yield from ((path, place) for path in paths)
            elif os.path.lexists(here + place.path):
                yield folder + place.path, place

    def _with_imports(self, rule: Rule, file: RuleFile) -> Iterator[Rule]:
        """Yield a rule and those that it imports. An unreadable one is given, to be named."""
        queue, seen = [(rule, file, 0)], {self._real(rule.path)}
        for rule, file, hops in queue:
            self._problems += file.problems
            if file.applies:
                yield replace(rule, path=self._real(rule.path), lines=file.lines)
            for line, path in file.imports if hops < HOPS else ():
                if cause := self._refusal(path):
                    if is_markdown(path):  # Else a handle or a package.
                        self._problems.append(
                            Problem(f"{rule.path}:{line}", f"imports {path}: {cause}")
                        )
                elif (real := self._real(path)) not in seen:
                    seen.add(real)
                    imported = replace(rule, path=path, reason=f"imported by {rule.path}")
                    inner = read_rule_file(self._tree, path, rule.written_for, imported=True)
                    queue.append((imported, inner, hops + 1))

    def _refusal(self, path: str) -> Cause | None:
        """Say why an import stays out. Of ignored files, only Markdown can pass for rules."""
        if path.startswith(("~", "/", "../")):
            return Cause.OUTSIDE
        if not os.path.isfile(self._tree.root / path):
            return Cause.MISSING
        return self._tree.refusal(path, ignored_too=is_markdown(self._real(path)))

    def _real(self, path: str) -> str:
        """Resolve symbolic links. One that leads nowhere, or out of bounds, keeps its name."""
        real = os.path.realpath(self._tree.root / path)
        if not os.path.isfile(real) or self._tree.refusal(path, ignored_too=True):
            return path
        return relative(real, self._tree.root) or path


def _merged(rules: Iterable[Rule]) -> list[Rule]:
    """Merge the rules that are one file. What two tools share is written for neither alone."""
    merged: dict[str, Rule] = {}
    for rule in rules:
        first = merged.setdefault(rule.path, rule)
        if first is not rule:
            merged[rule.path] = replace(
                first,
                loaded_by=tuple(sorted({*first.loaded_by, *rule.loaded_by})),
                written_for=first.written_for if first.written_for == rule.written_for else "",
            )
    return list(merged.values())
