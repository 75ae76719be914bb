"""Within a file: from a changed name to the lines that use it, and the symbols that hold those.

Types are not known, so a method is followed by way of its class: whatever uses the class may
hold an instance, and is nearer if it also names the method.
"""

from collections.abc import Iterable

from satchel.graph.impact_walk import DOUBT, Reach, Walk
from satchel.index.languages import family_of, language_of
from satchel.records.code import Symbol
from satchel.records.patterns import lazy_pattern

PRECISE = 3  # Past this distance, a changed method stands for all of its class.
BY_NAME = 2  # Up to this distance, a method is also sought by its name alone,
TELLING = lazy_pattern(r"[a-z\d](?:_[a-z]|[A-Z])|\w{9}")  # if that is long or has several words,
MOST_NAMESAKES = 3  # and few others have it.


def find_uses(walk: Walk, reach: Reach) -> None:
    """Find the users of a name in the file that has it."""
    usage, word = walk.usage(reach.path), reach.name.rpartition(".")[2]
    if reach.attribute in ("", word, "default"):  # A module may be its one export.
        lines = usage.lines_with(word)
    else:
        accesses = [each for each in usage.accesses(word) if walk.is_use(reach.path, each[0])]
        wanted = {reach.attribute, reach.member or reach.attribute}
        lines = [line for line, after in accesses if after in wanted]
        binding = walk.import_lines(reach.path)
        if alone := [line for line, after in accesses if not after and line not in binding]:
            # The module itself is called, unpacked or passed on.
            if not reach.member:
                _reach_users(walk, reach.but(member=reach.attribute), alone, word)
            if set(alone) & set(unpacked := usage.lines_with(reach.attribute)):
                lines += unpacked
        word = reach.attribute
    if _reach_users(walk, reach, lines, word) or not reach.imported:
        named = usage.lines_with_member(reach.member)
        _reach_users(walk, reach.but(member=""), named, reach.member)


def find_by_name(walk: Walk, reach: Reach) -> None:
    """Find the callers of a method that never name its class, where its own name is telling."""
    name, family = reach.member, family_of(reach.path)
    if reach.distance > BY_NAME or name in walk.sought or not TELLING.search(name):
        return
    walk.sought.add(name)
    if sum(path not in walk.tests for path, _ in walk.index.definitions(name)) > MOST_NAMESAKES:
        return
    step = f"{reach.path} defines {reach.name}.{name}, matched by name"
    for path in walk.index.may_use(name):
        if family_of(path) == family and path != reach.path:
            apart = path not in walk.dependents(reach.path)  # No chain of imports joins them.
            there = reach.but(
                distance=reach.distance + 1 if apart else reach.distance,
                path=path,
                member="",
                chain=(*reach.chain, step),
            )
            _reach_users(walk, there, walk.usage(path).lines_with_member(name), name, weight=-1)


def narrowed(walk: Walk, reach: Reach, name: str) -> Reach:
    """Name a changed symbol as other code reaches it: a method, through its class."""
    owner, _, member = name.rpartition(".")
    kinds = walk.usage(reach.path).kinds
    if not owner or kinds.get(name) == "class" or walk.usage(reach.path).is_namespace(owner):
        return reach.but(name=name)
    language = language_of(reach.path)
    constructors = language.constructors if language else ()
    unnamed = member in (*constructors, owner.rpartition(".")[2]) or member.endswith("__")
    inner = kinds.get(owner) == "function" and walk.usage(reach.path).holds(owner, name)
    if unnamed or inner:
        return reach.but(name=owner)
    if reach.distance > PRECISE:
        return reach.but(name=owner, distance=reach.distance + DOUBT)
    return reach.but(name=owner, member=member)


def _reach_users(
    walk: Walk, reach: Reach, lines: Iterable[int], word: str, weight: int = 0
) -> bool:
    """Go on from each line to the symbol that holds it. Tell whether any line was a use."""
    holders: dict[Symbol | None, int] = {}
    usage = walk.usage(reach.path)
    for line in lines:
        if line in usage.exported and not usage.symbol_at(line):  # It only hands the name on.
            for name, outer in usage.exported[line]:
                if name == reach.name != outer:
                    step = f"{reach.path}:{line} exports {name} as {outer}"
                    walk.push(reach.but(name=outer, later=False, chain=(*reach.chain, step)))
        elif walk.is_use(reach.path, line):
            holders.setdefault(usage.symbol_at(line), line)
    for symbol, line in holders.items():
        step = f"{reach.path}:{line} uses {word}" + (f" in {symbol.name}" if symbol else "")
        chain = (*reach.chain, step)
        walk.hit(reach.but(chain=chain), (line, line), weight)
        onward = Reach(
            reach.distance + 1,
            False,
            reach.path,
            member=reach.member,
            chain=chain,
            source=reach.source,
        )
        if not symbol:  # It runs as the file loads, which importers may or may not notice.
            walk.push(onward.but(distance=onward.distance + DOUBT))
        elif not reach.member:
            for name in usage.bound_with(symbol):
                walk.push(narrowed(walk, onward, name))
        else:
            owner = symbol.name.rpartition(".")[0] if symbol.kind != "class" else ""
            walk.push(onward.but(name=owner or symbol.name))
    return bool(holders)
