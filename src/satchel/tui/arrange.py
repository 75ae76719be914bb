"""Where each pane goes, for a screen's size and the pane in use.

The panes come in pairs, one for each job. The pair in use gets the room, and each of the other
two shrinks to one row.
"""

from collections.abc import Callable, Mapping

from textual.geometry import Region, Size

Places = dict[str, Region]
Wants = Mapping[str, int]  # The rows that each pane could fill. One that is absent has no place.

WIDE = 110  # Columns, from which a pair stands side by side.
SMALLEST = Size(40, 12)
BORDER = 2
PREVIEW = 80  # Columns that leave 76 for text.
NARROWEST_ITEMS = 40


def arrange(size: Size, main: str, wants: Wants, *, zoom: bool) -> Places:
    """Place the panes. `main` gets the most room; one that is not in the result is hidden."""
    if zoom or size.width < SMALLEST.width or size.height < SMALLEST.height:
        return {main: size.region}
    places: Places = {}
    y = 0
    for pair, lay_out in JOBS.items():
        if main in pair:
            room = Region(0, y, size.width, size.height - len(JOBS) + 1)
            places |= lay_out(room, main, wants)
        else:
            room = Region(0, y, size.width, 1)
            halves = room.split_vertical(size.width // 2) if pair[1] in wants else (room,)
            places |= zip(pair, halves, strict=False)
        y += room.height
    return places


def _choosing(room: Region, main: str, wants: Wants) -> Places:
    if room.width >= WIDE:
        lists, card = room.split_vertical(room.width * 3 // 5)
        # The graph changes with every task, so only the list of tasks may set its height.
        rows = room.height * 2 // 3 if main == "tasks" else room.height // 3
        rows = max(min(rows, wants["tasks"] + BORDER), room.height // 4)
    else:
        lists, card = room.split_horizontal(room.height * 3 // 5)
        rows = lists.height - 1 if main == "tasks" else 1
    tasks, graph = lists.split_horizontal(rows)
    return {"tasks": tasks, "graph": graph, "card": card}


def _reviewing(room: Region, main: str, wants: Wants) -> Places:
    if room.width >= WIDE:
        columns = max(min(room.width - PREVIEW, room.width * 2 // 5), NARROWEST_ITEMS)
        items, preview = room.split_vertical(columns)
    else:
        items, preview = room.split_horizontal(room.height * (6 if main == "items" else 3) // 10)
    return {"items": items, "preview": preview}


def _checking(room: Region, main: str, wants: Wants) -> Places:
    if "output" not in wants:
        return {"impact": room}
    impact, output = room.split_horizontal(1 if main == "output" else room.height * 2 // 3)
    return {"impact": impact, "output": output}


JOBS: dict[tuple[str, str], Callable[[Region, str, Wants], Places]] = {
    ("tasks", "graph"): _choosing,
    ("items", "preview"): _reviewing,
    ("impact", "output"): _checking,
}
