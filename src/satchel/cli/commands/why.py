"""`satchel why`: explain why a ref is in a task's packet, or why it is out."""

import argparse

from satchel.cli import options
from satchel.cli.output import emit, emit_json

EXAMPLES = """
satchel why ENG-3 src/money.py
satchel why ENG-2 rounding-policy --budget 2000
satchel why --text "Fix the rounding" src/money.py::cents
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    options.task_arguments(parser)
    parser.add_argument("ref", metavar="REF", help="what to ask about")
    options.request_arguments(parser)
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    from satchel.actions.why import why

    project = options.project_of(args)
    task = options.task_of(args, project)
    answers = why(project, task, args.ref, options.request_of(args, project, task))
    if args.json:
        emit_json({"task": task.id, "items": answers})
        return 0
    for answer in answers:
        verdict = f"is out: {answer.why_out}" if answer.why_out else f"is in: {answer.detail}"
        rows = [f"{answer.origin}: {answer.reason}"] if answer.origin else []
        rows += answer.chain
        if answer.lines and answer.detail != "whole":
            rows.append(f"Quoted: {_ranges(answer.lines)}.")
        if answer.nearby:
            rows.append(f"Listed under Nearby: {_ranges(answer.nearby)}.")
        rows.append(answer.remedy)
        emit("\n  ".join([f"{answer.ref} {verdict}.", *filter(None, rows)]))
    return 0


def _ranges(spans: tuple[tuple[int, int], ...]) -> str:
    return "lines " + ", ".join(f"{first}-{last}" for first, last in spans)
