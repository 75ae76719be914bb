"""Edits `.satchel/links.toml` in such a way that the edits of two branches merge.

Each list is one line that names its task, such as `tasks."ENG-2".files = ["a.py"]`, and so means
the same wherever a merge puts it. Git is then told to keep the lines of both branches, which is its
union merge.

That is not safe under table headers, so in a repository the file is rewritten in this form. A file
with comments or unknown keys would lose them, and is edited in place.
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
        edit = _added if wanted else _removed
        text = edit(text, lists, key, ref)
        if tree.git.top:
            _enable_union_merge(tree, text)
        write_atomically(path, saved_like(text, before))


def _added(text: str, lists: dict[str, list[str]], key: str, ref: str) -> str:
    """Add a ref under the first of the names that the file has for a task."""
    name, refs = next(iter(lists.items()))
    return text if ref in refs else _with_refs(text, ("tasks", name, key), [*refs, ref])


def _removed(text: str, lists: dict[str, list[str]], key: str, ref: str) -> str:
    """Remove a ref from under every name that the file has for a task."""
    for name, refs in lists.items():
        if ref in refs:
            text = _with_refs(text, ("tasks", name, key), [other for other in refs if other != ref])
    return text


def _enable_union_merge(tree: Tree, text: str) -> None:
    """Tell git to keep both sides of a conflict, unless the file's `text` has table headers."""
    has_headers = any(statement.is_header for statement in statements(text))
    if not has_headers and not os.path.lexists(tree.root / ATTRIBUTES):
        write_atomically(tree.root / ATTRIBUTES, UNION)


def _holds_only_links(text: str, data: Table) -> bool:
    """Tell whether a file can be written anew without loss: it has no comment or unknown key."""
    if "#" in STRING.sub("", text) or not set(data) <= {"version", "tasks"}:
        return False
    for entry in data.get("tasks", {}).values():
        if not isinstance(entry, dict):
            return False
        if not all(key in KEYS and _is_refs(refs) for key, refs in entry.items()):
            return False
    return True


def _as_lines(tasks: Table) -> str:
    """Write a whole file, with one line for each list that is not empty."""
    lines = [f"version = {VERSION}\n"]
    for name in sorted(tasks, key=_sort_key):
        lines += [spelled(("tasks", name, key), refs) for key, refs in tasks[name].items() if refs]
    return "".join(lines)


def spelled(keys: Sequence[str], refs: Sequence[str]) -> str:
    """Write a list as one line of TOML. All keys but `tasks` and the list's name are quoted."""
    quoted = [key if key == "tasks" else _quoted(key) for key in keys[:-1]]
    dotted_key = ".".join([*quoted, keys[-1]])
    items = ", ".join(map(_quoted, refs))
    return f"{dotted_key} = [{items}]\n"


def _quoted(text: str) -> str:
    return tomlkit.string(text).as_string()


def _refs(entry: object, name: str, key: str) -> list[str]:
    """Return one list of a task's entry, or raise Failed if it is not a list of strings."""
    refs = entry.get(key, []) if isinstance(entry, dict) else None
    if isinstance(refs, str):
        return [refs]
    if not _is_refs(refs):
        raise Failed(
            f"{FILE}: {key} of {name} is not a list of refs.", remedy="Correct it by hand."
        )
    return refs


def _is_refs(value: object) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _with_refs(text: str, keys: Keys, refs: Sequence[str]) -> str:
    """Return the document with `refs` as the list under `keys`.

    If a merge has left the list in several statements, the first gets all the refs and the others
    are emptied.
    """
    document = list(statements(text))
    texts = [statement.text for statement in document]
    holders = _holders(document, keys)
    if not holders:
        index, depth = _insertion_point(document, keys)
        texts.insert(index, spelled(keys[depth:], refs))
        return "".join(texts)
    first, *repeats = holders
    texts[first] = with_list(document[first], keys, refs)
    for index in repeats:
        texts[index] = with_list(document[index], keys, [])
    return "".join(texts)


def _holders(document: Sequence[Statement], keys: Keys) -> list[int]:
    """Return the indexes of the statements that hold a list, or else must be given it."""
    numbered = list(enumerate(document))
    holders = [index for index, statement in numbered if statement.value_at(keys) is not None]
    return holders or [index for index, statement in numbered if _is_inline(statement, keys)]


def _is_inline(statement: Statement, keys: Keys) -> bool:
    """Tell whether a statement gives the task, or all tasks, as an inline table.

    TOML forbids adding a key to such a table from outside its braces.
    """
    name, _, value = statement.text.partition("=")
    if not statement.data or statement.is_header or not value.lstrip().startswith("{"):
        return False
    # To learn which table the key names, assign 0 to the same key and see where that lands.
    *_, probe = statements(f"{statement.header}{name}= 0")
    return 0 in (probe.value_at(keys[:1]), probe.value_at(keys[:2]))


def _insertion_point(document: Sequence[Statement], keys: Keys) -> tuple[int, int]:
    """Return the index at which a new list goes, and how many of its keys a header gives there.

    It goes under the task's own header, or else under `[tasks]`, or else among the lines above the
    first header.
    """
    for depth in (2, 1):
        for index, statement in enumerate(document):
            if statement.is_header and statement.value_at(keys[:depth]) == {}:
                return index + 1, depth
    _, task, _ = keys
    position = 0
    for index, statement in enumerate(document):
        if not statement.data or statement.header:
            continue
        names = statement.data.get("tasks", ())
        if all(_sort_key(name) <= _sort_key(task) for name in names):
            position = index + 1
    return position, 0


def _sort_key(name: str) -> int:
    """Order tasks by a checksum of their ids, which scatters new lines through the file.

    Ids count up, so in their own order two branches would always add lines at the same place. That
    would be a conflict wherever a merge ignores `.gitattributes`.
    """
    return zlib.crc32(name.encode())
