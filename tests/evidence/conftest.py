import sys

import pytest

from satchel.actions.done import done
from satchel.actions.run import run
from satchel.evidence.freshness import freshness
from satchel.evidence.ledger import Ledger
from satchel.evidence.outcomes import outcome_of
from support import Repo


class Shop(Repo):
    """A small project in which T-2 depends on T-1, with short ways to act on it."""

    def stocked(self):
        self.write(
            {
                "money.py": "from units import CENT\n",
                "units.py": "CENT = 100\n",
                "other.py": "x = 1\n",
                "tests/test_other.py": "import other\n",
                "README.md": "A shop.\n",
                ".gitignore": "__pycache__/\n*.log\n",
            }
        )
        return self.card("T-1", status="todo", files=["money.py"]).card("T-2", depends_on=["T-1"])

    def check(self, code="pass", *args, task="T-1", **options):
        project = self.project()
        argv = [sys.executable, "-S", "-c", code, *args]
        return run(project, argv, task=task and project.board.get(task), **options)

    def fresh(self, evidence):
        return freshness(self.project(), evidence)

    def standing(self, task="T-1"):
        return [
            (each.number, each.result) for each in Ledger(self.project().journal).standing(task)
        ]

    def finish(self, task="T-1", **options):
        project = self.project()
        return done(project, project.board.get(task), **options)

    def outcome(self, task="T-1"):
        project = self.project()
        return outcome_of(project, project.board.get(task))

    def at(self, folder):
        return Shop(folder)

    def clone(self, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), "../clone")
        return Shop(self.root.with_name("clone"))


@pytest.fixture
def shop(repo):
    made = Shop(repo.root).stocked()
    made.commit("Open the shop")
    return made


@pytest.fixture
def plain_shop(folder):
    return Shop(folder.root).stocked()
