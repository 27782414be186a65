"""One run folder as one MLflow run. Importing this module takes seconds, so only `mirror` does, once."""

import os
import socket
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, ViewType
from mlflow.entities import Run as TrackedRun
from mlflow.exceptions import MlflowException

from trafficlab.llm.recording import Call, read_calls
from trafficlab.results.catalog import Entry
from trafficlab.results.run_folder import CALLS, NO_MODEL, Run, read_run
from trafficlab.results.table import RUN_COLUMNS, row
from trafficlab.results.traces import log_trace

EXPERIMENT = "trafficlab"
_MOST_POINTS = 240
_HEADLINES = ("delay_s", "travel_time_s", "ev_delay_s")
_ENDED = {"ok": "FINISHED", "degraded": "FINISHED", "failed": "FAILED"}


class Tracker:
    def __init__(self, uri: str, artifacts: Path | None) -> None:
        """`artifacts` is None for a store that others may use too, which then chooses where files go."""
        self._client = MlflowClient(uri, registry_uri=uri)
        self._uri = uri
        self._shared = artifacts is None
        self._experiment = self._find_experiment(artifacts)
        self._logged = {run.data.tags.get("attempt") for run in self._search("") if _is_complete(run)}

    def has(self, run: Run) -> bool:
        return run.result.attempt in self._logged

    def log(self, run: Run) -> None:
        """Leave one MLflow run for this hash. Safe to repeat after being cut short at any point."""
        if self.has(run) or read_run(run.folder) != run:  # Another sweep may have replaced it since.
            return
        result, origin = run.result, f"{socket.gethostname()}:{run.folder.parents[1]}"
        target = None
        for other in self._search(f"tags.hash = '{run.identity.hash}'"):
            tags = other.data.tags
            if tags.get("attempt") == result.attempt:
                target = other
            elif other.info.lifecycle_stage != "active":
                continue
            elif (
                self._shared
                and tags.get("out") != origin
                and tags.get("status") == "ok"
                and _is_complete(other)
            ):
                # Somebody else's record of the same run is not ours to drop.
                self._logged.add(result.attempt)
                return
            else:
                if not _is_complete(other):
                    self._client.set_terminated(other.info.run_id, "KILLED")
                self._client.delete_run(other.info.run_id)
        if target is None:
            started_ms = int(result.started_unix_s * 1000)
            target = self._client.create_run(self._experiment, started_ms, _tags(run, origin), _name(run))
        if not _is_complete(target):
            self._fill(target.info.run_id, run)
        self._logged.add(result.attempt)

    def _fill(self, run_id: str, run: Run) -> None:
        result, identity = run.result, run.identity
        finished_ms = int(result.finished_unix_s * 1000)
        readable = identity.llm != NO_MODEL and (run.folder / CALLS).exists()
        calls = read_calls(run.folder / CALLS) if readable else []
        points = [(name, value, 0) for name, value in result.metrics.items() if value is not None]
        points.sort(key=lambda point: point[0] != "delay_s")  # The compare view plots the first.
        # The charts open on whatever sorts first, which would be the Emergency role's calls.
        points += [(f"compare/{name}", value, 0) for name, value, _ in points if name in _HEADLINES]
        points += _over_time(run, calls)
        columns = row(Entry(identity, run))
        params = {name: value for name, value in _flat(result.settings) if not name.endswith("_target_")}
        params |= {name: columns[name] for name in RUN_COLUMNS}
        self._client.log_batch(
            run_id,
            [Metric(name, value, finished_ms, step) for name, value, step in points],
            [Param(name, str(value)[:6000]) for name, value in params.items() if value is not None],
            synchronous=True,
        )
        self._client.log_artifacts(run_id, str(run.folder))
        if calls and identity.llm != "rules":
            log_trace(self._uri, self._experiment, run_id, run, calls)
        self._client.set_terminated(run_id, _ENDED[result.status], finished_ms)

    def _find_experiment(self, artifacts: Path | None) -> str:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT
        experiment = self._client.get_experiment_by_name(name)
        if experiment is None:
            try:
                return self._client.create_experiment(name, artifacts.as_uri() if artifacts else None)
            except MlflowException:  # Another machine may have been quicker.
                if (experiment := self._client.get_experiment_by_name(name)) is None:
                    raise
        if experiment.lifecycle_stage != "active":
            raise MlflowException(
                f"The experiment {name} was deleted: restore it, or set MLFLOW_EXPERIMENT_NAME"
            )
        return str(experiment.experiment_id)

    def _search(self, condition: str) -> Iterator[TrackedRun]:
        token = None
        while True:
            page = self._client.search_runs(
                [self._experiment], condition, ViewType.ALL, 200, page_token=token
            )
            yield from page
            if not (token := page.token):
                return


def _is_complete(run: TrackedRun) -> bool:
    """A run that the user deleted in the UI stays deleted."""
    return bool(run.info.status != "RUNNING" or run.info.lifecycle_stage != "active")


def _name(run: Run) -> str:
    identity = run.identity
    mark = " (degraded)" if run.result.status == "degraded" else ""
    place = " ".join([identity.network, *(word[-40:] for word in identity.shared_overrides)])[:90]
    return f"{identity.label[:130]} / {identity.scenario} / seed {identity.seed} / {place}{mark}"


def _tags(run: Run, origin: str) -> dict[str, str]:
    identity, result = run.identity, run.result
    tags = {name: getattr(identity, name) for name in ("controller", "scenario", "network", "llm", "label")}
    tags |= {name: getattr(identity, name) for name in ("hash", "code", "group", "arm")}
    tags |= {"status": result.status, "attempt": result.attempt, "out": origin}
    tags |= {name: str(value) for name, value in _flat(result.settings) if name.endswith("_target_")}
    if result.error:
        tags |= {"error": result.error}
    return tags


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        name = prefix + "".join(letter if letter.isalnum() else "_" for letter in key)[:60]
        if isinstance(value, Mapping):
            yield from _flat(value, f"{name}.")
        else:
            yield name, value


def _over_time(run: Run, calls: list[Call]) -> Iterator[tuple[str, float, int]]:
    """The step is the simulated second."""
    queue = run.episode().get("queue", [])
    for time_s, halted in queue[:: len(queue) // _MOST_POINTS + 1]:
        yield "queue_vehicles", halted, int(time_s)
    fallbacks = 0
    totals = {}
    for count, call in enumerate(calls, 1):
        fallbacks += call.fell_back
        totals[int(call.time_s)] = (count, fallbacks)
    # Counted from the last, so that the series ends on the totals.
    for time_s in list(totals)[:: -(2 * len(totals) // _MOST_POINTS + 1)]:
        yield "llm_calls_so_far", totals[time_s][0], time_s
        if fallbacks:
            yield "llm_fallbacks_so_far", totals[time_s][1], time_s
