"""A small made-up project for tests of inference."""

NOUNS = ["parcel", "wallet", "invoice", "coupon", "ledger", "basket", "courier", "tariff"]
VERBS = ["load", "store", "merge", "render", "audit", "archive", "export", "notify", "rank", "scan"]


def function(name, body="", lines=12):
    steps = "".join(f"    value = step(value, '{name}', {n})\n" for n in range(lines))
    return f"def {name}(value):\n{body}{steps}    return value\n\n\n"


def module(noun, extra=""):
    found = [function(f"{verb}_{noun}") for verb in VERBS]
    return "".join((*found[:5], extra, *found[5:]))


def stocked(repo):
    repo.write({f"shop/{noun}.py": module(noun) for noun in NOUNS}).commit("Start")
    return repo


def inferred(repo, title, body="", budget=32_000, **fields):
    return repo.card("T-1", body, title=title, **fields).pack(budget=budget, infer=True)


def item(packet, ref):
    return next(each for each in packet.items if each.ref == ref)


def quoted(packet):
    """Return the refs of the source that a packet quotes."""
    return [each.ref for each in packet.items if each.section == "source" and each.runs]


def holder(packet, text):
    """Return the one source item that quotes some text."""
    (found,) = (each for each in packet.items if each.section == "source" and text in each.text)
    return found
