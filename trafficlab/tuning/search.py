"""Optuna proposes settings, a few at a time, and each set that survives its first seed meets the others.

Nothing but the runs is stored. The proposals follow from the seed and the earlier scores, so a search that
is repeated retraces its steps through finished runs, and carries on where it stopped.
"""

import contextlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.trial import TrialState

from trafficlab.errors import InputError
from trafficlab.sweep.facts import build_controller
from trafficlab.tuning.judge import Judge, Score
from trafficlab.tuning.settings import TuneSettings
from trafficlab.tuning.space import Space, rounded

_RANDOM_TRIALS = 8
_KEPT_PERCENT = 25.0
"""The median would drop few, since the poor trials of the start keep it low."""


@dataclass
class Trial:
    number: int
    values: dict[str, Any]
    status: str = "failed"
    """Or `dropped` after the first seed, or `complete`."""
    gain: float | None = None
    """On the seeds that it met."""
    note: str = ""

    @property
    def name(self) -> str:
        return f"trial{self.number}"

    def take(self, score: Score, earlier_seeds: int) -> None:
        total = (self.gain or 0.0) * earlier_seeds + sum(score.gains.values())
        self.gain = None if score.problem else total / (earlier_seeds + len(score.gains))
        self.note = score.problem


def search(settings: TuneSettings, space: Space, judge: Judge) -> Iterator[list[Trial]]:
    """Yields the trials as each batch ends."""
    study, seeds = _study(settings.seed, space), settings.tuning_seeds
    for done in range(0, settings.trials, settings.together):
        numbers = range(done + 1, min(done + settings.together, settings.trials) + 1)
        asked = {number: study.ask(space.distributions) for number in numbers}
        trials = [Trial(number, rounded(each.params, space.distributions)) for number, each in asked.items()]
        alive = [trial for trial in trials if _can_be_built(trial, space)]
        for met, stage in enumerate(filter(None, (seeds[:1], seeds[1:]))):
            scores = judge.score(
                {trial.name: space.configured(trial.values) for trial in alive}, stage, seeds
            )
            for trial in alive:
                trial.take(scores[trial.name], met)
                if trial.gain is not None and met == 0 and len(seeds) > 1:
                    asked[trial.number].report(trial.gain, 0)
                    trial.status = "dropped" if asked[trial.number].should_prune() else trial.status
            alive = [trial for trial in alive if trial.gain is not None and trial.status != "dropped"]
        for trial in alive:
            trial.status = "complete"
        for trial in trials:
            # A failure counts as dropped with no score, which steers the sampler away from it.
            state = TrialState.COMPLETE if trial.status == "complete" else TrialState.PRUNED
            study.tell(asked[trial.number], trial.gain if state == TrialState.COMPLETE else None, state)
        yield trials


def _study(seed: int, space: Space) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=_RANDOM_TRIALS, multivariate=True, constant_liar=True
        )
    pruner = optuna.pruners.PercentilePruner(_KEPT_PERCENT, n_startup_trials=1)
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    with contextlib.suppress(
        ValueError, TypeError
    ):  # The untuned values are unknown, or lie outside the space.
        known = {"params": space.start, "distributions": space.distributions, "intermediate_values": {0: 0.0}}
        study.add_trial(optuna.trial.create_trial(value=0.0, **known))  # type: ignore[arg-type]
    return study


def _can_be_built(trial: Trial, space: Space) -> bool:
    try:
        build_controller(space.configured(trial.values))
    except InputError as error:
        trial.note = str(error)
    return not trial.note
