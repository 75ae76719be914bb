"""The Graph pane: the tasks around the current one, as a tree.

The first branch is the current task. A branch's `last` has one entry for each step down from it, so
its length is the branch's depth.
"""

from collections import defaultdict
from collections.abc import Sequence

from textual.app import ComposeResult

from satchel.actions.overview import Branch, Overview
from satchel.records.text import counted
from satchel.tui.panes.pane import Pane, card_of
from satchel.tui.widgets.paint import Line, justify
from satchel.tui.widgets.roles import STATE_ROLES
from satchel.tui.widgets.rows import Rows
from satchel.tui.words import task_name_beside


class GraphPane(Pane):
    NUMBER, TITLE = 2, "Graph"

    def __init__(self) -> None:
        super().__init__()
        self.rows: Rows[Branch] = Rows(self._draw, lambda branch: branch.id)
        self.main = self.rows
        self.overview = Overview((), {})
        self._branches: Sequence[Branch] = ()

    def compose(self) -> ComposeResult:
        yield self.rows

    def show(self, branches: Sequence[Branch], overview: Overview) -> None:
        branches = [branch for branch in branches if branch.id in overview.rows]
        same_task = branches and self.rows.values and branches[0] == self.rows.values[0]
        self.overview = overview
        self._branches = branches
        self.on_resize()
        if not same_task:
            self.rows.go(0)
        summary = self._summary_of_links()
        count = counted(len(branches) - 1, "linked task") if summary else "no links"
        self.set_note([(count, "muted")], [(summary or count, "muted")])

    def _summary_of_links(self) -> str:
        """Name the direct neighbours, as in "needs A-1 ✓ A-2 · parent A-3"."""
        by_relation: dict[str, list[str]] = defaultdict(list)
        for branch in self._branches:
            if len(branch.last) == 1:
                tick = " ✓" if self.overview.rows[branch.id].status == "done" else ""
                by_relation[branch.relation].append(
                    task_name_beside(branch.id, self._branches[0].id) + tick
                )
        return " · ".join(f"{relation} {' '.join(ids)}" for relation, ids in by_relation.items())

    def show_states(self, overview: Overview) -> None:
        """Bring the same tasks' states up to date, before their links are found again."""
        self.show(self._branches, overview)

    def rows_wanted(self) -> int:
        return len(self._branches)

    def on_resize(self) -> None:
        """Where there is little room, leave out far tasks before any direct neighbour."""
        roomy = self.has_focus_within or len(self._branches) <= self.size.height
        self.rows.show([branch for branch in self._branches if roomy or len(branch.last) < 2])

    @property
    def where(self) -> str:
        return card_of(self.overview.rows.get(self.ref))

    @property
    def ref(self) -> str:
        return branch.id if (branch := self.rows.current) else ""

    def _draw(self, branch: Branch, width: int) -> Line:
        row = self.overview.rows[branch.id]
        stem = "".join("   " if is_last else "│  " for is_last in branch.last[:-1])
        if branch.last:
            stem += "└" if branch.last[-1] else "├"
            stem += f"{'┄' if branch.inferred else '─'} {branch.relation} "
        line = [
            (stem, "muted"),
            (f"{task_name_beside(row.id, self._branches[0].id)} ", "task"),
            (row.title, ""),
        ]
        return justify(line, [(f" {row.state}", STATE_ROLES[row.state])], width)
