"""Run one episode in a child process, so that an exception, a crash or a hang costs only that run."""

import contextlib
import faulthandler
import gc
import multiprocessing
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from trafficlab.errors import FatalError, TrafficlabError
from trafficlab.llm.ledger import CapReachedError
from trafficlab.redaction import SECRETS, redact
from trafficlab.results.run_folder import Run
from trafficlab.sweep import processes
from trafficlab.sweep.attempt import attempt, preload
from trafficlab.sweep.output import TRACE_CHARACTERS, Output
from trafficlab.sweep.plan import START_ALLOWANCE, PlannedRun, Planner
from trafficlab.sweep.settings import RunSettings
from trafficlab.sweep.storage import Slot

_POLL_S = 0.25


@dataclass(frozen=True)
class _Ending:
    metrics: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    traceback: str = ""
    fatal: bool = False
    at_cap: bool = False


def run_one(settings: RunSettings, name: str, out: Path, *, force: bool = False) -> Run:
    """One run from plain Python, stored in `out` as a sweep would store it, or reused from there."""
    planned = Planner(Path(out)).plan(settings, name)
    slot = planned.slot()
    causes: list[str] = []
    with slot.lock():
        run = (None if force else slot.finished()) or supervise(planned, slot, on_fatal=causes.append)
    if not run:
        raise CapReachedError(*causes)
    return run


def supervise(
    planned: PlannedRun,
    slot: Slot,
    *,
    command: Path | None = None,
    fork: bool = True,
    on_progress: Callable[[float], None] = lambda _share: None,
    should_stop: Callable[[], bool] = lambda: False,
    on_fatal: Callable[[str], None] = lambda _cause: None,
) -> Run | None:
    """Store the run, finished or failed, unless stopped or capped first. The caller holds the slot's lock."""
    if fork and processes.can_fork():
        with contextlib.suppress(Exception):  # The child does it again, and stores what went wrong.
            try:
                processes.within(planned.hang_s * START_ALLOWANCE, partial(preload, planned))
            except TimeoutError:
                fork = False
    slot.begin()
    output = Output(slot.draft)
    reader, writer = multiprocessing.Pipe(duplex=False)
    child = processes.start(_child, planned, slot, command, writer, SECRETS, fork=fork)
    writer.close()
    try:
        ending = _watch(child, reader, output, planned.hang_s, on_progress, should_stop)
    finally:
        processes.end_tree(child)
        reader.close()
        output.close()
    if ending is None or (ending.error and should_stop()):  # Ctrl-C also reaches a separate SUMO.
        slot.abandon()
        return None
    if ending.fatal:
        on_fatal(ending.error)
    if ending.at_cap:
        slot.abandon()
        return None
    return slot.publish(ending.metrics, ending.error, ending.traceback)


def _watch(
    child: BaseProcess,
    reader: Connection,
    output: Output,
    hang_s: float,
    on_progress: Callable[[float], None],
    should_stop: Callable[[], bool],
) -> _Ending | None:
    limit_s = hang_s * START_ALLOWANCE
    silent_s = 0.0  # Counted in polls, so that a sleeping laptop is not taken for a hang.
    while not should_stop():
        output.trim()
        try:
            message = processes.receive(reader, _POLL_S)
        except EOFError:
            break
        if isinstance(message, _Ending):
            child.join(1)
            return message
        silent_s = silent_s + _POLL_S if message is None else 0.0
        if isinstance(message, float):
            limit_s = hang_s
            on_progress(message)
        elif message is None and not child.is_alive():
            break
        elif silent_s > limit_s + _POLL_S:  # By now the child has written its stack.
            error = f"The episode hung: no progress for {limit_s:g} s (hang_s={hang_s:g})"
            return _Ending(error=error, traceback=output.last_stack())
    if should_stop():
        return None
    child.join(5)
    return _Ending(
        error=f"The episode crashed: {processes.describe_exit(child)}", traceback=output.last_stack()
    )


def _child(
    parent_pid: int,
    planned: PlannedRun,
    slot: Slot,
    command: Path | None,
    writer: Connection,
    secrets: dict[str, str],
) -> None:
    due_s = 0.0

    def on_progress(share: float | None) -> None:
        nonlocal due_s
        if (now_s := time.monotonic()) >= due_s:
            due_s = now_s + _POLL_S
            faulthandler.dump_traceback_later(planned.hang_s)
            writer.send("alive" if share is None else share)

    try:
        SECRETS.update(secrets)
        processes.follow(parent_pid)
        processes.send_output_to(Output(slot.draft).path)
        faulthandler.dump_traceback_later(planned.hang_s * START_ALLOWANCE)
        preload(planned)
        gc.freeze()  # Collecting would walk, and so copy, all that the fork shares.
        ending = _Ending(attempt(planned, slot, command, on_progress))
    except BaseException as error:  # A controller's sys.exit too.
        cause = str(error) if isinstance(error, TrafficlabError) else f"{type(error).__name__}: {error}"
        trace = redact(traceback.format_exc())[-TRACE_CHARACTERS:]
        fatal, at_cap = isinstance(error, FatalError), isinstance(error, CapReachedError)
        ending = _Ending({}, redact(cause)[:2000] or type(error).__name__, trace, fatal, at_cap)
    writer.send(ending)
    processes.leave()
