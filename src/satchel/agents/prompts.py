"""The prompt that a launched agent starts with, for each route that its packet can take.

Every prompt names the packet's file, so that the agent can still read it if the route fails.
"""

from pathlib import Path

from satchel.agents.hosts.launching import Route
from satchel.agents.setup import where_to_find

DESCRIPTION = "your packet: the task, the rules and the context that were chosen for it"
READ_THE_FILE = "Read {file} first, all of it."
PROMPTS = {
    Route.ATTACHED: "Do the task in {mention} now. It is {what}. Not attached? {read} {program}",
    Route.INLINE: "Do the task below. It is in {what}. Cut short? {read} {program}\n\n{text}",
    Route.POINTER: "{read} It is {what}. Then do the task. {program}",
}


def prompt_for(route: Route, file: Path, text: str, mention: str = "") -> str:
    """Return the prompt for a packet with this text, of which `file` holds a copy.

    `mention` is the host's spelling of that file as an attachment, such as `@packet.md`.
    """
    return PROMPTS[route].format(
        what=DESCRIPTION,
        mention=mention,
        read=READ_THE_FILE.format(file=file),
        text=text,
        program=where_to_find(),
    )
