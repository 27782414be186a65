"""Run candidates on the tuning's networks and scenarios, and score them against the untuned controller."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from trafficlab.errors import InputError, TrafficlabError
from trafficlab.sweep.evaluation import evaluate
from trafficlab.sweep.settings import RunSettings
from trafficlab.tuning.settings import TuneSettings

UNTUNED = "untuned"
CASE = "group"
"""Runs of one network and scenario share it."""
_NEEDS = {
    "co2_g": ": add co2=true",
    **dict.fromkeys(("ev_delay_s", "ev_travel_time_s"), ": it needs EVs, as in scenario=emergency"),
    "event_delay_s": ": it needs announced events, as in scenario=dispatch",
}


@dataclass(frozen=True)
class Score:
    gains: dict[int, float]
    """For each seed, the share of the untuned mean by which it is better, averaged over the cases."""
    rows: pd.DataFrame
    problem: str = ""
    """Why there are no gains."""

    @property
    def gain(self) -> float:
        return sum(self.gains.values()) / len(self.gains)


class Judge:
    def __init__(self, settings: TuneSettings, out: Path, folders: Sequence[Path] = ()) -> None:
        self._settings, self._out, self._folders = settings, out, folders
        self._world = {field.name: vars(settings)[field.name] for field in fields(RunSettings)}
        del self._world["controller"], self._world["seed"]
        self._world["network"] = settings.networks or settings.network
        self._scenarios = settings.scenarios or self._world["scenario"]
        del self._world["scenario"]
        self._untuned: dict[int, pd.DataFrame] = {}

    def untuned(self, seeds: Sequence[int]) -> pd.DataFrame:
        if missing := [seed for seed in seeds if seed not in self._untuned]:
            rows = self._run({UNTUNED: self._settings.controller}, missing)
            if problem := self._problem(rows):
                kind = TrafficlabError if rows.error.any() else InputError
                raise kind(f"The untuned controller cannot be scored: {problem}")
            self._untuned |= dict(iter(rows.groupby("seed")))
        return pd.concat([self._untuned[seed] for seed in seeds])

    def score(
        self, candidates: Mapping[str, Any], seeds: Sequence[int], scale_on: Sequence[int]
    ) -> dict[str, Score]:
        """Each case counts alike, as a share of its untuned mean on the seeds `scale_on`."""
        objective = self._settings.objective
        scale = self.untuned(scale_on).groupby(CASE)[objective].mean().abs().replace(0, 1)
        untuned = self.untuned(seeds).set_index([CASE, "seed"])[objective]
        scores = {}
        for name, rows in self._run(candidates, seeds).groupby("controller") if candidates else ():
            change = (rows.set_index([CASE, "seed"])[objective] - untuned).div(scale, level=CASE)
            gains = (self._settings.sign * change).groupby("seed").mean().to_dict()
            problem = self._problem(rows)
            scores[name] = Score({} if problem else gains, rows, problem)
        return scores

    def _problem(self, rows: pd.DataFrame) -> str:
        for row in rows.to_dict("records"):
            place = f"{row['network']}, {row['scenario']}, seed {row['seed']}"
            if row["status"] not in ("ok", "suspect"):
                return f"{row['status']} on {place}" + (f": {row['error']}" if row["error"] else "")
            if pd.isna(row[objective := self._settings.objective]):
                return f"{objective} is empty on {place}{_NEEDS.get(objective, '')}"
        return ""

    def _run(self, controllers: Mapping[str, Any], seeds: Sequence[int]) -> pd.DataFrame:
        settings = self._settings
        rows = evaluate(
            controllers,
            self._scenarios,
            seeds,
            out=self._out,
            config_dir=self._folders,
            n_jobs=settings.n_jobs,
            force=settings.force,
            hang_s=settings.hang_s,
            quiet=True,
            **self._world,
        )
        return rows
