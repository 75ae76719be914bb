"""Every key. The bindings, the key line, help and the palette are all made from this table."""

from functools import partial

from satchel.tui.commands import (
    agents,
    checking,
    choices,
    editor,
    finishing,
    guide,
    links,
    moving,
    scouting,
    sending,
    tasks,
)
from satchel.tui.commands.command import Command
from satchel.tui.widgets.bars import Hint

# Each row gives Textual's names for its keys, how help spells them, what it does, the function,
# and the panes in which it works. A row without help is another key of the row above it.
_choose = partial(Command, "Choose a task")
_review = partial(Command, "Review its packet")
_send = partial(Command, "Send it")
_check = partial(Command, "Check and finish")
_move = partial(Command, guide.MOVING)
_more = partial(Command, "More")
CHOOSING, AT_WORK = "Tasks Graph", "Items Preview Impact Output"
LISTS = "Tasks Graph Items Impact"

# fmt: off
COMMANDS: tuple[Command, ...] = (
    _choose("n", "n", "Type or paste a new task", tasks.ask_for_task),
    _choose("full_stop", ".", "Show or hide finished tasks", tasks.switch_finished, CHOOSING),
    _choose("J", "J K", "Scroll the card", partial(moving.scroll_card, pages=1), CHOOSING),
    _choose("K", "", "", partial(moving.scroll_card, pages=-1), CHOOSING),
    _choose("S", "S", "Fetch the tasks in GitHub or Beads", tasks.fetch),
    _choose("X", "X", "Remove a pasted task from the list", tasks.forget_pasted, "Tasks"),
    _review("space", "space", "Put a file or a part in, or take it out", choices.toggle, "Items"),
    _review("plus,equals_sign", "+", "Show more detail", partial(choices.step, more=True), "Items"),
    _review("minus", "-", "Show less detail", partial(choices.step, more=False), "Items"),
    _review("a", "a", "Add anything, by its text or its name", choices.add),
    _review("s", "s", "Scout: have your model pick the code", scouting.scout),
    _review("c", "c", "Write an instruction for the agent", choices.instruct),
    _review("asterisk", "*", "Mark a row", choices.mark, "Items"),
    _review("K", "K", "Keep only what is marked, pinned or required", choices.keep_marked, "Items"),
    _review("F", "F", "Refill the room that drops have left", choices.refill),
    _review("p", "p", "Link a guess to the task for good", links.link_row, "Graph Items Impact"),
    _review("right_square_bracket", "]", "Raise the budget", choices.raise_budget),
    _review("left_square_bracket", "[", "Lower the budget", choices.lower_budget),
    _review("b", "b", "Type a budget", choices.ask_budget),
    _review("d", "d", "Use only what is linked, or guess too", choices.switch_inference),
    _review("m", "m", "Switch between Markdown and XML", choices.switch_format),
    _review("u", "u", "Undo", choices.undo),
    _review("U", "U", "Redo", choices.redo),
    _review("R", "R", "Reset the choices, instruction and budget", choices.reset),
    _send("y", "y", "Copy the packet", sending.copy_packet),
    _send("x", "x", "Export Markdown, XML or the JSON manifest", sending.export_packet),
    _send("L", "L", "Launch an agent with it", agents.pick_agent),
    _check("i", "i", "Show the impact of this row", moving.impact_of_row, LISTS),
    _check("r", "r", "Run the tests or a check; stop it", checking.run_check),
    _check("ctrl+r", "", "", checking.run_check, "Impact"),
    _check("X", "X", "Dismiss a check's failure", checking.dismiss_failure, AT_WORK),
    _check("v", "v", "Review the diff against the packet", agents.show_review),
    _check("D", "D", "Finish the task", finishing.finish),
    _move("enter", "enter", "Open a task, or an item's file", checking.open_or_run, LISTS),
    _move("1", "1-6", "Go to a pane by its number", partial(moving.to_pane, number=1)),
    *(_move(str(n), "", "", partial(moving.to_pane, number=n)) for n in range(2, 7)),
    _move("tab", "tab", "Go to the next pane", partial(moving.next_pane, step=1)),
    _move("shift+tab", "", "", partial(moving.next_pane, step=-1)),
    _move("right,l", "→ ←", "Open or close a file", partial(moving.fold, more=True), "Items"),
    _move("left,h", "", "", partial(moving.fold, more=False), "Items"),
    _move("slash", "/", "Filter a list, or ask Impact", moving.start_filter, "Tasks Items Impact"),
    _move("colon,ctrl+p", ": ^p", "Search commands", lambda p: guide.show_palette(p, COMMANDS)),
    _move("escape", "esc", "Go back", moving.back),
    _more("z", "z", "Zoom a pane; in Graph, see the whole project", moving.zoom),
    _more("e", "e", "Edit this row's file, or a pasted task", editor.edit_row),
    _more("exclamation_mark", "!", "List the project's problems", editor.list_problems),
    _more("f", "f", "Show the fleet: every task in flight", agents.show_fleet),
    _more("t", "t", "Pick a theme", guide.pick_theme),
    _more("question_mark", "?", "List every key", lambda p: guide.show_help(p, COMMANDS)),
    _more("q", "q", "Quit", sending.quit_workbench),
)
# fmt: on

WHILE_TYPING = ("tab", "shift+tab", "escape", "ctrl+r")  # A text field takes all other keys.


def _hints(text: str) -> tuple[Hint, ...]:
    """Read hints such as "y copy, / filter"."""
    hints = []
    for entry in text.split(", "):
        key, label = entry.split(" ", 1)
        hints.append(Hint(_KEY_NAMES.get(key, key), label, shown=key))
    return tuple(hints)


# Textual's names for the keys that the key line spells in another way.
_KEY_NAMES = {
    "/": "slash",
    ".": "full_stop",
    "?": "question_mark",
    "^r": "ctrl+r",
    "esc": "escape",
    "↓": "down",
    "↑↓": "down",
    "J/K": "J",
}
ALWAYS = _hints("? help, q quit")  # At the right end of the key line, in every pane.
# The few keys that matter in each pane. Where the screen is narrow, the last ones go first.
HINTS = {
    "Tasks": _hints("enter open, / filter, n new, e edit, . finished, J/K scroll the card"),
    "Graph": _hints("enter open, z whole project, p link, i impact, J/K scroll the card"),
    "Items": _hints(
        "space in/out, enter read, a add, y copy, L launch, s scout, c instruct, r run, v diff, "
        "D done"
    ),
    "Preview": _hints("y copy, L launch, x export, b budget, z zoom"),
    "Impact": _hints("r run, v diff, D done, / ask, enter open, p link"),
    "Output": _hints("r run, v diff, D done, y copy, X dismiss a failure, esc back"),
}
# Once files have changed, checking and finishing matter more than steering.
ITEMS_AFTER_CHANGES = _hints(
    "space in/out, a add, y copy, r run, v diff, D done, enter read, L launch, s scout, c instruct"
)
# While typing in a list's filter, and in Impact's query.
FILTERING = _hints("enter keep the filter, ↑↓ move, esc back")
ASKING = _hints("enter ask, ↓ to the list, ^r run the tests, esc back")
