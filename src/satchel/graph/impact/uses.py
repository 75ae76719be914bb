"""Follow a changed name within one file, to the lines that use it and the symbols that hold them.

Types are not known, so a method is followed by way of its class: whatever uses the class may hold
an instance, and is nearer if it also names the method.
"""

from collections.abc import Iterable

from satchel.graph.impact.walk import UNCERTAIN, ChangedName, Walk
from satchel.index.languages import family_of, language_of
from satchel.records.code import Symbol
from satchel.records.patterns import lazy_pattern

PRECISE = 3  # Past this distance, a changed method stands for all of its class.
# A method is also sought by its name alone, if it meets these three conditions.
BY_NAME = 2  # It is no further than this from the change.
DISTINCTIVE = lazy_pattern(r"[a-z\d](?:_[a-z]|[A-Z])|\w{9}")  # Its name is long or several words.
MOST_NAMESAKES = 3  # No more definitions than this, outside the tests, have that name.


def find_uses(walk: Walk, changed: ChangedName) -> None:
    """Record the uses of a changed name in its file, and queue the symbols that hold them.

    If only a method changed, the lines that name that method count too. In a file that imports the
    class, they count only if the class is used there.
    """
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
    wanted = {changed.attribute, changed.member or changed.attribute}
    lines, as_a_whole = [], []
    for line, attribute in usage.accesses(module):
        if not walk.is_use(changed.path, line):
            continue
        if attribute in wanted:
            lines.append(line)
        elif not attribute and line not in imports:
            as_a_whole.append(line)
    if as_a_whole:
        if not changed.member:
            _reach_users(walk, changed.but(member=changed.attribute), as_a_whole, module)
        unpacked = usage.lines_with(changed.attribute)
        if not set(as_a_whole).isdisjoint(unpacked):  # As in `const { cents } = money`.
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
            caller = changed.but(path=path, member="", chain=(*changed.chain, step))
            if path not in walk.dependents(changed.path):  # No chain of imports joins them.
                caller = caller.further(1)
            _reach_users(walk, caller, walk.usage(path).lines_with_member(name), name, weight=-1)


def as_seen_outside(walk: Walk, changed: ChangedName, name: str) -> ChangedName:
    """Return `changed` with the name and member by which other code reaches the symbol `name`.

    A method is reached through its class. A constructor, an operator or a nested function runs
    without being named, so a change to it is a change to all of its owner.
    """
    owner, _, member = name.rpartition(".")
    usage = walk.usage(changed.path)
    if not owner or usage.kinds.get(name) == "class" or usage.is_namespace(owner):
        return changed.but(name=name)
    is_nested = usage.kinds.get(owner) == "function" and usage.holds(owner, name)
    if is_nested or _is_constructor_or_operator(changed.path, owner, member):
        return changed.but(name=owner)
    if changed.distance > PRECISE:
        return changed.but(name=owner, distance=changed.distance + UNCERTAIN)
    return changed.but(name=owner, member=member)


def _is_constructor_or_operator(path: str, owner: str, member: str) -> bool:
    language = language_of(path)
    if language and member in language.constructors:
        return True
    return member == owner.rpartition(".")[2] or member.endswith("__")


def _reach_users(
    walk: Walk, changed: ChangedName, lines: Iterable[int], word: str, weight: int = 0
) -> bool:
    """Record the first use among `lines` in each symbol, and queue that symbol.

    Return whether there was any use. A line that only imports or exports the name is not one.
    """
    first_uses: dict[Symbol | None, int] = {}
    usage = walk.usage(changed.path)
    for line in lines:
        if line in usage.exported and not usage.symbol_at(line):
            _follow_export(walk, changed, line)
        elif walk.is_use(changed.path, line):
            first_uses.setdefault(usage.symbol_at(line), line)
    for symbol, line in first_uses.items():
        step = f"{changed.path}:{line} uses {word}"
        if symbol:
            step += f" in {symbol.name}"
        use = changed.but(chain=(*changed.chain, step))
        walk.record(use, (line, line), weight)
        _follow_user(walk, use, symbol)
    return bool(first_uses)


def _follow_export(walk: Walk, changed: ChangedName, line: int) -> None:
    """Follow a name that a line exports under another name. Such a line is no use of it."""
    for name, exported_as in walk.usage(changed.path).exported[line]:
        if name == changed.name and exported_as != name:
            step = f"{changed.path}:{line} exports {name} as {exported_as}"
            walk.push(changed.but(name=exported_as, deferred=False, chain=(*changed.chain, step)))


def _follow_user(walk: Walk, use: ChangedName, symbol: Symbol | None) -> None:
    """Treat the symbol that holds a use as changed too, one step further from the change."""
    onward = ChangedName(
        distance=use.distance + 1,
        path=use.path,
        member=use.member,
        chain=use.chain,
        source=use.source,
    )
    if not symbol:  # It runs as the file loads, which importers may or may not notice.
        walk.push(onward.further(UNCERTAIN))
    elif not use.member:
        for name in walk.usage(use.path).bound_with(symbol):
            walk.push(as_seen_outside(walk, onward, name))
    else:  # It may pass an instance on, so the changed method is still looked for in its users.
        owner = symbol.name.rpartition(".")[0] if symbol.kind != "class" else ""
        walk.push(onward.but(name=owner or symbol.name))
