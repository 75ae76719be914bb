"""`satchel review`: compare what an agent read and changed with what its packet held."""

import argparse
import shlex

from msgspec.structs import replace

from satchel.actions.review import handed_text, link_changed, review, started
from satchel.cli import options
from satchel.cli.output import emit, emit_json
from satchel.records.govern import ChangedFile, Review
from satchel.records.text import counted

EXAMPLES = """
satchel review                     the task that is started in this worktree
satchel review ENG-2 --link        declare every changed file that the task does not name
satchel review ENG-2 --diff        each hunk, inside or outside what the packet quoted
satchel review ENG-2 --packet      the exact packet that was handed out
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    options.task_arguments(parser)
    parser.add_argument("--link", action="store_true", help="declare the files that it changed")
    parser.add_argument("--packet", action="store_true", help="print the packet that it was given")
    parser.add_argument("--diff", action="store_true", help="print the changes too, hunk by hunk")
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    project = options.project_of(args)
    task = options.optional_task(args, project) or started(project)
    if args.packet:
        emit(handed_text(project, task))
        return 0
    report = link_changed(project, task) if args.link else review(project, task)
    if args.json:
        emit_json(report if args.diff else replace(report, changes=()))
        return 0
    _print_report(report, task.id)
    if args.diff:
        for file in report.changes:
            _print_changes(file)
    return 0


def _print_report(report: Review, task_id: str) -> None:
    """Print what the packet lacked, with the command that links each file, and then the checks."""
    emit(report.summary)
    for gap in report.gaps:
        emit(f"{gap.use:<8}{gap.path}: {gap.finding}")
        if gap.linkable:
            emit(f"{'':<8}  {shlex.join(['satchel', 'link', task_id, gap.path])}")
    if report.checks:
        emit(f"{counted(len(report.checks), 'check')}, as the host reported:")
        emit("\n".join(f"  {check}" for check in report.checks))


def _print_changes(file: ChangedFile) -> None:
    for hunk in file.hunks:
        emit("\n".join([f"\n{file.path}:{hunk.line}: {hunk.place}", *hunk.rows]))
    if not file.hunks:
        emit(f"\n{file.path}: {file.remark}")
