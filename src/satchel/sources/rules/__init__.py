"""Which rule files govern a task or a path, scoped as their own tools scope them."""

import os
import posixpath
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
from satchel.sources.rules.autoload import HostRules
from satchel.sources.rules.parsing import RuleFile, read_rule_file
from satchel.sources.tracker_registry import TRACKERS


class RuleLocation(Struct, frozen=True):
    """Where a tool looks for rules, within any folder."""

    path: str
    written_for: str = ""
    loaded_by: tuple[str, ...] = ()
    suffix: str = ""  # Given for a folder of rule files.


LOCATIONS = (
    RuleLocation("AGENTS.override.md", "codex", ("codex",)),
    RuleLocation("AGENTS.md", "", ("codex", "copilot", "opencode")),
    RuleLocation("CLAUDE.md", "claude", ("claude",)),
    RuleLocation(".claude/CLAUDE.md", "claude", ("claude",)),
    RuleLocation("CLAUDE.local.md", "claude", ("claude",)),
    RuleLocation(".claude/rules", "claude", ("claude",), ".md"),
    RuleLocation("GEMINI.md", "gemini", ("gemini",)),
    RuleLocation(".cursorrules", "cursor"),
    RuleLocation(".cursor/rules", "cursor", suffix=".mdc"),
    RuleLocation(".github/copilot-instructions.md", "copilot", ("copilot",)),
    RuleLocation(".github/instructions", "copilot", suffix=".instructions.md"),
    RuleLocation(".kiro/steering", "kiro", suffix=".md"),
)
ENTRIES = {location.path.partition("/")[0] for location in LOCATIONS}
OF_TRACKER = {name: tracker.rules for name, tracker in TRACKERS.items() if tracker.rules}
ScopedRule = tuple[Rule, tuple[str, ...]]  # With the globs that it needs; none for a whole folder.


class Rules:
    """A project's rule files, and those that it inherits from the folders above it.

    Each is given once, under its real path, outermost first. Callers' paths are relative to the
    project's root, as in `../../AGENTS.md`. Inside this class they are relative to the top.
    """

    def __init__(self, tree: Tree) -> None:
        self._project_tree, self._top_tree, self._hosts = tree, tree.outer, HostRules(tree)
        below_top = relative(str(tree.root), tree.top)
        self._root = f"{below_top}/" if below_top else ""
        self._folders: dict[str, list[ScopedRule]] = {}
        self._problems: list[Problem] = []
        self._opened: set[tuple[str, str]] = set()  # An agent, and a file that it loads.

    def for_task(self, task: Task) -> list[Rule]:
        """Return the rules that apply wherever the task's work is done."""
        return _merged([*self._unconditional, *self._of_tracker(task.tracker)])

    def for_path(self, path: str) -> list[Rule]:
        """Return the rules that a file, or a folder ending in `/`, adds to those of `for_task`."""
        if path.startswith(("/", "../")):
            return []
        path = self._root + path
        found = [
            rule
            for folder in _folders_to(path)[: limits.NESTING + self._root.count("/")]
            for rule, globs in self._in_folder(folder)
            if not globs or matcher(*globs)(path[len(folder) :])
        ]
        always = {rule.path for rule in self._unconditional}
        return _merged(rule for rule in found if rule.path not in always)

    def inherited(self) -> set[str]:
        """List the rule files that the root and the folders above it bring in from above."""
        rules = (rule for folder in _folders_to(self._root) for rule, _ in self._in_folder(folder))
        return {rule.path for rule in rules if rule.path.startswith("../")}

    def holds(self, path: str) -> bool:
        """Tell whether a file is a rule for any part of the project."""
        return path in self.inherited() or path in self._every_path

    def files_behind(self, agent: str) -> set[str]:
        """List what an agent opens as it loads its rules, links and bare imports too."""
        _ = self._unconditional  # Reading them fills `_opened`.
        return {self._from_root(path) for loader, path in self._opened if loader == agent}

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        """What is wrong in any rule file of the project."""
        _ = self._every_path  # Reading them fills `_problems`.
        return tuple(sorted(set(self._problems), key=lambda each: (each.where, each.message)))

    @cached_property
    def _every_path(self) -> set[str]:
        folders = set(_folders_to(self._root))
        for path in self._project_tree.paths:
            parts = f"{self._root}{path}".split("/")
            for name in ENTRIES.intersection(parts):
                folders.add("/".join([*parts[: parts.index(name)], ""]))
        rules = [rule for folder in sorted(folders) for rule, _ in self._in_folder(folder)]
        rules += [rule for tracker in OF_TRACKER for rule in self._of_tracker(tracker)]
        return {rule.path for rule in rules}

    @cached_property
    def _unconditional(self) -> list[Rule]:
        folders = _folders_to(self._root)
        return _merged(
            rule for each in folders for rule, globs in self._in_folder(each) if not globs
        )

    def _of_tracker(self, tracker: str) -> list[Rule]:
        paths = [self._root + path for path in OF_TRACKER.get(tracker, ())]
        return [
            rule
            for path in paths
            if (self._top_tree.root / path).exists()
            for rule in self._with_imports(
                Rule(path, "governs every spec"), read_rule_file(self._top_tree, path, "")
            )
        ]

    def _in_folder(self, folder: str) -> list[ScopedRule]:
        if folder not in self._folders:
            self._folders[folder] = list(self._read_folder(folder))
        return self._folders[folder]

    def _read_folder(self, folder: str) -> Iterator[ScopedRule]:
        tree, locations = self._top_tree, dict(self._find(folder))
        files = tree.cache.each(
            f"rules-{zlib.crc32(os.fsencode(folder)):08x}",
            {path: tree.stamp(path) for path in locations},
            RuleFile,
            lambda path: read_rule_file(tree, path, locations[path].written_for),
        )
        for path, file in files.items():
            location = locations[path]
            loaded_by = tuple(
                agent
                for agent in location.loaded_by
                if not file.has_globs
                and path.endswith(location.suffix)
                and self._hosts.loads(agent, tree.root / folder, tree.root / path)
            )
            rule = Rule(
                path, f"governs {self._scope(folder, file)}", loaded_by, location.written_for
            )
            yield from ((each, file.globs) for each in self._with_imports(rule, file))

    def _scope(self, folder: str, file: RuleFile) -> str:
        if file.globs:
            return ", ".join((folder + glob).removeprefix(self._root) for glob in file.globs[:3])
        if len(folder) < len(self._root):
            return f"all of {folder or 'the repository'}"
        return folder.removeprefix(self._root) or "the project"

    def _find(self, folder: str) -> Iterator[tuple[str, RuleLocation]]:
        """Yield the rule files of one folder, each with the kind of location that it is in."""
        here = os.path.join(self._top_tree.root, folder)
        try:
            names = set(os.listdir(here))
        except (OSError, ValueError):
            return
        for location in LOCATIONS:
            if location.path.partition("/")[0] not in names:
                if folder in ("", self._root):  # Deeper down, `claude.md` is likelier a manual.
                    yield from _in_another_case(here, names, location)
            elif location.suffix:
                paths = self._top_tree.listing(folder + location.path, location.suffix, deep=True)
                yield from ((path, location) for path in paths)
            elif os.path.lexists(here + location.path):
                yield folder + location.path, location

    def _with_imports(self, rule: Rule, file: RuleFile) -> Iterator[Rule]:
        """Yield a rule and those that it imports. An unreadable one is given, to be named.

        Like the agents, this goes depth first and reads no file twice, so it counts their hops.
        """
        stack, seen = [(rule, 0)], set()
        while stack:
            rule, hops = stack.pop()
            if (real := self._real(rule.path)) in seen:
                continue
            seen.add(real)
            self._opened.update((x, path) for x in rule.loaded_by for path in (rule.path, real))
            if hops:
                file = read_rule_file(self._top_tree, rule.path, rule.written_for, imported=True)
                rule = replace(rule, loaded_by=()) if file.has_globs else rule
            self._problems += [replace(x, where=self._from_root(x.where)) for x in file.problems]
            if file.applies:
                yield replace(rule, path=self._from_root(real), lines=file.lines)
            imported = list(self._imported(rule, file, hops + 1))
            stack += [(each, hops + 1) for each in reversed(imported)]

    def _imported(self, rule: Rule, file: RuleFile, hops: int) -> Iterator[Rule]:
        """Yield what one file imports, and note each import that leads nowhere."""
        importer = self._from_root(rule.path)
        for each in file.imports:
            path = self._import_path(rule, each.target)
            if not (cause := self._refusal(path)):
                agents = rule.loaded_by if each.is_plain else ()
                full = self._top_tree.root / path
                sure = tuple(agent for agent in agents if self._hosts.follows(agent, full, hops))
                yield Rule(path, f"imported by {importer}", sure, rule.written_for)
            elif is_markdown(path):  # Else a handle or a package.
                message = f"imports {self._from_root(path)}: {cause}"
                self._problems.append(Problem(f"{importer}:{each.line}", message))

    def _import_path(self, rule: Rule, target: str) -> str:
        """Return the path that an import names. Claude Code alone starts from a link's target."""
        if target.startswith(("~", "/")):
            return target
        if rule.written_for == "kiro":
            folder = rule.path.rpartition(".kiro/")[0] if ".kiro/" in rule.path else self._root
        else:
            importer = self._real(rule.path) if rule.written_for == "claude" else rule.path
            folder = posixpath.dirname(importer)
        return self._top_tree.stored(posixpath.normpath(posixpath.join(folder, target)))

    def _from_root(self, path: str) -> str:
        """Make a path relative to the project's root."""
        if not self._root or path.startswith(("~", "/")):
            return path
        if path.startswith("../"):
            return "../" * self._root.count("/") + path
        return posixpath.relpath(f"/{path}", f"/{self._root}")

    def _refusal(self, path: str) -> Cause | None:
        """Say why an import stays out. Of ignored files, only Markdown can pass for rules."""
        if path.startswith(("~", "/", "../")):
            return Cause.OUTSIDE
        if not os.path.isfile(self._top_tree.root / path):
            return Cause.MISSING
        return self._top_tree.refusal(path, ignored_too=is_markdown(self._real(path)))

    def _real(self, path: str) -> str:
        """Resolve symbolic links. One that leads nowhere, or out of bounds, keeps its name."""
        real = os.path.realpath(self._top_tree.root / path)
        if not os.path.isfile(real) or self._top_tree.refusal(path, ignored_too=True):
            return path
        return relative(real, self._top_tree.root) or path


def _folders_to(path: str) -> list[str]:
    """List the folders from the top down to a path's own, each with its `/`."""
    return ["", *(f"{folder}/" for folder in folders_above(path))]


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


def _in_another_case(
    folder: str, names: Iterable[str], location: RuleLocation
) -> Iterator[tuple[str, RuleLocation]]:
    """Find `claude.md` for `CLAUDE.md`. An agent loads it only where the system ignores case."""
    for name in sorted(names):
        if name.lower() == location.path.lower():
            loads = os.path.exists(folder + location.path)
            yield name, replace(location, loaded_by=location.loaded_by if loads else ())
