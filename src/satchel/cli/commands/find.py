"""`satchel find`: search the project's text and symbols."""

import argparse

from satchel.cli import options
from satchel.cli.output import emit, emit_json, say
from satchel.records.errors import SatchelError

EXAMPLES = """
satchel find cents
satchel find "seal was not broken"
satchel find where refunds are rounded --json
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="+", type=options.prose, metavar="QUERY", help="a name, a string or words")
    add("--limit", type=int, default=30, metavar="N", help="the most hits to print (30)")
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.limit < 1:
        raise SatchelError("--limit is less than 1.", remedy="Ask for one hit or more.")
    project = options.project_of(args, reads_code=True)

    from satchel.actions.find import coverage_note, find, hit_rows, unsearched_in

    project.prefetch_index()
    limit = args.limit
    hits = find(project, " ".join(args.query), limit=limit + 1)
    has_more = len(hits) > limit
    hits = hits[:limit]
    if args.json:
        emit_json({"hits": hits, "more": has_more, "unsearched": unsearched_in(project)})
        return 0
    emit(hit_rows(hits))
    if has_more:
        say(f"There are more than {limit} hits; --limit shows more.")
    if not hits:
        say("Nothing matches.")
    say(coverage_note(project))
    return 0
