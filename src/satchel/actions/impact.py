"""Say what a change may affect."""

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
    diff = diff or (None if refs else "HEAD")
    found = assess(project, refs, diff, declared_only=declared_only, everything=everything)
    clean = Redactor(project.tree)

    def rows(affected: Sequence[Affected]) -> tuple[Affected, ...]:
        return tuple(
            replace(
                each,
                ref=clean(each.ref),
                chain=tuple(map(clean, each.chain)),
                link=clean(each.link),
                about=clean(each.about),
            )
            for each in affected
        )

    def without_secrets(command: TestCommand) -> TestCommand:
        return command if clean(command.line) == command.line else redacted(command)

    found = replace(
        found,
        changed=tuple(map(clean, found.changed)),
        tasks=rows(found.tasks),
        files=rows(found.files),
        tests=rows(found.tests),
        gaps=tuple(map(clean, found.gaps)),
        blind_spots=tuple(replace(spot, path=clean(spot.path)) for spot in found.blind_spots),
        commands=tuple(map(without_secrets, found.commands)),
    )
    clean.save()
    return found


def impact_json(found: Impact) -> dict[str, object]:
    """Return the answer as `impact --json` and the MCP server give it."""

    def rows(key: str, affected: Sequence[Affected]) -> list[dict[str, object]]:
        return [
            {key: each.ref, "origin": each.origin, "chain": list(each.chain)}
            | ({"about": each.about} if each.about else {})
            | ({"link": each.link} if each.link else {})
            for each in affected
        ]

    return {
        "changed": list(found.changed),
        "tasks": rows("id", found.tasks),
        "files": rows("path", found.files),
        "tests": rows("path", found.tests),
        "commands": [
            {"runner": each.runner, "command": each.line, "tests": list(each.tests)}
            for each in found.commands
        ],
        "further": {
            "tasks": found.further_tasks,
            "files": found.further_files,
            "tests": found.further_tests,
        },
        "coverage": {"complete": not found.gaps, "gaps": list(found.gaps)},
        "blind_spots": [
            {"where": f"{spot.path}:{spot.line}", "kind": spot.kind} for spot in found.blind_spots
        ],
    }
