"""The settings of a tuning."""

from dataclasses import dataclass, field
from typing import Any

from trafficlab.errors import InputError
from trafficlab.llm.settings import LLMSettings
from trafficlab.parts.checks import check_range, not_one_of
from trafficlab.results.columns import NUMERIC_COLUMNS
from trafficlab.simulation.world import StoredWorld
from trafficlab.sweep.settings import HANG_S, RunSettings

MAX_TRIALS = 10_000
_MORE_IS_BETTER = ("arrived", "throughput_vph")


@dataclass
class TuneSettings(RunSettings, StoredWorld):
    """`seed` draws the trials. The traffic's seeds are the two lists, which benchmarks do not use."""

    llm: LLMSettings = field(default_factory=lambda: LLMSettings(backend="rules"))
    """A model is paid for in every trial, so it has to be asked for."""
    trials: int = 30
    """How many sets of settings are tried."""
    objective: str = "delay_s"
    """A numeric column of results.csv."""
    maximize: bool | None = None
    """By default true for `arrived` and `throughput_vph` alone."""
    space: dict[str, Any] = field(default_factory=dict)
    """Replaces the controller's own, as in {lead: [0, 10]}."""
    networks: list[str] = field(default_factory=list)
    """Names or files to tune over together, in place of `network`."""
    scenarios: list[str] = field(default_factory=list)
    """Names to tune over together, in place of `scenario`."""
    tuning_seeds: list[int] = field(default_factory=lambda: [2000, 2001, 2002])
    """A trial that does badly on the first is dropped."""
    validation_seeds: list[int] = field(default_factory=lambda: [3000, 3001, 3002, 3003, 3004, 3005])
    """Only the winner and the untuned controller meet these."""
    together: int = 4
    """Trials proposed at once, so raise it to fill more cores."""
    n_jobs: int = -1
    """Episodes at once, with -1 for one a core."""
    hang_s: float = HANG_S
    """An episode that makes no progress for this long is stopped."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.objective not in NUMERIC_COLUMNS:
            raise not_one_of(f"There is no objective={self.objective}", self.objective, NUMERIC_COLUMNS)
        check_range("trials", self.trials, 1, MAX_TRIALS)
        check_range("together", self.together, 1, MAX_TRIALS)
        if not self.tuning_seeds or len(self.validation_seeds) < 2:
            raise InputError("Tuning needs one of tuning_seeds, and two validation_seeds for an interval")
        seeds = self.tuning_seeds + self.validation_seeds
        if len(set(seeds)) < len(seeds):
            raise InputError("No seed may stand twice in tuning_seeds and validation_seeds together")

    @property
    def sign(self) -> int:
        """1 if more of the objective is better, and else -1."""
        return 1 if (self.objective in _MORE_IS_BETTER if self.maximize is None else self.maximize) else -1
