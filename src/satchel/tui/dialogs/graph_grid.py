"""The layout of the project graph, in screen cells, for one width.

Each group of linked tasks is drawn as a tree, with one column for each layer. The groups are
stacked, and the tasks without links follow in a plain grid. `graph_view` draws the result.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from satchel.actions.overview import Layers, Node
from satchel.tui.words import short_ref

JOINT = 3  # Cells of line before each task.
BESIDE_ID = JOINT + 8  # What a column needs besides an id: the line, two marks and a count.
NARROWEST, ROOMY, WIDEST = 19, 34, 56  # Column widths. Under ROOMY, a title goes below its id.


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
        # The row of the heading above the unlinked tasks.
        self.heading = self.height if layers.unlinked else None
        self._add_unlinked(layers.unlinked, width)
        self.height = max(self.rows, default=0) + 1
        self.width = max((box.x + box.width for box in self.boxes.values()), default=0)

    def _add(self, box: TaskBox) -> None:
        self.boxes[box.id] = box
        for y in range(box.y, box.y + box.height):
            self.rows[y].append(box)

    def _add_group(self, nodes: Sequence[Node], width: int) -> None:
        """Place one group of linked tasks, and the lines between them, below what is there."""
        layer_count = 1 + max(node.layer for node in nodes)
        longest_id = max(len(short_ref(node.id)) for node in nodes)
        needed = min(BESIDE_ID + longest_id, ROOMY)
        even_share = min((width + JOINT - 1) // layer_count, WIDEST)
        column_width = max(needed, even_share, NARROWEST)
        box_width = column_width - JOINT
        box_height = 1 if column_width >= ROOMY else 2

        child_rows: dict[str | None, list[int]] = defaultdict(list)  # By the task they hang from.
        for node in nodes:
            child_rows[node.hangs_from].append(self.height + node.row * box_height)
        for node in nodes:
            x = node.layer * column_width + 1
            y = self.height + node.row * box_height
            children = child_rows[node.id]
            self._add(TaskBox(node.id, x, y, box_width, box_height, leads_on=bool(children)))
            for row, glyph in _fork(children).items():
                self.joints[row][x + box_width] = glyph
        self.height += (nodes[-1].row + 1) * box_height + 1

    def _add_unlinked(self, names: Sequence[str], width: int) -> None:
        """Place the tasks without links in rows, leaving one row above them for the heading."""
        per_row = max(width // ROOMY, 1)
        column_width = width // per_row
        for number, name in enumerate(names):
            row, column = divmod(number, per_row)
            x = column * column_width + 1
            self._add(TaskBox(name, x, self.height + 1 + row, column_width - 1))


def _fork(rows: list[int]) -> dict[int, str]:
    """Return the glyphs, by row, of a line that leads from the first of some rows to each."""
    if len(rows) < 2:
        return dict.fromkeys(rows, "───")
    stem = dict.fromkeys(range(rows[0], rows[-1]), " │ ") | dict.fromkeys(rows, " ├─")
    return stem | {rows[0]: "─┬─", rows[-1]: " ╰─"}
