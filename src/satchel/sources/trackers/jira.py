"""Jira's CSV export, in which a header repeats for each value that an issue has."""

from collections.abc import Iterator, Mapping

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Part, Status, Task
from satchel.sources.trackers.fields import comment_parts, status_of, unwrapped, with_blocked
from satchel.sources.trackers.parts import BINDING, criteria_of, heading_key, part, split_parts
from satchel.sources.trackers.table import Row, read_table

HOW_TO_CLOSE = "Close {id} in Jira, and export {path} again."
# Headers follow the user's language: Spanish, German, French and Portuguese are here.
SPELLINGS = {
    "issue key": "key, work item key, clave de incidencia, vorgangsschlüssel, clé de ticket,"
    " chave da item, chave do item",
    "issue id": "work item id, id de la incidencia, vorgangs-id, id de ticket, id da item",
    "summary": "resumen, zusammenfassung, résumé, resumo",
    "issue type": "work type, tipo de incidencia, vorgangstyp, type de ticket, tipo de item",
    "status": "estado, état",
    "status category": "categoría de estado, statuskategorie, catégorie d'état",
    "resolution": "resolución, lösung, résolution, resolução",
    "description": "descripción, beschreibung, descrição",
    "comment": "comentario, comentar, kommentar, commentaire, comentário",
    "labels": "etiquetas, stichwörter, étiquettes",
    "parent": "parent id, principal, übergeordnet, pai",
}
HEADERS = {other: name for name, others in SPELLINGS.items() for other in others.split(", ")}
KEPT = lazy_pattern(r"environment|component.*|(affects|fix) version.*|attachment|custom field \(.*")
BOARD_FIELD = lazy_pattern(
    r"\b(rank|points?|estimate|date|color|colour|development|team|sprint|chart|epic|time|flagged)\b"
)
WIKI = (
    (lazy_pattern(r"(?m)^(#+) +"), lambda found: "   " * (len(found[1]) - 1) + "1. "),
    (lazy_pattern(r"(?m)^(\*{2,}) +"), lambda found: "  " * (len(found[1]) - 1) + "* "),
    (lazy_pattern(r"(?m)^h([1-6])\. +"), lambda found: "#" * int(found[1]) + " "),
)
SIGNATURE = lazy_pattern(r"\A\d[^;\n]{5,40};[^;\n]{0,200};")  # A comment's date and author.
CODE = lazy_pattern(r"\n?\{(?:code|noformat)(?::[^{}\n]{0,80})?\}\n?")


def read_export(text: str, path: str) -> Batch | None:
    table = read_table(text, path, ("issue key", "summary"), lambda name: HEADERS.get(name, name))
    if table is None:
        return None
    keys = {row.one("issue id"): row.one("issue key") for row in table.rows if row.one("issue id")}
    blocks = [
        (row.one("issue key"), keys.get(blocked, blocked))
        for row in table.rows
        for blocked in row.all("outward issue link (blocks)")
    ]
    tasks = [_task(row, path, keys) for row in table.rows]
    return Batch(with_blocked(tasks, blocks), tuple(table.problems))


def _task(row: Row, path: str, keys: Mapping[str, str]) -> Task:
    status = _status(row)
    parent = row.one("parent key", "parent", "custom field (epic link)")
    links = [name for name in row.cells if "issue link (" in name and "(blocks)" not in name]
    comments = [_markdown(SIGNATURE.sub("", cell)) for cell in row.all("comment")]
    parts = (
        *split_parts(_markdown(row.one("description")), BINDING),
        *_fields(row),
        *comment_parts(comments, status),
    )
    return Task(
        id=row.one("issue key"),
        title=unwrapped(row.one("summary", "issue key")),
        status=status,
        tracker="jira",
        path=path,
        line=row.line,
        parts=parts,
        criteria=criteria_of(parts),
        parent=keys.get(parent, parent) or None,
        depends_on=tuple(keys.get(name, name) for name in row.all("inward issue link (blocks)")),
        related=tuple(keys.get(name, name) for name in row.all(*links)),
        labels=tuple(row.all("labels")),
        kind=row.one("issue type").lower(),
    )


def _status(row: Row) -> Status:
    """The category decides, then the status, then a resolution; either of those can cancel."""
    said = [status_of(row.one(name)) for name in ("status category", "status", "resolution")]
    resolved = row.one("resolution").lower() not in ("", "unresolved")
    status = said[0] or said[1] or ("done" if resolved else "todo")
    return "cancelled" if status == "done" and "cancelled" in said else status


def _fields(row: Row) -> Iterator[Part]:
    for header, cells in row.cells.items():
        name = header.removeprefix("custom field (").removesuffix(")")
        role = BINDING.get(heading_key(name))
        if role or (KEPT.fullmatch(header) and not BOARD_FIELD.search(name)):
            yield from part(role or "field", name.capitalize(), _markdown("\n".join(cells)))


def _markdown(wiki: str) -> str:
    """Respell the wiki's headings, lists and code blocks, which Markdown would read otherwise."""
    pieces = CODE.split(wiki)
    for pattern, spelling in WIKI:
        pieces[::2] = (pattern.sub(spelling, piece) for piece in pieces[::2])
    return "\n```\n".join(pieces)
