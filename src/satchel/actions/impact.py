"""Say which tasks, files and tests a change may affect.

`graph.impact` works that out. This module redacts the answer, and gives its JSON form.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from satchel.graph.impact.assess import assess
from satchel.graph.project import Project
from satchel.records.impact import Affected, Impact, TestCommand
from satchel.sources.redactor import Redactor
from satchel.sources.secrets import redacted


def impact(
    project: Project,
    refs: Sequence[str] = (),
    *,
    diff: str | None = None,
    declared_only: bool = False,
    everything: bool = False,
) -> Impact:
    """Return the redacted impact of refs, and of what differs from the revision `diff`.

    With neither, it is the impact of the uncommitted changes. `declared_only` never opens the
    index, and `everything` lists what would otherwise only be counted.
    """
    if not diff:
        diff = None if refs else "HEAD"
    answer = assess(project, refs, diff, declared_only=declared_only, everything=everything)
    clean = Redactor(project.tree)
    answer = _redacted(answer, clean)
    clean.save()
    return answer


def _redacted(answer: Impact, clean: Redactor) -> Impact:
    def clean_row(row: Affected) -> Affected:
        chain = tuple(map(clean, row.chain))
        return replace(
            row, ref=clean(row.ref), chain=chain, link=clean(row.link), about=clean(row.about)
        )

    def clean_command(command: TestCommand) -> TestCommand:
        return command if clean(command.line) == command.line else redacted(command)

    return replace(
        answer,
        changed=tuple(map(clean, answer.changed)),
        tasks=tuple(map(clean_row, answer.tasks)),
        files=tuple(map(clean_row, answer.files)),
        tests=tuple(map(clean_row, answer.tests)),
        gaps=tuple(map(clean, answer.gaps)),
        blind_spots=tuple(replace(spot, path=clean(spot.path)) for spot in answer.blind_spots),
        commands=tuple(map(clean_command, answer.commands)),
    )


def impact_json(answer: Impact) -> dict[str, object]:
    """Return the answer as `impact --json` and the MCP server give it."""
    return {
        "changed": list(answer.changed),
        "tasks": [_row_json("id", task) for task in answer.tasks],
        "files": [_row_json("path", file) for file in answer.files],
        "tests": [_row_json("path", test) for test in answer.tests],
        "commands": [
            {"runner": command.runner, "command": command.line, "tests": list(command.tests)}
            for command in answer.commands
        ],
        "further": {
            "tasks": answer.further_tasks,
            "files": answer.further_files,
            "tests": answer.further_tests,
        },
        "coverage": {"complete": not answer.gaps, "gaps": list(answer.gaps)},
        "blind_spots": [
            {"where": f"{spot.path}:{spot.line}", "kind": spot.kind} for spot in answer.blind_spots
        ],
    }


def _row_json(ref_key: str, row: Affected) -> dict[str, object]:
    fields: dict[str, object] = {ref_key: row.ref, "origin": row.origin, "chain": list(row.chain)}
    if row.about:
        fields["about"] = row.about
    if row.link:
        fields["link"] = row.link
    return fields
