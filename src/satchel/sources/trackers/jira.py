"""Reads Jira's CSV export.

A field with several values, such as labels or comments, repeats its header once for each. Headers
are in the user's language, and descriptions are in Jira's wiki markup, so both are translated.
"""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct, field

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Parked, Part, Problem, Status, Task
from satchel.sources.secrets import shortened
from satchel.sources.trackers.fields import (
    comment_parts,
    parked_by,
    priority_of,
    status_of,
    unwrapped,
    with_blocked,
)
from satchel.sources.trackers.parts import BINDING, criteria_of, heading_key, part, split_parts
from satchel.sources.trackers.table import CsvRow, read_table

HOW_TO_CLOSE = "Close {id} in Jira, and export {path} again."
# Headers follow the user's language.
SPELLINGS = {
    "issue key": "key, work item key, clave de incidencia, vorgangsschlüssel, clé de ticket,"
    " chave da item, chave do item, ключ проблемы, ключ задачи, 问题关键字, 課題キー, 이슈 키",
    "issue id": "work item id, id de la incidencia, vorgangs-id, id de ticket, id da item",
    "summary": "resumen, zusammenfassung, résumé, resumo, тема, 概要, 摘要, 要約, 요약",
    "issue type": "work type, tipo de incidencia, vorgangstyp, type de ticket, tipo de item,"
    " тип задачи, 问题类型, 課題タイプ, 이슈 유형",
    "status": "estado, état, статус, 状态, ステータス, 상태",
    "priority": "prioridad, priorität, priorité, prioridade, приоритет, 优先级, 優先度, 우선 순위",
    "status category": "categoría de estado, statuskategorie, catégorie d'état",
    "resolution": "resolución, lösung, résolution, resolução",
    "description": "descripción, beschreibung, descrição, описание, 描述, 説明, 설명",
    "comment": "comentario, comentar, kommentar, commentaire, comentário",
    "labels": "etiquetas, stichwörter, étiquettes, метки, 标签, ラベル, 레이블",
    "parent": "parent id, principal, übergeordnet, pai",
}
HEADERS = {other: name for name, others in SPELLINGS.items() for other in others.split(", ")}
# A link column's header is its direction, and then its type in brackets: one of Jira's own, or
# one that the site has added.
LINK_COLUMN = lazy_pattern(r"(.+?) ?[(（](.+)[)）]")
INWARD = lazy_pattern(r"inward|entrant|entrada|eingehend|входящ|内向|내부")
OUTWARD = lazy_pattern(r"outward|sortant|salida|saliente|saída|ausgehend|исходящ|外向|외부")
BLOCKS = lazy_pattern(r"block(s|ers?|iert)|bloque(a|ia|os?)?|блокирует")
ORDERING = lazy_pattern(r"block|bloq|depend|dépend|abhängig|predecessor|preced|requir|gantt")
KEY = lazy_pattern(r"[A-Z][A-Z0-9_]+-\d+")
KEPT_COLUMN = lazy_pattern(
    r"environment|component.*|(affects|fix) version.*|attachment|custom field \(.*"
)
BOARD_FIELD = lazy_pattern(
    r"\b(rank|points?|estimate|date|color|colour|development|team|sprint|chart|epic|time|flagged)\b"
)
WIKI_TO_MARKDOWN = (
    (lazy_pattern(r"(?m)^(#+) +"), lambda match: "   " * (len(match[1]) - 1) + "1. "),
    (lazy_pattern(r"(?m)^(\*{2,}) +"), lambda match: "  " * (len(match[1]) - 1) + "* "),
    (lazy_pattern(r"(?m)^h([1-6])\. +"), lambda match: "#" * int(match[1]) + " "),
)
SIGNATURE = lazy_pattern(r"\A\d[^;\n]{5,40};[^;\n]{0,200};")  # A comment's date and author.
CODE = lazy_pattern(r"\n?\{(?:code|noformat)(?::[^{}\n]{0,80})?\}\n?")


def read_export(text: str, path: str) -> Batch | None:
    table = read_table(text, path, ("issue key", "summary"), lambda name: HEADERS.get(name, name))
    if table is None:
        return None
    # A parent or a link may be given by its numeric id, in place of its key.
    keys = {row.one("issue id"): row.one("issue key") for row in table.rows if row.one("issue id")}
    tasks, blocks, problems = [], [], list(table.problems)
    for row in table.rows:
        key, links = row.one("issue key"), _links(row, keys)
        blocks += [(key, blocked) for blocked in links.blocks]
        tasks.append(_task(row, path, keys, links))
        for header in links.unclear:
            shown = shortened(header, 80)
            message = f"{key} has a link under `{shown}`, which does not say what waits"
            remedy = "name the column `Inward issue link (Blocks)` if this issue does, or `Outward`"
            problems.append(Problem(f"{path}:{row.line}", f"{message}; {remedy}"))
    return Batch(with_blocked(tasks, blocks), tuple(problems))


class _Links(Struct):
    """The keys of the issues that one row links."""

    waits_for: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)
    unclear: list[str] = field(default_factory=list)  # Headers of links that order work somehow.

    def add(self, header: str, direction: str, link_type: str, names: list[str]) -> None:
        """Sort the issues under a header such as `Inward issue link (Blocks)`.

        Only a link of the type Blocks becomes a dependency. Another type that sounds as if it
        orders work is recorded as unclear, since its header does not say which issue waits.
        """
        inward, outward = INWARD.search(direction), OUTWARD.search(direction)
        orders = ORDERING.search(link_type)
        if BLOCKS.fullmatch(link_type) and inward:
            self.waits_for += names
        elif BLOCKS.fullmatch(link_type) and outward:
            self.blocks += names
        elif inward or outward or (orders and all(map(KEY.fullmatch, names))):
            self.related += names
            if orders:
                self.unclear.append(header)


def _links(row: CsvRow, keys: Mapping[str, str]) -> _Links:
    links = _Links()
    for header, cells in row.cells.items():
        column = LINK_COLUMN.fullmatch(header)
        if not column or header == "custom field (epic link)":
            continue
        direction, link_type = column.groups()
        names = []
        for cell in cells:
            names += [keys.get(name, name) for name in re.split(r"[,;\s]+", cell)]
        links.add(header, direction, link_type, names)
    return links


def _task(row: CsvRow, path: str, keys: Mapping[str, str], links: _Links) -> Task:
    status = _status(row)
    parent = row.one("parent key", "parent", "custom field (epic link)")
    parked = parked_by(row.one("status"))
    if row.one("custom field (flagged)"):
        parked += (Parked("flagged as impeded", inherited=False),)
    if links.unclear:
        parked += (Parked("a link that orders work was not understood", inherited=False),)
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
        depends_on=tuple(links.waits_for),
        related=tuple(links.related),
        priority=priority_of(row.one("priority")),
        parked=parked,
        labels=tuple(row.all("labels")),
        kind=row.one("issue type").lower(),
    )


def _status(row: CsvRow) -> Status:
    """Read the status category, or else the status, or else whether there is a resolution.

    An issue that is done counts as cancelled if any of the three says so, as "Won't Do" does.
    """
    by_category = status_of(row.one("status category"))
    by_name = status_of(row.one("status"))
    resolution = row.one("resolution")
    by_resolution: Status = "todo" if resolution.lower() in ("", "unresolved") else "done"
    status = by_category or by_name or by_resolution
    if status == "done" and "cancelled" in (by_name, status_of(resolution)):
        return "cancelled"
    return status


def _fields(row: CsvRow) -> Iterator[Part]:
    """Yield the other columns that bear on the work, such as criteria or the environment."""
    for header, cells in row.cells.items():
        name = header.removeprefix("custom field (").removesuffix(")")
        role = BINDING.get(heading_key(name))
        if role or (KEPT_COLUMN.fullmatch(header) and not BOARD_FIELD.search(name)):
            yield from part(role or "field", name.capitalize(), _markdown("\n".join(cells)))


def _markdown(wiki: str) -> str:
    """Respell the wiki's headings, lists and code blocks, which Markdown would read otherwise."""
    pieces = CODE.split(wiki)  # Prose and code alternate, and code stays as it is.
    for pattern, spelling in WIKI_TO_MARKDOWN:
        pieces[::2] = (pattern.sub(spelling, piece) for piece in pieces[::2])
    return "\n```\n".join(pieces)
