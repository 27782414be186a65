"""Find the recording that a replayed run follows."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from trafficlab.errors import InputError
from trafficlab.llm.accounting import answered_by, read_calls
from trafficlab.results.run_folder import CALLS, NO_MODEL, Run, all_runs


@dataclass(frozen=True)
class Recording:
    path: Path
    backend: str
    model: str | None


class Recordings:
    """`llm.source` is an earlier `out` to search, or one run's folder or calls.jsonl to take as it is."""

    def __init__(self, source: str) -> None:
        self._source = Path(source)
        self._runs: dict[str, list[Run]] = defaultdict(list)
        for run in all_runs(self._source):
            if run.identity.llm != NO_MODEL and run.result.status != "failed":
                self._runs[run.identity.episode_key].append(run)

    def find(self, episode_key: str, model: str | None, wanted: str) -> Recording:
        for path in (self._source, self._source / CALLS):
            if path.is_file():
                return Recording(path, *(answered_by(read_calls(path)) or ("replay", None)))
        runs = [run for run in self._runs[episode_key] if model in (None, run.identity.llm_model)]
        if not runs:
            raise InputError(
                f"llm.source={self._source} has no recording of {wanted}"
                f"{f' llm.model={model}' if model else ''} with this network, demand, timing, duration and "
                "controller arguments, so the replay would diverge from its first call"
            )
        # `rules` needs no recording, and a replay only repeats another, so either is the last resort.
        runs = [run for run in runs if run.identity.llm != "rules"] or runs
        runs = [run for run in runs if "llm=replay" not in run.identity.overrides] or runs
        newest = {run.identity.settings_key: run for run in sorted(runs, key=lambda run: run.result.attempt)}
        if len(newest) > 1:
            choices = "; ".join(f"{run.folder} ({run.identity.label})" for run in newest.values())
            raise InputError(
                f"llm.source has {len(newest)} recordings of {wanted}. "
                f"Choose with llm.model, or give one run's folder as llm.source: {choices}"
            )
        (run,) = newest.values()
        return Recording(run.folder / CALLS, run.identity.llm, run.identity.llm_model or None)
