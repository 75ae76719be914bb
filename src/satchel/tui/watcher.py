"""Notice when a project changes under an open workbench."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from satchel.actions.inputs import inputs_of
from satchel.actions.project import Project

# Cards, rules and settings are read even where git ignores them.
READ_WHEN_IGNORED = (".md", ".mdc", ".toml", ".yml", ".json", ".jsonl", ".csv")
# What editors and tools leave behind. These are ignored, unless the project was read from them.
SCRATCH = (".tmp", ".swp", ".swx", "~", ".lock", "-journal", "__pycache__")


class Watcher:
    """Calls `changed`, on its own thread, after each burst of changes that could alter a packet.

    It watches the folders that hold the project's files one by one, so a `node_modules` costs
    nothing. A new folder is a change in its parent, after which `follow` takes it in.
    """

    def __init__(self, changed: Callable[[], object]) -> None:
        self._changed = changed
        self._folders: set[str] = set()
        self._known: set[str] = set()  # The files that the project was read from.
        self._journal = self._cache = self._git = ""
        self._own_write: tuple[int, int] | None = None  # The journal's stamp after our last write.
        self._writing = threading.Lock()
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def follow(self, project: Project) -> None:
        """Watch a snapshot's files. The thread is restarted only if their folders have changed."""
        inputs = inputs_of(project)
        self._journal, self._cache, self._git = inputs.journal, inputs.cache, inputs.git
        self._known, folders = inputs.files, inputs.folders
        if folders != self._folders:
            self._stop.set()
            self._folders, self._stop = folders, threading.Event()
            thread = threading.Thread(target=self._watch, args=(folders, self._stop), daemon=True)
            thread.start()
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    @contextmanager
    def own_write(self) -> Iterator[None]:
        """Wrap a write to the journal, so that it is not reported as a change."""
        with self._writing:
            yield
            self._own_write = self._journal_stamp()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join(2)

    def _watch(self, folders: set[str], stop: threading.Event) -> None:
        from watchfiles import Change, watch

        def is_relevant(change: Change, path: str) -> bool:
            return self._is_relevant(path, is_modified=change == Change.modified)

        # The first try lets watchfiles choose. If the system has no watches to spare, poll.
        for polling in (None, True):
            with suppress(OSError, RuntimeError):
                bursts = watch(
                    *filter(os.path.isdir, folders),
                    watch_filter=is_relevant,
                    stop_event=stop,
                    recursive=False,
                    force_polling=polling,
                    poll_delay_ms=1000,
                    ignore_permission_denied=True,
                )
                for _ in bursts:
                    self._changed()
                return

    def _is_relevant(self, path: str, is_modified: bool) -> bool:
        """Tell whether a file that was modified, added or deleted could alter a packet."""
        if path == self._journal:
            with self._writing:
                return self._journal_stamp() != self._own_write
        if path in self._known or (self._git and path.startswith(self._git + os.sep)):
            return True
        if path.endswith(SCRATCH) or path.startswith(self._cache):
            return False
        return not is_modified or path.lower().endswith(READ_WHEN_IGNORED)

    def _journal_stamp(self) -> tuple[int, int] | None:
        with suppress(OSError):
            status = os.stat(self._journal)
            return status.st_mtime_ns, status.st_size
        return None
