"""Every key. The bindings, the key line, help and the palette are all made from this table."""

from functools import partial

from satchel.tui.commands import (
    agents,
    checking,
    edits,
    finishing,
    guide,
    links,
    moving,
    outside,
    scouting,
    sending,
    tasks,
)
from satchel.tui.commands.command import Command
from satchel.tui.widgets.bars import Hint

_choose, _review, _send, _check, _move, _more = (
    partial(Command, group)
    for group in (
        "Choose a task",
        "Review its packet",
        "Send it",
        "Check and finish",
        guide.MOVING,
        "More",
    )
)
LISTS = "Tasks Graph Items Impact"

# fmt: off
COMMANDS: tuple[Command, ...] = (
    _choose("n", "n", "Type or paste a new task", tasks.invite),
    _choose("full_stop", ".", "Show or hide finished tasks", tasks.switch_finished, "Tasks Graph"),
    _choose("S", "S", "Fetch the tasks in GitHub or Beads", tasks.fetch),
    _choose("X", "X", "Remove a pasted task from the list", tasks.forget_pasted, "Tasks"),
    _review("space", "space", "Put a file or a part in, or take it out", edits.toggle, "Items"),
    _review("plus,equals_sign", "+", "Show more detail", partial(edits.step, more=True), "Items"),
    _review("minus", "-", "Show less detail", partial(edits.step, more=False), "Items"),
    _review("a", "a", "Add anything, by its text or its name", edits.add),
    _review("s", "s", "Scout: have your model pick the code", scouting.scout),
    _review("c", "c", "Write an instruction for the agent", edits.instruct),
    _review("asterisk", "*", "Mark a row", edits.mark, "Items"),
    _review("K", "K", "Keep only what is marked, pinned or required", edits.keep_marked, "Items"),
    _review("F", "F", "Refill the room that drops have left", edits.refill),
    _review("p", "p", "Link a guess to the task for good", links.declare, "Graph Items Impact"),
    _review("right_square_bracket", "]", "Raise the budget", partial(edits.step_budget, more=True)),
    _review("left_square_bracket", "[", "Lower the budget", partial(edits.step_budget, more=False)),
    _review("b", "b", "Type a budget", edits.ask_budget),
    _review("d", "d", "Use only what is linked, or guess too", edits.switch_inference),
    _review("m", "m", "Switch between Markdown and XML", edits.switch_format),
    _review("u", "u", "Undo", lambda presenter: presenter.session.travel(back=True)),
    _review("U", "U", "Redo", lambda presenter: presenter.session.travel(back=False)),
    _review("R", "R", "Reset the choices, instruction and budget", edits.reset),
    _send("y", "y", "Copy the packet", sending.copy_packet),
    _send("x", "x", "Export Markdown, XML or the JSON manifest", sending.export_packet),
    _send("L", "L", "Launch an agent with it", agents.pick_agent),
    _check("i", "i", "Show the impact of this row", moving.impact_of_row, LISTS),
    _check("r", "r", "Run the tests or a check; stop it", checking.run_check),
    _check("X", "X", "Dismiss a check's failure", checking.dismiss_failure, "Items Output"),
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
    _more("e", "e", "Edit this row's file, or a pasted task", outside.edit_row),
    _more("exclamation_mark", "!", "List the project's problems", outside.list_problems),
    _more("f", "f", "Show the fleet: every task in flight", agents.show_fleet),
    _more("t", "t", "Pick a theme", guide.pick_theme),
    _more("question_mark", "?", "List every key", lambda p: guide.show_help(p, COMMANDS)),
    _more("q", "q", "Quit", sending.leave),
)
# fmt: on

WHILE_TYPING = ("tab", "shift+tab", "escape")
KEPT = (Hint("question_mark", "help", "?"), Hint("q", "quit"))
_OPEN, _COPY, _LAUNCH = Hint("enter", "open"), Hint("y", "copy"), Hint("L", "launch")
_RUN, _DIFF, _DONE = Hint("r", "run"), Hint("v", "diff"), Hint("D", "done")
_STEER = (Hint("s", "scout"), Hint("c", "instruct"))
# The few keys that matter in each pane. The last ones go first where the screen is narrow.
HINTS = {
    "Tasks": (
        *(_OPEN, Hint("slash", "filter", "/"), Hint("n", "new"), Hint("e", "edit")),
        Hint("full_stop", "finished", "."),
    ),
    "Graph": (_OPEN, Hint("z", "whole project"), Hint("p", "link"), Hint("i", "impact")),
    "Items": (
        *(Hint("space", "in/out"), Hint("enter", "read"), Hint("a", "add"), _COPY, _LAUNCH),
        *(*_STEER, _RUN, _DIFF, _DONE),
    ),
    "Preview": (_COPY, _LAUNCH, Hint("x", "export"), Hint("b", "budget"), Hint("z", "zoom")),
    "Impact": (_RUN, _DIFF, _DONE, Hint("slash", "ask", "/"), _OPEN, Hint("p", "link")),
    "Output": (_RUN, _DIFF, _DONE, _COPY, Hint("escape", "back", "esc")),
}
_BACK = Hint("escape", "back", "esc")
FILTERING = (Hint("enter", "keep the filter"), Hint("down", "move", "↑↓"), _BACK)
ASKING = (Hint("enter", "ask"), Hint("down", "to the list", "↓"), _BACK)
