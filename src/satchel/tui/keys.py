"""Every key. The bindings, the key line, help and the palette are all made from this table."""

from collections.abc import Callable
from functools import partial

from satchel.tui.commands import agents, edits, guide, links, moving, outside, sending, tasks
from satchel.tui.commands.command import Command
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.bars import Hint


def _to_pane(number: int) -> Callable[[Presenter], None]:
    return lambda presenter: presenter.go(presenter.panes[number - 1])


_change, _send, _move, _more = (
    partial(Command, group) for group in ("Change the packet", "Send it", guide.MOVING, "More")
)
LISTS = "Tasks Graph Items Impact"

# fmt: off
COMMANDS: tuple[Command, ...] = (
    _change("space", "space", "Put an item in, or take it out", edits.toggle, "Items"),
    _change("plus,equals_sign", "+", "Show more detail", partial(edits.step, more=True), "Items"),
    _change("minus", "-", "Show less detail", partial(edits.step, more=False), "Items"),
    _change("a", "a", "Add a file, symbol, note or task", edits.add),
    _change("p", "p", "Declare an inferred link", links.declare, "Graph Items Impact"),
    _change("right_square_bracket", "]", "Raise the budget", partial(edits.step_budget, more=True)),
    _change("left_square_bracket", "[", "Lower the budget", partial(edits.step_budget, more=False)),
    _change("b", "b", "Type a budget", edits.ask_budget),
    _change("d", "d", "Use declared links only, or infer too", edits.switch_inference),
    _change("m", "m", "Switch between Markdown and XML", edits.switch_format),
    _change("u", "u", "Undo", lambda presenter: presenter.session.travel(back=True)),
    _change("U", "U", "Redo", lambda presenter: presenter.session.travel(back=False)),
    _change("R", "R", "Reset this task's choices and budget", edits.reset),
    _send("y", "y", "Copy the packet", sending.copy_packet),
    _send("x", "x", "Export Markdown, XML or the JSON manifest", sending.export_packet),
    _send("L", "L", "Launch an agent with it", agents.pick_agent),
    _move("1", "1-5", "Go to a pane by its number", _to_pane(1)),
    *(_move(str(number), "", "", _to_pane(number)) for number in range(2, 6)),
    _move("tab", "tab", "Go to the next pane", partial(moving.next_pane, step=1)),
    _move("shift+tab", "", "", partial(moving.next_pane, step=-1)),
    _more("z", "z", "Zoom a pane; in Graph, see the whole project", moving.zoom),
    _move("slash", "/", "Filter a list, or ask Impact", moving.start_filter, "Tasks Items Impact"),
    _move("colon,ctrl+p", ": ^p", "Search commands", lambda b: guide.show_palette(b, COMMANDS)),
    _move("escape", "esc", "Go back", moving.back),
    _more("i", "i", "Show the impact of this row", moving.impact_of_row, LISTS),
    _more("e", "e", "Edit this row's file in $EDITOR", outside.edit_row),
    _more("n", "n", "Type or paste a new task", tasks.invite),
    _more("exclamation_mark", "!", "List the project's problems", outside.list_problems),
    _more("f", "f", "Show the fleet: every task in flight", agents.show_fleet),
    _more("v", "v", "Review what the agent read and changed", agents.show_review),
    _more("t", "t", "Pick a theme", guide.pick_theme),
    _more("question_mark", "?", "List every key", lambda p: guide.show_help(p, COMMANDS)),
    _more("q", "q", "Quit", sending.leave),
)
# fmt: on

WHILE_TYPING = ("tab", "shift+tab", "escape")
KEPT = (Hint("question_mark", "help", "?"), Hint("q", "quit"))
_ADD, _COPY, _ZOOM = Hint("a", "add"), Hint("y", "copy"), Hint("z", "zoom")
_OPEN, _DECLARE, _EDIT = Hint("enter", "open"), Hint("p", "declare"), Hint("e", "edit")
_BUDGET, _FILTER = Hint("b", "budget", "[ ]"), Hint("slash", "filter", "/")
_SEND = (Hint("x", "export"), Hint("L", "launch"), Hint("f", "fleet"))
_DETAIL = (Hint("space", "in/out"), Hint("plus", "detail", "+/-"))
_READ = Hint("enter", "read")
HINTS = {
    "Tasks": (_OPEN, _FILTER, Hint("n", "new"), _COPY, _EDIT, Hint("i", "impact"), *_SEND),
    "Graph": (_OPEN, Hint("z", "whole project"), _DECLARE, Hint("i", "impact"), _COPY, *_SEND),
    "Items": (*_DETAIL, _ADD, _BUDGET, _COPY, _READ, Hint("u", "undo"), _DECLARE, *_SEND),
    "Preview": (_COPY, _ZOOM, Hint("m", "md/xml"), _BUDGET, _ADD, *_SEND),
    "Impact": (Hint("slash", "ask", "/"), _OPEN, _DECLARE, _EDIT, _ZOOM, _COPY),
}
TYPING = (Hint("enter", "done"), Hint("down", "move", "↑↓"), Hint("escape", "back", "esc"))
