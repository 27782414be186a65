"""Keep MLflow up to date with the run folders, in the background, without ever endangering a result."""

import contextlib
import hashlib
import os
import queue
import shlex
import sqlite3
import sys
import threading
import uuid
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from filelock import FileLock

from trafficlab.errors import InputError
from trafficlab.results.run_folder import Run, all_runs

if TYPE_CHECKING:
    from trafficlab.results.tracking import Tracker

DATABASE = "mlflow.db"
ARTIFACTS = "mlartifacts"
_LOCKED_WAIT_S = 3.0
_OTHER_SWEEP_WAIT_S = 120.0
_HURRY_S = 1.0
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # By default a dead server is retried for minutes, and the next command tries again anyway.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
}


def remote_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def local_uri(out: Path) -> str:
    return _sqlite_uri(out / DATABASE)


def _sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(str(path))}"


def how_to_open(out: Path) -> str:
    uri = remote_uri()
    if uri and uri.startswith("http"):
        return _without_password(uri)
    store = _without_password(uri) if uri else local_uri(out)
    # With its job runner and four workers, the UI takes about a minute to start on two cores.
    settings = (
        "MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI= MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false"
    )
    command = [sys.executable, "-m", "mlflow", "ui", "--workers", "1", "--backend-store-uri", store]
    # The UI's front page is about traces, and does not lead to the runs.
    address = "" if uri else "\n  then open http://127.0.0.1:5000/#/experiments/1/runs"
    return f"{settings} {shlex.join(command)}{address}"


def _without_password(uri: str) -> str:
    netloc = urlsplit(uri).netloc
    return uri.replace(netloc, netloc.rpartition("@")[2], 1)


class Mirror:
    """Logs whatever `out` holds and MLflow lacks, then each run that is added."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._queue: queue.SimpleQueue[Run | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._stamp_file = out / ".mlflow-stamp"
        self._hurry = False
        self._problem = ""
        self.started = False

    def start(self) -> None:
        """Fork nothing after this."""
        if not self.started:
            self.started = True
            self._thread.start()

    def add(self, run: Run) -> None:
        self._queue.put(run)

    def finish(self, hurry: bool = False) -> str:
        """Wait for the logging to end. Returns why it is incomplete, or nothing."""
        self._hurry = hurry
        self._queue.put(None)
        if not self.started and (hurry or self._is_up_to_date()):
            return ""
        self.start()
        self._thread.join(_HURRY_S if hurry else None)
        return self._problem

    def _work(self) -> None:
        try:
            # Two processes that create a store or an experiment together crash, and would log a run twice.
            lock = FileLock(self._out / ".mlflow.lock", timeout=_OTHER_SWEEP_WAIT_S)
            tracker = self._connect(lock)
            for run in chain(all_runs(self._out), iter(self._queue.get, None)):
                if self._hurry:
                    return
                try:
                    if not tracker.has(run):
                        with lock:
                            tracker.log(run)
                except (InputError, ValueError, FileNotFoundError) as error:  # One damaged folder.
                    self._problem = f"{run.folder.name}: {error}"
            with lock:
                runs = all_runs(self._out)
                if not remote_uri() and all(map(tracker.has, runs)):
                    self._stamp_file.write_text(self._stamp(runs))
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            password = urlsplit(remote_uri() or "").password
            self._problem = (cause.replace(password, "...") if password else cause)[:300]

    def _connect(self, lock: FileLock) -> "Tracker":
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        from trafficlab.results.tracking import Tracker

        with lock:
            if uri := remote_uri():
                return Tracker(uri, None)
            database = self._out / DATABASE
            if not database.exists():
                # Creating the tables takes seconds, and MLflow cannot open a store that was cut short.
                for leftover in self._out.glob(f".{DATABASE}-*"):
                    leftover.unlink()
                draft = self._out / f".{DATABASE}-{uuid.uuid4().hex}"
                Tracker(_sqlite_uri(draft), self._out / ARTIFACTS)
                draft.rename(database)
            self._prepare_database()
            return Tracker(_sqlite_uri(database), self._out / ARTIFACTS)

    def _prepare_database(self) -> None:
        """Find out quickly whether it is locked, and follow a moved `out`: MLflow stores absolute paths."""
        path = self._out / DATABASE
        new = (self._out / ARTIFACTS).as_uri()
        with contextlib.closing(sqlite3.connect(path, timeout=_LOCKED_WAIT_S)) as database, database:
            database.execute("BEGIN IMMEDIATE")
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone():
                query = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE ?"
                for (old,) in set(database.execute(query, (f"file:%/{ARTIFACTS}",))) - {(new,)}:
                    for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                        database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))

    def _is_up_to_date(self) -> bool:
        """Whether the runs and the database are as they were when they agreed. It saves MLflow's import."""
        try:
            return not remote_uri() and self._stamp_file.read_text() == self._stamp(all_runs(self._out))
        except OSError:
            return False

    def _stamp(self, runs: list[Run]) -> str:
        status = (self._out / DATABASE).stat()
        facts = [self._out, status.st_size, status.st_mtime_ns, *(run.result.attempt for run in runs)]
        return hashlib.sha256(repr(facts).encode()).hexdigest()
