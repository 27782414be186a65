"""Runs, trips and calls as pandas frames.

Each function takes the `out` folder of a sweep, or one run's folder. Keyword arguments choose runs by a
column of `runs`, with one value or a list: `trips("outputs", controller=["mp", "team"], seed=0)`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from trafficlab.errors import InputError
from trafficlab.llm.recording import Call, read_calls
from trafficlab.results import statistics, table
from trafficlab.results.catalog import Entry, catalog
from trafficlab.results.run_folder import CALLS, TRIPINFO, Run, read_run
from trafficlab.tools import top_elements

__all__ = ["calls", "comparison", "runs", "trips"]

_RUN_COLUMNS = (*table.COLUMNS, "label", "llm_model", "group", "arm", "error")
_KEYS = ("run_dir", "network", "scenario", "controller", "label", "llm", "seed", "status")
_TRIP_COLUMNS = ("id", "kind", "type", "depart_s", "arrived", "travel_time_s", "waiting_time_s", "delay_s")
_TOKENS = ("input", "output", "thinking")
_CALL_FIELDS = (
    *("number", "time_s", "role", "trigger", "backend", "model", "think", "outcome", "fell_back", "error"),
    *("latency_s", "cost_usd", "retries", "reused", "changed_s", "instructions", "prompt", "reply"),
)
_CALL_COLUMNS = (*_CALL_FIELDS, *(f"{name}_tokens" for name in _TOKENS), "directives", "clipped", "useful")


def runs(source: str | Path, **where: Any) -> pd.DataFrame:
    """The rows of results.csv, and the runs that are missing. Average only within one `group` and `arm`."""
    frame = pd.DataFrame([_row(entry) for entry in _entries(source, where)], columns=_RUN_COLUMNS)
    return frame.astype(dict.fromkeys(table.TRAFFIC_COLUMNS + table.MODEL_COLUMNS, float))


def comparison(source: str | Path, baseline: str | None = None, **where: Any) -> pd.DataFrame:
    """The rows of the report's comparison.csv."""
    studies = statistics.studies(_entries(source, where), baseline)
    rows = [row for study in studies for row in statistics.comparison_rows(study)]
    frame = pd.DataFrame(rows, columns=statistics.COMPARISON_COLUMNS)
    return frame.astype(dict.fromkeys(("mean", "difference", "ci_low", "ci_high"), float))


def trips(source: str | Path, **where: Any) -> pd.DataFrame:
    """A row for each vehicle that was due to leave and each walker, with times as results.csv has them."""
    rows = [
        (*keys, *trip)
        for keys, run in _stored(source, where)
        if run.result.status != "failed"
        for trip in _trips(run)
    ]
    return pd.DataFrame(rows, columns=_KEYS + _TRIP_COLUMNS)


def calls(source: str | Path, **where: Any) -> pd.DataFrame:
    """A row for each call, those of failed runs too. `source` may also be a recording's file."""
    if (path := Path(source).expanduser()).is_file():
        if where:
            raise InputError(f"{path} is one recording, so there are no runs to choose from")
        frame = pd.DataFrame(map(_call, read_calls(path)), columns=_CALL_COLUMNS)
    else:
        rows = [
            (*keys, *_call(call))
            for keys, run in _stored(source, where)
            if (run.folder / CALLS).exists()
            for call in read_calls(run.folder / CALLS)
        ]
        frame = pd.DataFrame(rows, columns=_KEYS + _CALL_COLUMNS)
    return frame.astype(dict.fromkeys(("latency_s", "cost_usd", *(f"{n}_tokens" for n in _TOKENS)), float))


def _row(entry: Entry) -> dict[str, Any]:
    names = {name: getattr(entry.identity, name) for name in ("label", "llm_model", "group", "arm")}
    return table.row(entry) | names | {"error": entry.run.result.error if entry.run else ""}


def _entries(source: str | Path, where: dict[str, Any]) -> list[Entry]:
    folder = Path(source).expanduser()
    entries = [Entry(run.identity, run)] if (run := read_run(folder)) else catalog(folder)
    if not entries:
        raise InputError(f"{folder} holds no runs. Give the `out` of a sweep, or one run's folder.")
    for name, wanted in where.items():
        if name not in _RUN_COLUMNS:
            raise InputError(f"Runs have no column {name!r}. They have {', '.join(_RUN_COLUMNS)}.")
        allowed = set(wanted) if pd.api.types.is_list_like(wanted) else {wanted}
        entries = [entry for entry in entries if _row(entry)[name] in allowed]
    return entries


def _stored(source: str | Path, where: dict[str, Any]) -> Iterator[tuple[list[Any], Run]]:
    for entry in _entries(source, where):
        if entry.run:
            yield list(map(_row(entry).get, _KEYS)), entry.run


def _trips(run: Run) -> Iterator[tuple[object, ...]]:
    ev_types = run.episode()["ev_types"]
    for element in top_elements(run.folder / TRIPINFO):
        row = element.attrib
        depart_s = float(row["depart"]) if float(row["depart"]) >= 0 else None
        if element.tag == "tripinfo" and row["vType"] != "incident":
            own_type = row["vType"].removesuffix(f"@{row['id']}")
            kind, parts = "ev" if own_type in ev_types else "vehicle", [element]
        elif element.tag == "personinfo" and depart_s is not None and (parts := element.findall("walk")):
            kind, own_type = "walker", row["type"]
        else:
            continue
        times_s = (
            float(row.get("departDelay", 0)) + sum(max(0.0, float(part.attrib[name])) for part in parts)
            for name in ("duration", "waitingTime", "timeLoss")
        )
        yield row["id"], kind, own_type, depart_s, float(parts[-1].attrib["arrival"]) >= 0, *times_s


def _call(call: Call) -> tuple[object, ...]:
    fields = (getattr(call, name) for name in _CALL_FIELDS)
    tokens = (getattr(call.tokens, name, None) for name in _TOKENS)
    return *fields, *tokens, len(call.directives), len(call.clipped), call.changed_s > 0
