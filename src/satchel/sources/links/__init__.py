"""Reads `.satchel/links.toml`, which holds links declared through satchel.

A task of any tracker can have dependencies, files and notes listed here, under its id. `edit`
changes the file, and `toml_lists` parses it even after a merge has repeated a key.
"""

from typing import Any

from msgspec import Struct, ValidationError, convert, field

from satchel.records.errors import Failed, SatchelError
from satchel.records.tasks import Problem
from satchel.sources.files import Tree
from satchel.sources.text_files import read_text

FILE = ".satchel/links.toml"
VERSION = 1
KEYS = ("depends_on", "files", "notes")


class DeclaredLinks(Struct, frozen=True):
    depends_on: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Links(Struct, frozen=True):
    tasks: dict[str, DeclaredLinks] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()


def load_links(tree: Tree) -> Links:
    """Read the file. What is wrong in it becomes a problem, and the rest still counts."""
    if not (tree.root / FILE).exists():
        return Links()
    return tree.cache.get_or_compute("links", tree.stamp(FILE), Links, lambda: _read_links(tree))


def read_tables(tree: Tree) -> dict[str, Any]:
    """Parse the file, and refuse one that this version cannot read or edit."""
    from satchel.sources.links import toml_lists

    if cause := tree.refusal(FILE, ignored_too=True):
        raise Failed(f"{FILE} is {cause}.", remedy="Make it a plain file.")
    try:
        data = toml_lists.loads(read_text(tree.root / FILE, FILE))
    except (ValueError, RecursionError) as error:
        raise SatchelError(f"{FILE} is not valid TOML: {error}.", remedy="Correct it.") from error
    if str(data.get("version", VERSION)) != str(VERSION):
        raise Failed(
            f"{FILE} has version {data['version']!r}, and this satchel reads version {VERSION}.",
            remedy="Upgrade satchel. The file has not been changed.",
        )
    if not isinstance(data.get("tasks", {}), dict):
        raise Failed(f"{FILE}: tasks is not a table.", remedy='Write [tasks."ID"] above each list.')
    return data


def _read_links(tree: Tree) -> Links:
    try:
        data = read_tables(tree)
    except SatchelError as error:
        return Links(problems=(Problem(f"{FILE}:1", error.problem, whole_file=True),))
    tasks = {}
    faults = [f"unknown key {key}" for key in data if key not in ("version", "tasks")]
    for name, entry in data.get("tasks", {}).items():
        if isinstance(entry, dict):
            tasks[name] = _declared(name, entry, faults)
        else:
            faults.append(f"the links of {name} must be lists of quoted refs")
    return Links(tasks, tuple(Problem(f"{FILE}:1", fault) for fault in faults))


def _declared(name: str, entry: dict[str, Any], faults: list[str]) -> DeclaredLinks:
    """Read one task's lists, and add what is wrong with them to `faults`."""
    faults += [f"unknown key {key} of {name}" for key in entry if key not in KEYS]
    lists = {}
    for key in KEYS:
        refs = entry.get(key, ())
        try:
            lists[key] = convert([refs] if isinstance(refs, str) else refs, tuple[str, ...])
        except ValidationError:
            faults.append(f"the {key} of {name} must be a list of quoted refs")
            if key == "depends_on":  # An unknown blocker keeps the task from looking ready.
                lists[key] = ("what an unreadable list names",)
    return DeclaredLinks(**lists)
