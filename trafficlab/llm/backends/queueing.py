"""Lets the episodes that share a provider's rate limit take turns."""

import os
import time
from contextlib import suppress
from pathlib import Path

import anyio

HEAD_START_S = 0.5
"""Time for a retry to arrive and, if it is refused again, to say so."""


class Queue:
    """While a call waits out a rate limit, no episode starts another.

    New calls would take each place as it came free, and starve the waiting ones past their deadline.
    All that is shared is a file's time, which needs no lock and which a crash cannot leave stuck.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def hold(self, pause_s: float) -> None:
        """Keep new calls back until just after a retry that is `pause_s` away."""
        if self._path and pause_s + HEAD_START_S > self._held_s():
            until_s = time.time() + pause_s + HEAD_START_S
            with suppress(OSError):
                self._path.open("a", encoding="utf-8").close()  # `touch` would lift the hold for an instant.
                os.utime(self._path, (until_s, until_s))

    async def wait(self, longest_s: float) -> None:
        with anyio.move_on_after(longest_s):
            while (held_s := self._held_s()) > 0:
                await anyio.sleep(held_s)

    def _held_s(self) -> float:
        with suppress(OSError):
            return self._path.stat().st_mtime - time.time() if self._path else 0.0
        return 0.0
