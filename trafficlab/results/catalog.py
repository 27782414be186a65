"""What an `out` folder holds now: the runs that sweeps asked for, and the newest of each."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from trafficlab.results.run_folder import FORMAT, Identity, Run, all_runs, read_versioned

SWEEP = "sweep.json"


@dataclass(frozen=True)
class SweepRecord:
    """The contents of sweeps/<id>/sweep.json, written before the first run starts."""

    command: str
    started_unix_s: float
    runs: tuple[Identity, ...]
    format: int = FORMAT


@dataclass(frozen=True)
class Entry:
    identity: Identity
    run: Run | None
    """None if it was asked for and has not ended."""

    @property
    def status(self) -> str:
        """`ok`, `degraded`, `failed` or `missing`."""
        return self.run.result.status if self.run else "missing"

    def metric(self, name: str) -> float | None:
        return self.run.result.metrics.get(name) if self.run else None


_SWEEP = TypeAdapter(SweepRecord)


def sweeps(out: Path) -> list[SweepRecord]:
    """Oldest first."""
    records = [read_versioned(path, _SWEEP) for path in out.glob(f"sweeps/*/{SWEEP}")]
    return sorted(filter(None, records), key=lambda record: record.started_unix_s)


def catalog(out: Path) -> list[Entry]:
    """One entry for each set of settings: its newest run, or a missing one if it never had any.

    A run is as new as the last sweep that asked for it, so that undoing a change to the code brings
    the earlier run back.
    """
    runs = {run.identity.name: run for run in all_runs(out)}
    asked = [(run.result.started_unix_s, run.identity) for run in runs.values()]
    asked += [(sweep.started_unix_s, identity) for sweep in sweeps(out) for identity in sweep.runs]
    entries: dict[str, Entry] = {}
    for _, identity in sorted(asked, key=lambda pair: (pair[1].name in runs, pair[0])):
        entries[identity.settings_key] = Entry(identity, runs.get(identity.name))
    # A network that was moved gives new settings to the same run.
    return sorted({entry.identity.name: entry for entry in entries.values()}.values(), key=_order)


def _order(entry: Entry) -> tuple[str | int, ...]:
    run = entry.identity
    return run.network, " ".join(run.shared_overrides), run.scenario, run.label, run.seed
