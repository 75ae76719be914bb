"""Where each pane goes, for a screen's size and the pane in use."""

from collections.abc import Mapping

from textual.geometry import Region, Size

UPPER = ("tasks", "graph", "items")
WIDE = Size(110, 24)  # Of the room that the header, meter, status and keys leave.
SMALLEST = Size(40, 12)
BORDER = 2
# On a narrow screen, the open upper pane's share. Whoever picks a task reads it in the preview.
UPPER_NINTHS = {"tasks": 5, "graph": 5, "items": 6}


def arrange(size: Size, lead: str, wants: Mapping[str, int], *, zoom: bool) -> dict[str, Region]:
    """Place the panes. `lead` gets the most room; one that is not in the result is hidden."""
    if zoom or size.width < SMALLEST.width or size.height < SMALLEST.height:
        return {lead: size.region}
    if size.width < WIDE.width or size.height < WIDE.height:
        return _narrow(size, lead)
    width, height = size
    left = width * 55 // 100

    def fitted(name: str, least: int, resting: int, leading: int) -> int:
        return max(least, min(wants[name] + BORDER, leading if name == lead else resting))

    # The graph's rows change with every task, and as the cursor passes them nothing should jump.
    steady = min(height // 5, wants["tasks"] + BORDER) if lead == "tasks" else 3
    graph = fitted("graph", steady, height // 5, height // 2)
    tasks = fitted("tasks", 4, height // 5, height // 2 - 1)
    impact = fitted("impact", 3, height // 3, height * 2 // 3)
    return {
        **_stacked(0, left, tasks=tasks, graph=graph, items=height - tasks - graph),
        **_stacked(left, width - left, preview=height - impact, impact=impact),
    }


def _narrow(size: Size, lead: str) -> dict[str, Region]:
    """Open one of the upper panes and one of the lower. The others fold into a row each."""
    width, room = size.width, size.height - 2
    upper = lead if lead in UPPER else "items"
    tall = room * UPPER_NINTHS.get(lead, 3) // 9
    first, second = (name for name in UPPER if name != upper)
    fold = 0 if upper == "items" else tall
    below = room - tall
    preview, impact = (1, below) if lead == "impact" else (below, 1)
    return {
        first: Region(0, fold, width // 2, 1),
        second: Region(width // 2, fold, width - width // 2, 1),
        upper: Region(0, 1 if upper == "items" else 0, width, tall),
        "preview": Region(0, tall + 1, width, preview),
        "impact": Region(0, tall + 1 + preview, width, impact),
    }


def _stacked(x: int, width: int, **heights: int) -> dict[str, Region]:
    places, y = {}, 0
    for name, height in heights.items():
        places[name] = Region(x, y, width, height)
        y += height
    return places
