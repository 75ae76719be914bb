"""Finds the rule files, such as `AGENTS.md`, that govern a task or a path.

Each agent looks for rules in its own places, listed in `LOCATIONS`, and each file is given the
scope that its own agent would give it. `parsing` reads one file's scope and imports. `autoload`
says which files an agent loads by itself, so that a packet need not quote them.
"""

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
from satchel.sources.paths import folders_down_to, is_markdown, relative
from satchel.sources.rules.autoload import HostRules
from satchel.sources.rules.parsing import RuleFile, read_rule_file
from satchel.sources.tracker_registry import TRACKERS


class RuleLocation(Struct, frozen=True):
    """Where a tool looks for rules, within any folder."""

    path: str
    written_for: str = ""  # The agent whose format it has; empty for one that many share.
    loaded_by: tuple[str, ...] = ()  # The agents that may load it by themselves.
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
TRACKER_RULES = {name: tracker.rules for name, tracker in TRACKERS.items() if tracker.rules}
ScopedRule = tuple[Rule, tuple[str, ...]]  # With the globs that it needs; none for a whole folder.


class Rules:
    """A project's rule files, and those that it inherits from the folders above it.

    Each is given once, under its real path, outermost first. Callers' paths are relative to the
    project's root, as in `../../AGENTS.md`. Inside this class they are relative to the top.
    """

    def __init__(self, tree: Tree) -> None:
        self._project_tree = tree
        self._top_tree = tree.outer
        self._hosts = HostRules(tree)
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
        most_folders = limits.NESTING + self._root.count("/")
        rules = []
        for folder in folders_down_to(path)[:most_folders]:
            for rule, globs in self._in_folder(folder):
                if not globs or matcher(*globs)(path[len(folder) :]):
                    rules.append(rule)
        always = {rule.path for rule in self._unconditional}
        return _merged(rule for rule in rules if rule.path not in always)

    def inherited(self) -> set[str]:
        """Return the paths of the rule files that lie above the root and apply in it."""
        paths = self._paths_in(folders_down_to(self._root))
        return {path for path in paths if path.startswith("../")}

    def is_rule(self, path: str) -> bool:
        """Tell whether a file is a rule for any part of the project."""
        return path in self.inherited() or path in self._every_path

    def files_opened_by(self, agent: str) -> set[str]:
        """Return the files that an agent opens as it loads its rules.

        That includes both a symbolic link and its target, and a file that holds only imports.
        """
        _ = self._unconditional  # Reading them fills `_opened`.
        return {self._from_root(path) for loader, path in self._opened if loader == agent}

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        """What is wrong in any rule file of the project."""
        _ = self._every_path  # Reading them fills `_problems`.
        distinct = set(self._problems)
        return tuple(sorted(distinct, key=lambda problem: (problem.where, problem.message)))

    @cached_property
    def _every_path(self) -> set[str]:
        """The path of every rule file. The listing shows which folders may hold any."""
        folders = set(folders_down_to(self._root))
        for path in self._project_tree.paths:
            parts = f"{self._root}{path}".split("/")
            for name in ENTRIES.intersection(parts):
                folders.add("/".join([*parts[: parts.index(name)], ""]))
        paths = self._paths_in(sorted(folders))
        for tracker in TRACKER_RULES:
            paths.update(rule.path for rule in self._of_tracker(tracker))
        return paths

    def _paths_in(self, folders: Iterable[str]) -> set[str]:
        """Return the paths of all the rules that some folders bring in, whatever their globs."""
        paths: set[str] = set()
        for folder in folders:
            paths.update(rule.path for rule, _ in self._in_folder(folder))
        return paths

    @cached_property
    def _unconditional(self) -> list[Rule]:
        """The rules of the root and the folders above it that no glob narrows."""
        rules = []
        for folder in folders_down_to(self._root):
            rules += [rule for rule, globs in self._in_folder(folder) if not globs]
        return _merged(rules)

    def _of_tracker(self, tracker: str) -> list[Rule]:
        """Return a tracker's rules for all its tasks, such as Spec Kit's constitution."""
        rules: list[Rule] = []
        for name in TRACKER_RULES.get(tracker, ()):
            path = self._root + name
            if (self._top_tree.root / path).exists():
                file = read_rule_file(self._top_tree, path, "")
                rules += self._with_imports(Rule(path, "governs every spec"), file)
        return rules

    def _in_folder(self, folder: str) -> list[ScopedRule]:
        if folder not in self._folders:
            self._folders[folder] = list(self._read_folder(folder))
        return self._folders[folder]

    def _read_folder(self, folder: str) -> Iterator[ScopedRule]:
        """Yield the rules of one folder. An imported rule has the globs of its importer."""
        tree, locations = self._top_tree, dict(self._find(folder))
        files = tree.cache.get_or_compute_many(
            f"rules-{zlib.crc32(os.fsencode(folder)):08x}",
            {path: tree.stamp(path) for path in locations},
            RuleFile,
            lambda path: read_rule_file(tree, path, locations[path].written_for),
        )
        for path, file in files.items():
            location = locations[path]
            loaded_by = []
            # The listing matches a suffix in any letter case, which an agent may not do.
            if not file.has_globs and path.endswith(location.suffix):
                for agent in location.loaded_by:
                    if self._hosts.loads(agent, tree.root / folder, tree.root / path):
                        loaded_by.append(agent)
            reason = f"governs {self._scope_label(folder, file)}"
            importer = Rule(path, reason, tuple(loaded_by), location.written_for)
            for rule in self._with_imports(importer, file):
                yield rule, file.globs

    def _scope_label(self, folder: str, file: RuleFile) -> str:
        """Say in a few words what a rule file governs: its first globs, or else its folder."""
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
        """Yield a rule and all that it imports, directly or not, with paths from the root.

        Like the agents, this goes depth first and reads no file twice, so it counts the same number
        of hops to each file as they do. A file that cannot be read is yielded too, so that a packet
        can say that it is missing.
        """
        stack, seen = [(rule, 0)], set()
        while stack:
            rule, hops = stack.pop()
            real = self._resolved(rule.path)
            if real in seen:
                continue
            seen.add(real)
            for agent in rule.loaded_by:
                self._opened |= {(agent, rule.path), (agent, real)}
            if hops:
                file = read_rule_file(self._top_tree, rule.path, rule.written_for, imported=True)
                if file.has_globs:
                    rule = replace(rule, loaded_by=())
            for problem in file.problems:
                self._problems.append(replace(problem, where=self._from_root(problem.where)))
            if file.applies:
                yield replace(rule, path=self._from_root(real), lines=file.lines)
            imports = list(self._imported(rule, file, hops + 1))
            stack += [(imported, hops + 1) for imported in reversed(imports)]

    def _imported(self, rule: Rule, file: RuleFile, hops: int) -> Iterator[Rule]:
        """Yield what one file imports, and record a problem for Markdown that cannot be read."""
        importer = self._from_root(rule.path)
        for statement in file.imports:
            path = self._import_path(rule, statement.target)
            if cause := self._refusal(path):
                if is_markdown(path):  # Any other `@name` is likely to be a user or a package.
                    message = f"imports {self._from_root(path)}: {cause}"
                    self._problems.append(Problem(f"{importer}:{statement.line}", message))
                continue
            loaded_by = []
            if statement.is_plain:
                absolute = self._top_tree.root / path
                for agent in rule.loaded_by:
                    if self._hosts.follows(agent, absolute, hops):
                        loaded_by.append(agent)
            yield Rule(path, f"imported by {importer}", tuple(loaded_by), rule.written_for)

    def _import_path(self, rule: Rule, target: str) -> str:
        """Return the path that an import names.

        For Kiro it is relative to the folder that holds `.kiro`, and for other agents to the
        importing file. If that is a symbolic link, only Claude Code starts from its target.
        """
        if target.startswith(("~", "/")):
            return target
        if rule.written_for == "kiro":
            folder = rule.path.rpartition(".kiro/")[0] if ".kiro/" in rule.path else self._root
        else:
            importer = self._resolved(rule.path) if rule.written_for == "claude" else rule.path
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
        """Say why an imported file may not be read. If git ignores it, it must be Markdown."""
        if path.startswith(("~", "/", "../")):
            return Cause.OUTSIDE
        if not os.path.isfile(self._top_tree.root / path):
            return Cause.MISSING
        return self._top_tree.refusal(path, ignored_too=is_markdown(self._resolved(path)))

    def _resolved(self, path: str) -> str:
        """Resolve symbolic links. One that leads nowhere, or out of bounds, keeps its name."""
        real = os.path.realpath(self._top_tree.root / path)
        if not os.path.isfile(real) or self._top_tree.refusal(path, ignored_too=True):
            return path
        return relative(real, self._top_tree.root) or path


def _merged(rules: Iterable[Rule]) -> list[Rule]:
    """Merge the rules that have the same path, keeping the place and reason of the first.

    The result is loaded by the agents of any of them. If they were written for different agents, it
    counts as written for no agent in particular.
    """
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
            if os.path.exists(folder + location.path):
                yield name, location
            else:
                yield name, replace(location, loaded_by=())
