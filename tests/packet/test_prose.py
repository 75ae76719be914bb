"""Where a document may be cut."""

from collections import Counter

from satchel.packet import prose


def test_front_matter_is_never_an_excerpt_by_itself():
    lines = "---\nkind: note\n---\n# Desk\nBe kind.\n## Fines\nTen cents.\n".splitlines(True)
    units = prose.by_relevance(lines, (1, 7), Counter())
    assert [unit.span for unit in units] == [(1, 5), (6, 7)]
