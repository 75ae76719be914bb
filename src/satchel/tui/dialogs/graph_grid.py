"""The project graph in cells: where each task and each line goes, for one width."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from satchel.actions.overview import Layers, Node
from satchel.tui.words import short

JOINT = 3  # Cells of line before each task.
BESIDE_ID = JOINT + 8  # Those, and the marks and the count around an id.
NARROWEST, ROOMY, WIDEST = 19, 34, 56  # Of a layer. Under ROOMY, the title goes below the id.


class TaskBox(Struct, frozen=True):
    """The cells in which one task is drawn."""

    id: str
    x: int
    y: int
    width: int
    height: int = 1
    leads_on: bool = False  # A line leaves it to the right.


class GraphGrid:
    """Each group of linked tasks shares the width among its own layers, so few need scrolling."""

    def __init__(self, layers: Layers, width: int) -> None:
        self.boxes: dict[str, TaskBox] = {}
        self.rows: dict[int, list[TaskBox]] = defaultdict(list)  # Left to right.
        self.joints: dict[int, dict[int, str]] = defaultdict(dict)  # By y, then x.
        self.height = 0
        for group in layers.groups:
            self._add_group([layers.nodes[name] for name in group], width)
        self.heading = self.height if layers.unlinked else None
        across = max(width // ROOMY, 1)
        column = width // across
        for number, name in enumerate(layers.unlinked):
            row, place = divmod(number, across)
            self._add(TaskBox(name, place * column + 1, self.height + 1 + row, column - 1))
        self.height = max(self.rows, default=0) + 1
        self.width = max((box.x + box.width for box in self.boxes.values()), default=0)

    def _add(self, box: TaskBox) -> None:
        self.boxes[box.id] = box
        for y in range(box.y, box.y + box.height):
            self.rows[y].append(box)

    def _add_group(self, nodes: Sequence[Node], width: int) -> None:
        depth = 1 + max(node.layer for node in nodes)
        least = min(BESIDE_ID + max(len(short(node.id)) for node in nodes), ROOMY)
        column = max(least, NARROWEST, min((width + JOINT - 1) // depth, WIDEST))
        height = 1 if column >= ROOMY else 2
        child_rows: dict[str | None, list[int]] = defaultdict(list)  # By the task they hang from.
        for node in nodes:
            child_rows[node.hangs_from].append(self.height + node.row * height)
        for node in nodes:
            x, y, ys = node.layer * column + 1, self.height + node.row * height, child_rows[node.id]
            self._add(TaskBox(node.id, x, y, column - JOINT, height, bool(ys)))
            for row, glyph in _fork(ys).items():
                self.joints[row][x + column - JOINT] = glyph
        self.height += (nodes[-1].row + 1) * height + 1


def _fork(rows: list[int]) -> dict[int, str]:
    """Draw a line from the first of some rows to each of them."""
    if len(rows) < 2:
        return dict.fromkeys(rows, "───")
    stem = dict.fromkeys(range(rows[0], rows[-1]), " │ ") | dict.fromkeys(rows, " ├─")
    return stem | {rows[0]: "─┬─", rows[-1]: " ╰─"}
