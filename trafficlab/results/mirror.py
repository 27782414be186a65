"""Keep MLflow up to date with the run folders, in the background, without ever endangering a result."""

import contextlib
import hashlib
import os
import queue
import shutil
import sqlite3
import threading
import uuid
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from filelock import FileLock

from trafficlab.files import replacing
from trafficlab.results import mlflow_view
from trafficlab.results.catalog import catalog
from trafficlab.results.run_folder import Run, all_runs
from trafficlab.shell import python_command
from trafficlab.tools import cache_dir

if TYPE_CHECKING:
    from trafficlab.results.tracking import Tracker

EXPERIMENT = "trafficlab"
DATABASE = "mlflow.db"
ARTIFACTS = "mlartifacts"
_LOCKED_WAIT_S = 3.0
_OTHER_SWEEP_WAIT_S = 120.0
_HURRY_S = 1.0
_FOR_THE_UI = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    # With its job runner and four workers, the UI takes about a minute to start on two cores.
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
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


def experiment_name(default: str = EXPERIMENT) -> str:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or default


def local_uri(out: Path) -> str:
    return _sqlite_uri(out / DATABASE)


def _sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"


def how_to_open(out: Path, experiment: str = EXPERIMENT) -> str:
    """The UI's front page is about traces, and does not lead to the runs, so this names their page."""
    uri, name = remote_uri(), experiment_name(experiment)
    page = _remote_page(out, name) if uri else _local_page(out, name)
    address = page or f", in the experiment {name}"
    if uri and uri.startswith("http"):
        return _without_password(uri).rstrip("/") + address
    store = _without_password(uri) if uri else local_uri(out)
    command = python_command(
        "mlflow", "ui", "--workers", "1", "--backend-store-uri", store, variables=_FOR_THE_UI
    )
    return f"{command}\n  then open http://127.0.0.1:5000{address}"


def _page_file(out: Path, experiment: str) -> Path:
    """Where the last sweep that reached this server noted its experiment's page."""
    place = f"{_without_password(remote_uri() or '')} {experiment}"
    return out / f".mlflow-page-{hashlib.sha256(place.encode()).hexdigest()[:12]}"


def _remote_page(out: Path, experiment: str) -> str:
    path = _page_file(out, experiment)
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _local_page(out: Path, experiment: str) -> str:
    """Read without MLflow, whose import takes seconds."""
    query = """SELECT experiments.experiment_id, key FROM experiments LEFT JOIN experiment_tags AS tags
        ON tags.experiment_id = experiments.experiment_id AND key = ? WHERE name = ?"""
    with contextlib.suppress(sqlite3.Error), _database(out) as database:
        for number, view in database.execute(query, (mlflow_view.TAG, experiment)):
            return mlflow_view.page(number, bool(view))
    return ""


def _database(out: Path) -> contextlib.closing[sqlite3.Connection]:
    uri = f"{(out / DATABASE).absolute().as_uri()}?mode=rw"
    return contextlib.closing(sqlite3.connect(uri, timeout=_LOCKED_WAIT_S, uri=True))


def _empty_store() -> Path:
    """Creating the tables takes seconds, and MLflow cannot open a store that was cut short, so copy one."""
    from mlflow import MlflowClient, __version__

    folder = cache_dir() / f"mlflow-{__version__}"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        if not (empty := folder / DATABASE).exists():
            made = folder / f"{uuid.uuid4().hex}.db"
            MlflowClient(_sqlite_uri(made), registry_uri=_sqlite_uri(made)).search_experiments()
            with replacing(empty) as draft:
                shutil.copyfile(made, draft)  # MLflow keeps it open, and Windows moves no open file.
            with contextlib.suppress(PermissionError):
                made.unlink()
    return empty


def follow_move(out: Path) -> None:
    """Point the store at its files, since MLflow keeps absolute paths. Fails quickly if it is locked."""
    new = (out / ARTIFACTS).as_uri()
    with _database(out) as database, database:
        database.execute("BEGIN IMMEDIATE")
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone():
            query = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE ?"
            for (old,) in set(database.execute(query, (f"file:%/{ARTIFACTS}",))) - {(new,)}:
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))


def _without_password(uri: str) -> str:
    netloc = urlsplit(uri).netloc
    return uri.replace(netloc, netloc.rpartition("@")[2], 1)


def _cause(error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    password = urlsplit(remote_uri() or "").password
    return (cause.replace(password, "...") if password else cause)[:300]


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
            with lock:  # Now too, since the sweep may be stopped.
                tracker.mark(self._standings())
            for run in chain(all_runs(self._out), iter(self._queue.get, None)):
                if self._hurry:
                    return
                try:
                    if not tracker.has(run):
                        with lock:
                            tracker.log(run)
                except Exception as error:  # A run that is damaged or refused must not hold up the rest.
                    self._problem = f"{run.folder.name}: {_cause(error)}"
                    tracker.check_alive()
            with lock:
                tracker.mark(standings := self._standings())
                page = tracker.share_view(entry.identity.scenario for entry in catalog(self._out))
                if remote_uri():
                    _page_file(self._out, experiment_name()).write_text(page, encoding="utf-8")
                elif tracker.has_all(standings):
                    self._stamp_file.write_text(self._stamp(standings), "utf-8")
        except Exception as error:
            self._problem = _cause(error)

    def _standings(self) -> dict[str, str]:
        """For the attempt of each run folder: current, stale or replaced."""
        listed = {entry.identity.name: "stale" if entry.stale else "current" for entry in catalog(self._out)}
        return {run.result.attempt: listed.get(run.identity.name, "replaced") for run in all_runs(self._out)}

    def _connect(self, lock: FileLock) -> Tracker:
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        from trafficlab.results.tracking import Tracker

        with lock:
            if uri := remote_uri():
                return Tracker(uri, experiment_name(), None)
            database = self._out / DATABASE
            if not database.exists():
                with replacing(database) as draft:
                    shutil.copyfile(_empty_store(), draft)
            follow_move(self._out)
            return Tracker(_sqlite_uri(database), experiment_name(), self._out / ARTIFACTS)

    def _is_up_to_date(self) -> bool:
        """Whether the runs and the database are as they were when they agreed. It saves MLflow's import."""
        try:
            return not remote_uri() and self._stamp_file.read_text("utf-8") == self._stamp(self._standings())
        except OSError:
            return False

    def _stamp(self, standings: dict[str, str]) -> str:
        status = (self._out / DATABASE).stat()
        facts = [self._out, status.st_size, status.st_mtime_ns, experiment_name(), standings]
        return hashlib.sha256(repr(facts).encode()).hexdigest()
