"""Which runs get a viewer."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from trafficlab.errors import InputError
from trafficlab.results.catalog import Entry
from trafficlab.results.run_folder import NO_MODEL, Run, all_runs
from trafficlab.viewer.playback import vehicle_seconds

MOST_UNASKED = 3
FIRST_VEHICLE_SECONDS = 600_000
"""An hour of a busy district, which takes a few seconds to rebuild."""
ALL_VEHICLE_SECONDS = 250_000


def representative(entries: Sequence[Entry]) -> list[Run]:
    """The run with the most to show, and its rivals on the same traffic, while that stays cheap."""

    def interest(run: Run) -> tuple[object, ...]:
        identity, has_evs = run.identity, run.result.metrics.get("ev_delay_s") is not None
        by_model = identity.llm not in (NO_MODEL, "rules")
        return identity.controller.startswith("team"), by_model, has_evs, -identity.seed

    cheap = [run for run in _finished(entries) if vehicle_seconds(run) <= FIRST_VEHICLE_SECONDS]
    if not cheap:
        return []
    first = max(cheap, key=interest)
    traffic = first.identity.group, first.identity.seed
    rivals = [run for run in cheap if (run.identity.group, run.identity.seed) == traffic and run is not first]
    count = int(ALL_VEHICLE_SECONDS // max(vehicle_seconds(first), 1))
    return [first, *rivals][: min(max(count, 1), MOST_UNASKED)]


def named(out: Path, entries: Sequence[Entry], view: str) -> list[Run]:
    """`view` is `all`, `none`, a pattern over the names of runs, or one run's name, hash or folder."""
    if view == "none":
        return []
    pattern = "*" if view == "all" else Path(view).name
    runs = [run for run in _finished(entries) if fnmatchcase(run.folder.name, pattern)]
    # One that a newer run has replaced in the report can still be named.
    runs = runs or [run for run in all_runs(out) if pattern in (run.folder.name, run.identity.hash)]
    if not runs and view != "all":
        raise InputError(
            f"view={view} names no finished run in {out / 'runs'}. Give a folder's name, "
            "a pattern such as 'view=*emergency-team-seed0*', all or none."
        )
    return runs


def _finished(entries: Sequence[Entry]) -> list[Run]:
    return [entry.run for entry in entries if entry.run and entry.status != "failed"]
