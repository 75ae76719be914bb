"""Where each pane goes, for a screen's size and the pane in use.

The panes come in three pairs, stacked from the top: for choosing a task, for reviewing its packet
and for checking the work. The pair in use gets the room, and each of the other two shrinks to one
row. Panes are named by their titles in lower case.
"""

from collections.abc import Callable, Mapping

from textual.geometry import Region, Size

Places = dict[str, Region]
RowsWanted = Mapping[str, int]  # How many rows each pane could fill. An absent one is hidden.

WIDE = 110  # Columns, from which a pair stands side by side.
SMALLEST = Size(40, 12)  # A smaller screen shows only the pane in use.
BORDER_ROWS = 2
PREVIEW_WIDTH = 80  # Columns that leave 76 for text.
NARROWEST_ITEMS = 40


def arrange(size: Size, main: str, rows_wanted: RowsWanted, *, zoom: bool) -> Places:
    """Place the panes. `main` gets the most room; one that is not in the result is hidden."""
    if zoom or size.width < SMALLEST.width or size.height < SMALLEST.height:
        return {main: size.region}
    places: Places = {}
    y = 0
    for (first, second), lay_out in PAIRS.items():
        if main in (first, second):
            room = Region(0, y, size.width, size.height - len(PAIRS) + 1)
            places |= lay_out(room, main, rows_wanted)
        else:
            room = Region(0, y, size.width, 1)
            if second in rows_wanted:
                places[first], places[second] = room.split_vertical(size.width // 2)
            else:
                places[first] = room
        y += room.height
    return places


def _place_tasks_and_graph(room: Region, main: str, rows_wanted: RowsWanted) -> Places:
    """Put Tasks above Graph, with the card beside them or, on a narrow screen, below."""
    if room.width >= WIDE:
        lists, card = room.split_vertical(room.width * 3 // 5)
        # The graph changes with every task, so only the list of tasks may set its height.
        rows = room.height * 2 // 3 if main == "tasks" else room.height // 3
        rows = max(min(rows, rows_wanted["tasks"] + BORDER_ROWS), room.height // 4)
    else:
        lists, card = room.split_horizontal(room.height * 3 // 5)
        rows = lists.height - 1 if main == "tasks" else 1
    tasks, graph = lists.split_horizontal(rows)
    return {"tasks": tasks, "graph": graph, "card": card}


def _place_items_and_preview(room: Region, main: str, rows_wanted: RowsWanted) -> Places:
    if room.width >= WIDE:
        columns = max(min(room.width - PREVIEW_WIDTH, room.width * 2 // 5), NARROWEST_ITEMS)
        items, preview = room.split_vertical(columns)
    else:
        tenths = 6 if main == "items" else 3
        items, preview = room.split_horizontal(room.height * tenths // 10)
    return {"items": items, "preview": preview}


def _place_impact_and_output(room: Region, main: str, rows_wanted: RowsWanted) -> Places:
    if "output" not in rows_wanted:
        return {"impact": room}
    impact_rows = 1 if main == "output" else room.height * 2 // 3
    impact, output = room.split_horizontal(impact_rows)
    return {"impact": impact, "output": output}


PAIRS: dict[tuple[str, str], Callable[[Region, str, RowsWanted], Places]] = {
    ("tasks", "graph"): _place_tasks_and_graph,
    ("items", "preview"): _place_items_and_preview,
    ("impact", "output"): _place_impact_and_output,
}
