"""Results kept under `.satchel/cache/`, each valid only for the inputs that it came from.

A file's *stamp* is a short text made from its size, times and inode. A result is stored with the
stamps of the files that it was computed from, and is reused while they are the same.
"""

import os
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import msgspec

from satchel.store.folders import is_behind_link, make_ignored, replacing

T = TypeVar("T")
CACHE_FOLDER = ".satchel/cache"
MISSING = "missing"  # The stamp of a file that does not exist.
UNSETTLED = ""  # The stamp of a file so new that it could change again within one clock tick.
# Nanoseconds. Some file systems, such as FAT, keep times only to two seconds.
FINE_TICK, COARSE_TICK = 20_000_000, 2_000_000_000
CHECKSUM_BYTES = 4  # A cache file starts with the CRC-32 of the rest.


def stamp(path: str | Path) -> str:
    """Return a value that differs whenever the file's content may differ.

    It is `MISSING` if there is no such file. It is `UNSETTLED` if the file changed a moment ago,
    since a second change within the same clock tick would leave its times as they are. Nothing may
    be reused on an unsettled stamp.
    """
    return _stamp(path, None, UNSETTLED)


def joint_stamp(stamps: list[str]) -> str:
    """Combine stamps into one, which changes when any does and is unsettled while any is."""
    return UNSETTLED if UNSETTLED in stamps else "|".join(stamps)


def checksum(names: list[str]) -> str:
    """Return a short key for a list of names, such as a project's paths."""
    return f"{len(names)} {zlib.crc32(chr(0).join(names).encode())}"


def stamps_in(root: Path, earlier: Mapping[str, str]) -> dict[str, str]:
    """Return the stamps of many files below a folder.

    `earlier` maps each path to its last known stamp, or to `UNSETTLED`. A file that still has that
    stamp is the quickest to check.
    """
    if os.stat not in os.supports_dir_fd:
        return {path: _stamp(root / path, None, was) for path, was in earlier.items()}
    folder = os.open(root, os.O_RDONLY)
    try:
        return {path: _stamp(path, folder, was) for path, was in earlier.items()}
    finally:
        os.close(folder)


def _stamp(path: str | Path, folder: int | None, earlier: str) -> str:
    try:
        status = os.stat(path, dir_fd=folder)
    except (OSError, ValueError):
        return MISSING
    now = identity(status)
    if now == earlier:
        return earlier
    changed = max(status.st_ctime_ns, status.st_mtime_ns)
    has_whole_seconds = changed % 1_000_000_000 == 0
    tick = COARSE_TICK if has_whole_seconds else FINE_TICK
    return UNSETTLED if abs(time.time_ns() - changed) < tick else now


def identity(status: os.stat_result) -> str:
    """Return a file's stamp, even if the file is too new for that to be trusted."""
    # The hash of numbers is the same in every run, and far quicker to format than they are.
    return hex(hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)))


@cache
def code_stamp(*packages: str) -> str:
    """Return a stamp of satchel's own code in some packages, so that an upgrade drops results."""
    home = os.path.dirname(os.path.dirname(__file__))
    files = sorted(
        os.path.join(folder, name)
        for package in packages
        for folder, _, names in os.walk(os.path.join(home, package))
        for name in names
        if name.endswith(".py")
    )
    return str(zlib.crc32(" ".join(map(stamp, files)).encode()))


class Cache:
    """A folder of named values, each in a MessagePack file of its own.

    A damaged or unreadable file reads as missing, and a write that fails is ignored.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._loaded: dict[tuple[str, type], tuple[str, object]] = {}  # With the file's stamp.

    def writable(self) -> bool:
        """Create the folder if need be, and tell whether files can be kept in it."""
        with suppress(OSError):
            if not is_behind_link(self.folder):
                make_ignored(self.folder)
                return os.access(self.folder, os.W_OK)
        return False

    def load(self, name: str, shape: type[T]) -> T | None:
        """Return what was saved under a name, if its checksum holds and it has this shape.

        A file is decoded again only once it has changed, so do not modify the value.
        """
        file = self.folder / f"{name}.msgpack"
        now = stamp(file)
        then, value = self._loaded.get((name, shape), (UNSETTLED, None))
        if now == UNSETTLED or now != then:
            value = _decoded(file, shape)
            self._loaded[name, shape] = now, value
        return cast("T | None", value)

    def save(self, name: str, value: object) -> None:
        if self.writable():
            with (
                suppress(OSError, UnicodeError),
                replacing(self.folder / f"{name}.msgpack") as draft,
            ):
                data = msgspec.msgpack.encode(value)
                draft.write_bytes(zlib.crc32(data).to_bytes(CHECKSUM_BYTES) + data)

    def get_or_compute_many(
        self, name: str, stamps: Mapping[str, str], shape: type[T], compute: Callable[[str], T]
    ) -> dict[str, T]:
        """Return a value for each key of `stamps`, calling `compute(key)` if its stamp is new.

        All of them are saved together under `name`. Keys that are no longer asked for are dropped,
        and so is everything once the code of `records` or `sources` changes.
        """
        if not stamps:
            return {}
        version = code_stamp("records", "sources")
        saved = self.load(name, tuple[str, dict[str, tuple[str, shape]]])  # type: ignore[valid-type]
        saved_version, old = saved or ("", {})
        if saved_version != version:
            old = {}
        new: dict[str, tuple[str, T]] = {}  # The stamp and the value, by key.
        has_changed = len(old) != len(stamps)
        for key, current in stamps.items():
            if current != UNSETTLED and key in old and old[key][0] == current:
                new[key] = old[key]
            else:
                new[key] = (current, compute(key))
                has_changed = True
        if has_changed:
            self.save(name, (version, new))
        return {key: value for key, (_, value) in new.items()}

    def get_or_compute(self, name: str, inputs: str, shape: type[T], compute: Callable[[], T]) -> T:
        """Return the value saved under a name, computing it only if the stamp `inputs` differs."""
        return self.get_or_compute_many(name, {name: inputs}, shape, lambda _: compute())[name]


def _decoded(file: Path, shape: type[T]) -> T | None:
    try:
        if file.is_symlink():
            return None
        data = memoryview(file.read_bytes())
        stored_crc, content = data[:CHECKSUM_BYTES], data[CHECKSUM_BYTES:]
        if stored_crc != zlib.crc32(content).to_bytes(CHECKSUM_BYTES):
            return None
        return msgspec.msgpack.decode(content, type=shape)
    except (OSError, ValueError):
        return None
