"""The first words that a launched agent gets, for each route that its packet can take."""

from pathlib import Path

from satchel.agents.hosts.launching import Route
from satchel.agents.setup import where_to_find

WHAT = "your packet: the task, the rules and the context that were chosen for it"
READ = "Read {file} first, all of it."
PROMPTS = {
    Route.ATTACHED: "Do the task in {mention} now. It is {what}. Not attached? {read} {program}",
    Route.INLINE: "Do the task below. It is in {what}. Cut short? {read} {program}\n\n{text}",
    Route.POINTER: "{read} It is {what}. Then do the task. {program}",
}


def prompt_for(route: Route, file: Path, text: str, mention: str = "") -> str:
    """Return the prompt for a packet with this text, of which `file` holds a copy."""
    fields = {
        "mention": mention,
        "read": READ.format(file=file),
        "text": text,
        "program": where_to_find(),
    }
    return PROMPTS[route].format(what=WHAT, **fields)
