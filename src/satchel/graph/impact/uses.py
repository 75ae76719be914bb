"""Within a file: from a changed name to the lines that use it, and the symbols that hold those.

Types are not known, so a method is followed by way of its class: whatever uses the class may
hold an instance, and is nearer if it also names the method.
"""

from collections.abc import Iterable

from satchel.graph.impact.walk import UNCERTAIN, ChangedName, Walk
from satchel.index.languages import family_of, language_of
from satchel.records.code import Symbol
from satchel.records.patterns import lazy_pattern

PRECISE = 3  # Past this distance, a changed method stands for all of its class.
BY_NAME = 2  # Up to this distance, a method is also sought by its name alone,
DISTINCTIVE = lazy_pattern(
    r"[a-z\d](?:_[a-z]|[A-Z])|\w{9}"
)  # if that is long or has several words,
MOST_NAMESAKES = 3  # and few others have it.


def find_uses(walk: Walk, changed: ChangedName) -> None:
    """Find the users of a name in the file that has it."""
    usage, word = walk.usage(changed.path), changed.name.rpartition(".")[2]
    if changed.attribute in ("", word, "default"):  # A module may be its one export.
        lines = usage.lines_with(word)
    else:
        lines, word = _uses_of_module(walk, changed, word), changed.attribute
    is_used = _reach_users(walk, changed, lines, word)
    if is_used or not changed.imported:
        named = usage.lines_with_member(changed.member)
        _reach_users(walk, changed.but(member=""), named, changed.member)


def _uses_of_module(walk: Walk, changed: ChangedName, module: str) -> list[int]:
    """Return the lines that use the changed attribute of an imported module.

    A line that calls, unpacks or passes on the module itself is followed here, as less certain.
    """
    usage, imports = walk.usage(changed.path), walk.import_lines(changed.path)
    accesses = [each for each in usage.accesses(module) if walk.is_use(changed.path, each[0])]
    wanted = {changed.attribute, changed.member or changed.attribute}
    lines = [line for line, attribute in accesses if attribute in wanted]
    as_a_whole = [line for line, attribute in accesses if not attribute and line not in imports]
    if as_a_whole:
        if not changed.member:
            _reach_users(walk, changed.but(member=changed.attribute), as_a_whole, module)
        unpacked = usage.lines_with(changed.attribute)
        if not set(as_a_whole).isdisjoint(unpacked):
            lines += unpacked
    return lines


def find_by_name(walk: Walk, changed: ChangedName) -> None:
    """Find the callers of a method that never name its class, if its own name is distinctive."""
    name, family = changed.member, family_of(changed.path)
    if changed.distance > BY_NAME or name in walk.sought or not DISTINCTIVE.search(name):
        return
    walk.sought.add(name)
    if sum(path not in walk.tests for path, _ in walk.index.definitions(name)) > MOST_NAMESAKES:
        return
    step = f"{changed.path} defines {changed.name}.{name}, matched by name"
    for path in walk.index.may_use(name):
        if family_of(path) == family and path != changed.path:
            apart = path not in walk.dependents(changed.path)  # No chain of imports joins them.
            there = changed.but(
                distance=changed.distance + 1 if apart else changed.distance,
                path=path,
                member="",
                chain=(*changed.chain, step),
            )
            _reach_users(walk, there, walk.usage(path).lines_with_member(name), name, weight=-1)


def as_seen_outside(walk: Walk, changed: ChangedName, name: str) -> ChangedName:
    """Name a changed symbol as other code reaches it: a method, through its class."""
    owner, _, member = name.rpartition(".")
    kinds = walk.usage(changed.path).kinds
    if not owner or kinds.get(name) == "class" or walk.usage(changed.path).is_namespace(owner):
        return changed.but(name=name)
    language = language_of(changed.path)
    constructors = language.constructors if language else ()
    unnamed = member in (*constructors, owner.rpartition(".")[2]) or member.endswith("__")
    inner = kinds.get(owner) == "function" and walk.usage(changed.path).holds(owner, name)
    if unnamed or inner:
        return changed.but(name=owner)
    if changed.distance > PRECISE:
        return changed.but(name=owner, distance=changed.distance + UNCERTAIN)
    return changed.but(name=owner, member=member)


def _reach_users(
    walk: Walk, changed: ChangedName, lines: Iterable[int], word: str, weight: int = 0
) -> bool:
    """Go on from each line to the symbol that holds it. Tell whether any line was a use."""
    holders: dict[Symbol | None, int] = {}
    usage = walk.usage(changed.path)
    for line in lines:
        if line in usage.exported and not usage.symbol_at(line):
            _follow_export(walk, changed, line)
        elif walk.is_use(changed.path, line):
            holders.setdefault(usage.symbol_at(line), line)
    for symbol, line in holders.items():
        step = f"{changed.path}:{line} uses {word}" + (f" in {symbol.name}" if symbol else "")
        use = changed.but(chain=(*changed.chain, step))
        walk.record(use, (line, line), weight)
        _follow_user(walk, use, symbol)
    return bool(holders)


def _follow_export(walk: Walk, changed: ChangedName, line: int) -> None:
    """Follow a name that a line exports under another name. Such a line is no use of it."""
    for name, outer in walk.usage(changed.path).exported[line]:
        if name == changed.name != outer:
            step = f"{changed.path}:{line} exports {name} as {outer}"
            walk.push(changed.but(name=outer, deferred=False, chain=(*changed.chain, step)))


def _follow_user(walk: Walk, use: ChangedName, symbol: Symbol | None) -> None:
    """Treat the symbol that holds a use as changed too, one step further from the change."""
    onward = ChangedName(
        use.distance + 1, False, use.path, member=use.member, chain=use.chain, source=use.source
    )
    if not symbol:  # It runs as the file loads, which importers may or may not notice.
        walk.push(onward.but(distance=onward.distance + UNCERTAIN))
    elif not use.member:
        for name in walk.usage(use.path).bound_with(symbol):
            walk.push(as_seen_outside(walk, onward, name))
    else:
        owner = symbol.name.rpartition(".")[0] if symbol.kind != "class" else ""
        walk.push(onward.but(name=owner or symbol.name))
