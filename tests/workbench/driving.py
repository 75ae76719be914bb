"""Drive a workbench as a user does, and read what is on its screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from satchel.actions.pack import save_request
from satchel.actions.tasks import find_task
from satchel.records.packet import Request
from satchel.tui.app import Workbench
from satchel.tui.widgets.pager import Pager
from satchel.tui.workers import Worker

WIDE, NARROW = (120, 36), (80, 24)


async def settle(pilot, *, wait=True):
    """Wait until no worker has work, and all that they found is on the screen.

    Without `wait`, a check or a scout may still be running.
    """
    quiet, drawn = 0, None
    while quiet < 2 and pilot.app.is_running:
        await pilot.pause(0.004)
        texts = [each for screen in pilot.app.screen_stack for each in screen.query(Pager)]
        owners = [pilot.app.presenter.session, pilot.app.screen, *texts]
        workers = [
            each for owner in owners for each in vars(owner).values() if type(each) is Worker
        ]
        running = () if wait else pilot.app.presenter.session.stoppers
        if not all(worker.idle or worker in running for worker in workers):
            quiet = 0
            continue
        before, drawn = drawn, User(pilot).lines  # A layout can take several frames.
        quiet = quiet + 1 if drawn == before else 1


def workbench(project, task=None):
    return Workbench(project, find_task(project, task) if task else None)


def declared_only(repo, *tasks):
    """Keep inference out of some tasks' packets, so that tuning it changes no test."""
    project = repo.project()
    for name in tasks:
        save_request(project, project.board.get(name), Request(declared_only=True))
    return repo


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def presenter(self):
        return self.app.presenter

    @property
    def packet(self):
        return self.presenter.session.draft.packet

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.lines)

    @property
    def dialog_text(self):
        """The text of the top screen before it is wrapped, which a long path cannot break up."""
        return "\n".join(text for pager in self.app.screen.query(Pager) for text in pager.texts)

    @property
    def status(self):
        return self.presenter.status.text

    def item(self, ref):
        return next((item for item in self.packet.items if item.ref == ref), None)

    @property
    def inferred(self):
        return [item for item in self.packet.items if item.origin == "inferred"]

    async def press(self, *keys, wait=True):
        for key in keys:
            self.app.simulate_key(key)
            await settle(self.pilot, wait=wait)

    async def type(self, text):
        for letter in text:
            self.app.post_message(events.Key(_character_to_key(letter), letter))
        await settle(self.pilot)

    async def resize(self, size):
        await self.pilot.resize_terminal(*size)
        await settle(self.pilot)

    async def point_at(self, ref):
        await self.press("3")
        self.presenter.items.reveal(ref)
        assert self.presenter.items.ref == ref
        self.presenter.items.rows.report_move()
        await settle(self.pilot)

    def find(self, text):
        y = next(y for y, line in enumerate(self.lines) if text in line)
        return self.lines[y].index(text), y

    async def click(self, text, *, shift=0, times=1):
        x, y = self.find(text)
        await self.pilot.click(offset=(x + shift, y), times=times)
        await settle(self.pilot)

    async def sees(self, text, *, then_settle=True):
        deadline = time.monotonic() + 15
        while text not in self.screen:
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.02)
        if then_settle:
            await settle(self.pilot)


@asynccontextmanager
async def using(repo, task=None, size=WIDE):
    async with workbench(repo.project(), task).run_test(size=size) as pilot:
        await settle(pilot)
        yield User(pilot)
