"""Edit `.satchel/links.toml`, so that the edits of two branches merge.

Each list is one line that names its task, such as `tasks."ENG-2".files = ["a.py"]`, and so means
the same wherever a merge puts it. Git is told to keep the lines of both branches. That is not safe
under table headers, so a file that has some is rewritten, unless a person has made it their own.
"""

import os
import zlib
from collections.abc import Callable, Sequence
from typing import TypeGuard

import tomlkit

from satchel.records.errors import Failed
from satchel.records.patterns import lazy_pattern
from satchel.sources.files import Tree
from satchel.sources.links import FILE, KEYS, VERSION, read_tables
from satchel.sources.links.toml_lists import Statement, Table, statements, with_list
from satchel.sources.saved import plain, read_as_saved, saved_like
from satchel.store.folders import locked, write_atomically

ATTRIBUTES = ".satchel/.gitattributes"
UNION = "# Keep the links of both branches in a merge.\n/links.toml merge=union\n"
STRING = lazy_pattern(r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'""")
Keys = tuple[str, str, str]  # "tasks", a task's id, and the name of one of its lists.


def edit_links(
    tree: Tree, is_task: Callable[[str], bool], task_id: str, key: str, ref: str, *, wanted: bool
) -> None:
    """Add or remove a ref under one key. Comments, unknown keys and line ends stay.

    `is_task` tells whether a task's name, as someone typed it, means this task.
    """
    path = tree.root / FILE
    with locked(tree.root):
        data = read_tables(tree) if os.path.lexists(path) else {}
        before = read_as_saved(path, FILE) or f"version = {VERSION}\n"
        text, tasks = plain(before), data.get("tasks", {})
        if tree.git.top and _holds_only_links(text, data):
            text = _as_lines(tasks)
        names = list(filter(is_task, tasks)) or [task_id]
        lists = {name: _refs(tasks.get(name, {}), name, key) for name in names}
        text = _added(text, lists, key, ref) if wanted else _removed(text, lists, key, ref)
        if tree.git.top and not any(each.is_header for each in statements(text)):
            _ask_for_union(tree)
        write_atomically(path, saved_like(text, before))


def _added(text: str, lists: dict[str, list[str]], key: str, ref: str) -> str:
    """Add a ref under the first of the names that the file has for a task."""
    name, refs = next(iter(lists.items()))
    return text if ref in refs else _with_refs(text, ("tasks", name, key), [*refs, ref])


def _removed(text: str, lists: dict[str, list[str]], key: str, ref: str) -> str:
    """Remove a ref from under every name that the file has for a task."""
    for name, refs in lists.items():
        if ref in refs:
            text = _with_refs(text, ("tasks", name, key), [each for each in refs if each != ref])
    return text


def _ask_for_union(tree: Tree) -> None:
    if not os.path.lexists(tree.root / ATTRIBUTES):
        write_atomically(tree.root / ATTRIBUTES, UNION)


def _holds_only_links(text: str, data: Table) -> bool:
    """Tell whether a file can be written anew without loss: it has no comment or unknown key."""
    if "#" in STRING.sub("", text) or not set(data) <= {"version", "tasks"}:
        return False
    return all(
        isinstance(entry, dict) and all(key in KEYS and _is_refs(entry[key]) for key in entry)
        for entry in data.get("tasks", {}).values()
    )


def _as_lines(tasks: Table) -> str:
    lines = [f"version = {VERSION}\n"]
    for name in sorted(tasks, key=_order):
        lines += [spelled(("tasks", name, key), refs) for key, refs in tasks[name].items() if refs]
    return "".join(lines)


def spelled(keys: Sequence[str], refs: Sequence[str]) -> str:
    """Write a list as one line of TOML. All keys but `tasks` and the list's name are quoted."""
    quoted = [key if key == "tasks" else _quoted(key) for key in keys[:-1]]
    return f"{'.'.join([*quoted, keys[-1]])} = [{', '.join(map(_quoted, refs))}]\n"


def _quoted(text: str) -> str:
    return tomlkit.string(text).as_string()


def _refs(entry: object, name: str, key: str) -> list[str]:
    refs = entry.get(key, []) if isinstance(entry, dict) else None
    if isinstance(refs, str):
        return [refs]
    if not _is_refs(refs):
        raise Failed(
            f"{FILE}: {key} of {name} is not a list of refs.", remedy="Correct it by hand."
        )
    return refs


def _is_refs(value: object) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _with_refs(text: str, keys: Keys, refs: Sequence[str]) -> str:
    """Set one list. Where a merge has left it twice, it then stands once."""
    found = list(statements(text))
    texts = [each.text for each in found]
    holders = [at for at, each in enumerate(found) if each.value_at(keys) is not None]
    holders = holders or [at for at, each in enumerate(found) if _is_inline(each, keys)]
    if not holders:
        at, depth = _place(found, keys)
        texts.insert(at, spelled(keys[depth:], refs))
    for at in holders:
        texts[at] = with_list(found[at], keys, refs if at == holders[0] else [])
    return "".join(texts)


def _is_inline(statement: Statement, keys: Keys) -> bool:
    """Tell whether a statement writes the task, or all tasks, in braces, which close a table."""
    name, _, value = statement.text.partition("=")
    if not statement.data or statement.is_header or not value.lstrip().startswith("{"):
        return False
    *_, bare = statements(f"{statement.header}{name}= 0")  # The same key, with a plain value.
    return 0 in (bare.value_at(keys[:1]), bare.value_at(keys[:2]))


def _place(found: Sequence[Statement], keys: Keys) -> tuple[int, int]:
    """Return where a new list goes, and how many of its keys a table's header gives there."""
    for depth in (2, 1):
        for at, each in enumerate(found):
            if each.is_header and each.value_at(keys[:depth]) == {}:
                return at + 1, depth
    # Ids count up, so in their order two branches would always add lines at the same place. In
    # this order they seldom do, which matters where a merge ignores `.gitattributes`.
    place = 0
    for at, each in enumerate(found):
        names = each.data.get("tasks", ())
        if each.data and not each.header and all(_order(x) <= _order(keys[1]) for x in names):
            place = at + 1
    return place, 0


def _order(name: str) -> int:
    return zlib.crc32(name.encode())
