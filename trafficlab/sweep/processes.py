"""Start child processes that never outlive their parent, and end whole trees of them."""

import contextlib
import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import psutil

_GRACE_S = 1.5


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.status = 128 + number


@contextlib.contextmanager
def signals_raise() -> Iterator[None]:
    """The first Ctrl-C or SIGTERM raises. Further ones would only break the tidying up."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()

    def interrupt(number: int, _frame: FrameType | None) -> None:
        for each in numbers:
            signal.signal(each, signal.SIG_IGN)
        raise Interrupted(number)

    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def can_fork() -> bool:
    """macOS's system libraries do not survive a fork, nor do the threads of a Ray worker."""
    return sys.platform == "linux" and "ray" not in sys.modules


def _context(fork: bool) -> Any:
    """A fork shares what is already imported, and so costs milliseconds."""
    if fork and can_fork():
        return multiprocessing.get_context("fork")
    from joblib.externals.loky.backend import get_context

    return get_context("loky")  # Unlike multiprocessing's spawn, it does not run the user's script again.


def start(target: Callable[..., None], *arguments: Any, fork: bool) -> BaseProcess:
    """The target begins by calling `follow`."""
    process: BaseProcess = _context(fork).Process(target=target, args=(os.getpid(), *arguments))
    process.start()
    return process


def workers(count: int) -> Executor:
    return ProcessPoolExecutor(count, _context(fork=True), initializer=follow, initargs=(os.getpid(),))


def follow(parent_pid: int, last_act: Callable[[], Any] = lambda: None) -> None:
    """Make this a child that only its parent stops, and that leaves when its parent is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # An episode must not take Ctrl-C for a failure.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Submitit's workers ignore it.

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_pid)
            while is_running(parent):
                time.sleep(0.25)
        last_act()
        leave()

    threading.Thread(target=watch, daemon=True).start()


def receive(reader: Connection, wait_s: float = 0) -> Any:
    """The next message, None if there is none yet, and EOFError if there will be none."""
    try:
        return reader.recv() if reader.poll(wait_s) else None
    except BrokenPipeError:  # How Windows says so.
        raise EOFError from None


def within[T](limit_s: float, task: Callable[[], T]) -> T:
    """Run a task in this process, and give it up after a time with a TimeoutError that says where it is."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(task())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(limit_s)
    if frame := not outcome.done() and sys._current_frames().get(thread.ident or 0):
        place = traceback.extract_stack(frame)[-1]
        raise TimeoutError(f"after {limit_s:g} s it is in {place.name}, {place.filename}:{place.lineno}")
    return outcome.result()


def send_output_to(path: Path) -> None:
    """At the level of file descriptors, so that SUMO's and any child's output goes there too."""
    log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.close(log)
    sys.stdout = sys.stderr = os.fdopen(
        2, "w", buffering=1, encoding="utf-8", errors="replace", closefd=False
    )
    faulthandler.enable(all_threads=False, c_stack=False)


def leave() -> NoReturn:
    """End this child process and its own children, without running the exit handlers of its parent."""
    _end(psutil.Process().children(recursive=True))
    os._exit(0)


def end_tree(process: BaseProcess) -> None:
    if process.is_alive():
        with contextlib.suppress(psutil.NoSuchProcess):
            root = psutil.Process(process.pid)
            _end([root, *root.children(recursive=True)])
    process.join()


def _end(tree: list[psutil.Process]) -> None:
    """SIGTERM first, which lets Ray tidy up, and SIGKILL for whatever is left."""
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        stopped = []
        for member in tree:
            with contextlib.suppress(psutil.Error):
                # joblib's trackers free its semaphores, and leave, once the others are gone.
                if "resource_tracker" not in " ".join(member.cmdline()):
                    stop(member)
                    stopped.append(member)
        deadline = time.monotonic() + _GRACE_S
        while (tree := list(filter(is_running, stopped))) and time.monotonic() < deadline:
            time.sleep(0.02)


def is_running(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def describe_exit(process: BaseProcess) -> str:
    status = process.exitcode
    if status is not None and status < 0:
        return f"killed by {signal.Signals(-status).name} ({signal.strsignal(-status)})"
    return f"its process exited with status {status}"
