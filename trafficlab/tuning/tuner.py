"""A tuning from start to end: search, validate the winner on other seeds, and write it as a config."""

import pkgutil
import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from trafficlab.errors import InputError, TrafficlabError
from trafficlab.files import replacing
from trafficlab.fingerprint import digest_of
from trafficlab.parts import preload_all, slow_starts
from trafficlab.parts.constructors import spelled_out
from trafficlab.redaction import redact
from trafficlab.results.curves import Curves
from trafficlab.results.statistics import Difference, paired
from trafficlab.sheets import write_csv
from trafficlab.simulation.world import World
from trafficlab.sweep.evaluation import merged
from trafficlab.sweep.facts import build_controller
from trafficlab.sweep.plan import Planner
from trafficlab.tuning.judge import CASE, Judge
from trafficlab.tuning.search import Trial, search
from trafficlab.tuning.settings import TuneSettings
from trafficlab.tuning.space import Space

EXPERIMENT = "trafficlab-tuning"
_NO_PART_OF_A_RESULT = ("out", "force", "n_jobs", "hang_s")


@dataclass(frozen=True)
class Outcome:
    values: dict[str, Any]
    """What was changed. Empty if nothing beat the untuned controller."""
    gain: Difference
    """On the validation seeds, as a share of the untuned mean."""
    cases: pd.DataFrame
    """For each network and scenario, the objective's mean `untuned` and `tuned` on those seeds."""
    suspect: int
    """How many of those runs may not measure the controller."""

    @property
    def verdict(self) -> str:
        if not self.values:
            return "No trial beat the untuned settings, so those are kept."
        assert self.gain.interval
        low, high = self.gain.interval
        word = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
        if self.suspect:
            word = f"no verdict, as {self.suspect} of the runs are suspect"
        return (
            f"Gain on {len(self.gain.by_seed)} seeds that it was not tuned on: {self.gain.difference:+.1%} "
            f"(95% interval {low:+.1%} to {high:+.1%}): {word}."
        )


def _numbers(values: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in values.items() if isinstance(value, int | float)}


def _write_config(path: Path, comment: str, config: dict[str, Any]) -> None:
    text = yaml.safe_dump(redact(spelled_out(config)), sort_keys=False, allow_unicode=True)
    with replacing(path) as draft:
        draft.write_text(f"# {comment}\n{text}", encoding="utf-8")


class Tuner:
    """Its runs go to `out/tuning`, apart from those that a report on `out` compares."""

    def __init__(self, settings: TuneSettings, name: str, folders: Sequence[Path] = ()) -> None:
        self._settings = settings
        self.out = Planner(Path(settings.out), settings.hang_s).out
        self.name = re.sub(r"\W", "_", name) + "_tuned"
        self.config_file = self.out / "tuned" / "controller" / f"{self.name}.yaml"
        self._runs = self.out / "tuning"
        self._judge = Judge(settings, self._runs, folders)
        self._controller = build_controller(settings.controller)
        self._space = None if self._controller.own_search else Space(settings.controller, settings.space)
        if not self._space and (settings.networks or settings.scenarios or settings.space):
            raise InputError(f"{name} brings its own search, which takes no networks, scenarios or space")
        self.has_trials = bool(self._space)
        self.trials: list[Trial] = []
        self.mlflow_problem = ""

    @property
    def best(self) -> Trial | None:
        complete = [trial for trial in self.trials if trial.status == "complete" and (trial.gain or 0) > 0]
        return max(complete, key=lambda trial: trial.gain or 0, default=None)

    def run(
        self,
        on_trial: Callable[[Trial], None] = lambda _trial: None,
        say: Callable[[str], None] = lambda _text: None,
    ) -> Outcome:
        settings = self._settings
        if note := slow_starts(self._controller):
            say(note)
        preload_all(self._controller)  # Here, so that the workers of every batch share it.
        untuned = self._judge.untuned(settings.tuning_seeds)
        about = {key: value for key, value in asdict(settings).items() if key not in _NO_PART_OF_A_RESULT}
        key = digest_of(about, sorted(untuned.run_dir))
        self.folder = self._runs / "studies" / f"{self.name}-{key}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config_file.parent.mkdir(parents=True, exist_ok=True)
        searched = (
            {name: str(each) for name, each in self._space.distributions.items()} if self._space else {}
        )
        params = pd.json_normalize(redact(about | {"space": searched})).iloc[0].to_dict()
        curves = Curves(self.out, EXPERIMENT, self.name, uuid.uuid4().hex if settings.force else key, params)
        rounds: list[dict[str, float]] = []
        status = "FAILED"
        try:
            for trials in search(settings, self._space, self._judge) if self._space else ():
                for trial in trials:
                    self.trials.append(trial)
                    rounds.append(self._round(trial))
                    on_trial(trial)
                self._write_trials()
                curves.log(rounds, "round", [], "RUNNING")
            outcome = self._validate(*self._winner(say))
            assert outcome.gain.interval
            numbers = outcome.gain.difference, *outcome.gain.interval
            names = "validation_gain", "validation_gain_low", "validation_gain_high"
            last = {f"tuned/{name}": value for name, value in outcome.values.items()}
            rounds.append(
                _numbers({"round": len(rounds) + 1, **dict(zip(names, numbers, strict=True)), **last})
            )
            status = "FINISHED"
            return outcome
        except KeyboardInterrupt:
            status = "KILLED"
            raise
        finally:
            if rounds:
                curves.log(rounds, "round", sorted(self.folder.iterdir()), status)
            self.mlflow_problem = curves.problem

    def write_untuned(self) -> str:
        """Keep the settings that the search began with as a config beside its result. Returns its name."""
        path = self.config_file.with_stem(self.name.removesuffix("tuned") + "untuned")
        _write_config(path, f"What {self.name} was tuned from.", self._settings.controller)
        return path.stem

    def _winner(self, say: Callable[[str], None]) -> tuple[dict[str, Any], dict[str, Any]]:
        """What it changes, and its config."""
        settings = self._settings
        if self._space:
            if all(trial.status == "failed" for trial in self.trials):
                raise TrafficlabError(f"Every trial failed. The first: {self.trials[0].note}")
            values = self.best.values if self.best else {}
            return values, self._space.configured(values)
        world = World(**{field.name: vars(settings)[field.name] for field in fields(World)})
        own_search = pkgutil.resolve_name(self._controller.own_search)
        store, folder = self._runs / "inputs", self.config_file.parent
        values = own_search(world, settings.controller, settings.tuning_seeds, store, folder, say)
        return values, merged(settings.controller, values)

    def _validate(self, values: dict[str, Any], config: dict[str, Any]) -> Outcome:
        seeds, objective = self._settings.validation_seeds, self._settings.objective
        untuned = tuned = self._judge.untuned(seeds)
        gains = dict.fromkeys(seeds, 0.0)
        if values:
            (score,) = self._judge.score({self.name: config}, seeds, seeds).values()
            if score.problem:
                raise TrafficlabError(
                    f"The best settings, {values}, do not hold on other seeds: {score.problem}"
                )
            tuned, gains = score.rows, score.gains
        cases = untuned.groupby(CASE, sort=False).agg(
            network=("network", "first"),
            scenario=("scenario", "first"),
            overrides=("overrides", "first"),
            untuned=(objective, "mean"),
        )
        cases["tuned"] = tuned.groupby(CASE)[objective].mean()
        gain = paired(gains, dict.fromkeys(seeds, 0.0))
        assert gain
        outcome = Outcome(
            values, gain, cases, sum((rows.status == "suspect").sum() for rows in (untuned, tuned))
        )
        # The copy beside the trials outlasts the next tuning of this controller.
        for path in (self.config_file, self.folder / self.config_file.name):
            _write_config(path, f"Tuned for {objective}. {outcome.verdict}", config)
        write_csv(self.folder / "validation.csv", list(cases), cases.to_dict("records"))
        return outcome

    def _round(self, trial: Trial) -> dict[str, float]:
        numbers = {f"values/{key}": value for key, value in trial.values.items()}
        numbers |= {
            "round": trial.number,
            "gain": trial.gain,
            "best_gain": self.best.gain if self.best else 0,
        }
        return _numbers(numbers)

    def _write_trials(self) -> None:
        columns = "number", "status", "gain", *self.trials[0].values, "note"
        write_csv(self.folder / "trials.csv", columns, [trial.values | vars(trial) for trial in self.trials])
