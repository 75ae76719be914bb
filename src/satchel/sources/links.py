"""`.satchel/links.toml`: links declared through satchel, for a task of any tracker."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct, ValidationError, convert, field

from satchel.records.errors import Failed, SatchelError
from satchel.records.tasks import Problem
from satchel.sources.files import Tree
from satchel.sources.saved import plain, read_as_saved, saved_like
from satchel.sources.settings import read_toml

FILE = ".satchel/links.toml"
VERSION = 1
KEYS = ("depends_on", "files", "notes")


class Declared(Struct, frozen=True):
    depends_on: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Links(Struct, frozen=True):
    tasks: dict[str, Declared] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()


def load_links(tree: Tree) -> Links:
    """Read the file. What is wrong in it becomes a problem, and the rest still counts."""
    if not (tree.root / FILE).exists():
        return Links()
    return tree.cache.one("links", tree.stamp(FILE), Links, lambda: _check(tree))


def edit_links(
    tree: Tree, is_task: Callable[[str], bool], task_id: str, key: str, ref: str, *, wanted: bool
) -> None:
    """Add or remove a ref under one key, keeping every other byte of the file.

    `is_task` tells whether a table's name, as someone typed it, means this task.
    """
    import tomlkit

    from satchel.store.folders import locked, write_atomically

    path = tree.root / FILE
    with locked(tree.root):
        if path.exists():
            _tables(tree)  # For its refusals.
        before = read_as_saved(path, FILE) or f"version = {VERSION}\n"
        # Without a line end at the end, tomlkit may put a new key on the last one's line.
        document = tomlkit.parse(plain(before).removesuffix("\n") + "\n")
        tasks = document.setdefault("tasks", tomlkit.table(is_super_table=True))
        _edit_entry(tasks, next(filter(is_task, tasks), task_id), key, ref, wanted=wanted)
        write_atomically(path, saved_like(tomlkit.dumps(document), before))


def _edit_entry(tasks: dict[str, Any], name: str, key: str, ref: str, *, wanted: bool) -> None:
    """Change one task's table. What is left empty goes, unless it holds a comment."""
    entry = tasks.setdefault(name, {})
    refs = entry.setdefault(key, []) if isinstance(entry, dict) else None
    if isinstance(refs, str):
        entry[key] = [str(refs)]
        refs = entry[key]
    if not isinstance(refs, list) or not all(isinstance(each, str) for each in refs):
        raise Failed(
            f"{FILE}: {key} of {name} is not a list of refs.", remedy="Correct it by hand."
        )
    if wanted and ref not in refs:
        refs.append(ref)
    while not wanted and ref in refs:
        refs.remove(ref)
    if not refs and "#" not in entry.as_string():
        del entry[key]
        if not entry:
            del tasks[name]


def _tables(tree: Tree) -> dict[str, Any]:
    if cause := tree.refusal(FILE, ignored_too=True):
        raise Failed(f"{FILE} is {cause}.", remedy="Make it a plain file.")
    data = read_toml(tree.root / FILE, FILE)
    if str(data.get("version", VERSION)) != str(VERSION):
        raise Failed(
            f"{FILE} has version {data['version']!r}, and this satchel reads version {VERSION}.",
            remedy="Upgrade satchel. The file has not been changed.",
        )
    if not isinstance(data.get("tasks", {}), dict):
        raise Failed(f"{FILE}: tasks is not a table.", remedy='Write [tasks."ID"] above each list.')
    return data


def _check(tree: Tree) -> Links:
    try:
        data = _tables(tree)
    except SatchelError as error:
        return Links(problems=(Problem(f"{FILE}:1", error.problem),))
    tasks = {}
    faults = [f"unknown key {key}" for key in data if key not in ("version", "tasks")]
    for name, entry in data.get("tasks", {}).items():
        if not isinstance(entry, dict):
            faults.append(f"the links of {name} must be lists of quoted refs")
            continue
        faults += [f"unknown key {key} of {name}" for key in entry if key not in KEYS]
        lists = {}
        for key in KEYS:
            try:
                refs = entry.get(key, ())
                lists[key] = convert([refs] if isinstance(refs, str) else refs, tuple[str, ...])
            except ValidationError:
                faults.append(f"the {key} of {name} must be a list of quoted refs")
        tasks[name] = Declared(**lists)
    return Links(tasks, tuple(Problem(f"{FILE}:1", fault) for fault in faults))
