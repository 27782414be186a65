"""A sweep's folder, `sweeps/<id>`: the one channel between the launching process and its jobs.

Files work under any launcher, since a cluster shares `out`.

    sweep.json    the runs asked for
    waiting/<n>   a job that has not ended
    running/<n>   its progress, as the file's size in per cent
    stop          tells every job to end, and holds the cause
    spending.json what its model calls have cost
    refused/      the fields that a server turned out not to take
"""

import contextlib
import os
import pickle
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import Timeout

from trafficlab import redaction
from trafficlab.fingerprint import pickled
from trafficlab.sweep import processes
from trafficlab.sweep.attempt import preload_libraries
from trafficlab.sweep.plan import PlannedRun
from trafficlab.sweep.supervisor import supervise


@dataclass(frozen=True)
class Job:
    planned: PlannedRun
    replaces: str | None
    """The finished attempt that `force` asks to run again."""
    fork: bool = True
    """False keeps the controller's code out of the worker altogether."""

    def converted(self, convert: Callable[[Any], Any]) -> Job:
        """With a change to the settings that may hold a key."""
        run = self.planned.settings
        network = replace(run.network, download_url=convert(run.network.download_url))
        settings = replace(run, controller=convert(run.controller), network=network)
        return replace(self, planned=replace(self.planned, settings=settings))


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.log = path / "launcher.log"
        self._stop = path / "stop"
        self._waiting = path / "waiting"
        self._running = path / "running"

    def add(self, number: int, job: Job) -> None:
        self._waiting.mkdir(0o700, exist_ok=True)
        self._running.mkdir(exist_ok=True)
        with (self._waiting / str(number)).open("wb") as file:
            # First what a worker needs to import the user's controller, which the job may hold.
            pickle.dump((Path.cwd(), [str(Path(entry).absolute()) for entry in sys.path]), file)
            file.write(pickled(job.converted(redaction.by_reference)))

    def waiting(self) -> set[int]:
        return {int(name) for name in os.listdir(self._waiting)}  # noqa: PTH208 (several times faster)

    def running(self) -> dict[int, float]:
        """The share done of each job that has started."""
        shares = {}
        for path in self._running.iterdir():
            with contextlib.suppress(FileNotFoundError):
                shares[int(path.name)] = path.stat().st_size / 100
        return shares

    def stop(self, cause: str = "") -> None:
        with contextlib.suppress(OSError), self._stop.open("x", encoding="utf-8") as file:
            file.write(cause)

    def stopped(self) -> bool:
        return self._stop.exists() or not self._waiting.exists()

    def stop_cause(self) -> str:
        return self._stop.read_text(encoding="utf-8") if self._stop.exists() else ""

    def tidy(self) -> None:
        for folder in (self._waiting, self._running):
            shutil.rmtree(folder, ignore_errors=True)

    def work(self, numbers: list[int], at_once: int) -> None:
        """Run these jobs on this machine. Every launcher comes to this."""
        if self.stopped():
            return
        if processes.can_fork() and at_once > 1:
            preload_libraries(self._load(numbers[0]).planned)
        with processes.workers(at_once) as pool:
            futures = [pool.submit(self._run_job, number) for number in numbers]
        for future in futures:
            future.result()

    def _run_job(self, number: int) -> None:
        """Write one run folder, unless another sweep does so first."""
        if self.stopped():
            return
        progress = self._running / str(number)
        progress.touch()
        job = self._load(number)
        slot = job.planned.slot()
        lock = slot.lock()
        while not lock.is_locked:
            if self.stopped():
                return
            with contextlib.suppress(Timeout):
                lock.acquire(timeout=0.25)
        try:
            run = slot.finished()
            if run is None or run.result.attempt == job.replaces:
                run = supervise(
                    job.planned,
                    slot,
                    command=self.path,
                    fork=job.fork,
                    on_progress=lambda share: _resize(progress, round(100 * share)),
                    should_stop=self.stopped,
                    on_fatal=self.stop,
                )
            if run:
                (self._waiting / str(number)).unlink(missing_ok=True)
                progress.unlink(missing_ok=True)
        finally:
            lock.release()

    def _load(self, number: int) -> Job:
        with (self._waiting / str(number)).open("rb") as file:
            directory, path = pickle.load(file)
            with contextlib.suppress(OSError):
                os.chdir(directory)
            sys.path += [entry for entry in path if entry not in sys.path]
            job: Job = pickle.load(file)
        return job.converted(redaction.restored)


def _resize(path: Path, size: int) -> None:
    """A size changes at once, so no reader sees half of it, and it needs no room on a full disk."""
    with contextlib.suppress(OSError):
        os.truncate(path, size)
