"""The markup of a packet in its two formats, Markdown and XML.

Quoted text is not trusted. In both formats it is wrapped so that it cannot end its own item or
start a section, whatever it contains.
"""

from typing import Protocol

from satchel.records.packet import SECTIONS, Candidate, Detail, Format, Section
from satchel.records.patterns import lazy_pattern

AUTHORITY = "Rules outrank the task; otherwise, earlier sections outrank later ones."
BACKTICKS = lazy_pattern("`{3,}")
OWN_MARKUP = lazy_pattern(r"\]\]>|</?(?:packet|section|item|gaps)\b")
ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class Spelling(Protocol):
    """The markup of one format."""

    def frame(self, task_id: str, title: str) -> tuple[str, str]:
        """Return what opens and what closes the packet."""

    def section(self, name: Section) -> tuple[str, str]:
        """Return what opens and what closes a section."""

    def item(
        self, candidate: Candidate, detail: Detail, labels: list[str], reason: str, body: str
    ) -> str:
        """Return one item's block."""

    def plain(self, text: str) -> str:
        """Return lines of satchel's own that stand in a section, such as a list of paths."""

    def footer(self, text: str) -> str:
        """Return the footer, given its lines."""


class Markdown:
    def frame(self, task_id: str, title: str) -> tuple[str, str]:
        name = task_id if title in ("", task_id) else f"{task_id} {title}"
        return f"# satchel packet: {name}\n{AUTHORITY}\n\n", ""

    def section(self, name: Section) -> tuple[str, str]:
        return f"## {SECTIONS[name][0]}\n", ""

    def item(
        self, candidate: Candidate, detail: Detail, labels: list[str], reason: str, body: str
    ) -> str:
        aside = f" ({', '.join(labels)})" if labels else ""
        heading = f"### {candidate.ref}{aside} — {reason}\n"
        if not body:
            return f"{heading}\n"
        return f"{heading}{fenced(body, _fence_language(candidate))}\n"

    def plain(self, text: str) -> str:
        return f"{text}\n"

    def footer(self, text: str) -> str:
        return f"## Gaps\n{text}"


class Xml:
    def frame(self, task_id: str, title: str) -> tuple[str, str]:
        opening = _tag("packet", tool="satchel", task=task_id, title=title)
        return f"{opening}\n{AUTHORITY}\n", "</packet>\n"

    def section(self, name: Section) -> tuple[str, str]:
        return f"{_tag('section', name=name)}\n", "</section>\n"

    def item(
        self, candidate: Candidate, detail: Detail, labels: list[str], reason: str, body: str
    ) -> str:
        note = ", ".join(label for label in labels if label != detail)
        opening = _tag(
            "item", ref=candidate.ref, kind=candidate.kind, detail=detail, note=note, reason=reason
        )
        if OWN_MARKUP.search(body):
            body = f"\n{body.translate(ESCAPES)}"
        elif body:  # CDATA leaves code as it is written.
            body = f"<![CDATA[\n{body}]]>"
        return f"{opening}{body}</item>\n"

    def plain(self, text: str) -> str:
        return text.translate(ESCAPES)

    def footer(self, text: str) -> str:
        return f"<gaps>\n{text.translate(ESCAPES)}</gaps>\n"


def fenced(body: str, language: str = "") -> str:
    """Put whole lines in a Markdown fence that they cannot close."""
    longest_inside = max(map(len, BACKTICKS.findall(body)), default=2)
    fence = "`" * (longest_inside + 1)
    return f"{fence}{language}\n{body}{fence}\n"


def _fence_language(candidate: Candidate) -> str:
    """Return the word after an opening fence, which is usually the file's suffix."""
    if candidate.kind == "diff":
        return "diff"
    _, dot, suffix = candidate.path.rpartition(".")
    return suffix if dot and suffix.isalnum() else ""


def _tag(tag: str, /, **attributes: str) -> str:
    """Write an opening tag, without the attributes that are empty."""
    pairs = ""
    for key, text in attributes.items():
        if text:
            escaped = text.translate(ESCAPES).replace('"', "&quot;")
            pairs += f' {key}="{escaped}"'
    return f"<{tag}{pairs}>"


SPELLINGS: dict[Format, Spelling] = {"md": Markdown(), "xml": Xml()}
