"""The settings of one run and of a sweep, and which of them a label shows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from trafficlab.errors import InputError
from trafficlab.llm.settings import LLMSettings
from trafficlab.simulation.world import StoredWorld, World

HANG_S = 60.0
MAX_REPEAT = 1_000_000
_NOT_SHOWN = ("controller", "scenario", "network", "seed", "repeat", "llm", "llm.max_parallel", "sensing")


@dataclass
class RunSettings(World):
    controller: Any = None
    """A dictionary of `_target_` (a class, a factory or its dotted name) and its arguments."""
    llm: LLMSettings = field(default_factory=LLMSettings)
    co2: bool = False
    """Whether to run SUMO's emission model, which takes time, for the column co2_g."""
    repeat: int = 0
    """Another number asks the model afresh on the same traffic."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self.repeat) is not int or not 0 <= self.repeat <= MAX_REPEAT:
            raise InputError(f"repeat must be a whole number from 0 to {MAX_REPEAT:,}, not {self.repeat}")


@dataclass
class SweepSettings(RunSettings, StoredWorld):
    hang_s: float = HANG_S
    """How long an episode may make no progress before it is stopped."""
    variants: list[Any] = field(default_factory=list)
    """Overrides, as one line or a mapping, each swept in turn, for an experiment that is no plain product."""


def check_seeds(seeds: Iterable[object]) -> None:
    for seed, count in Counter(map(str, seeds)).items():
        if count > 1:
            raise InputError(
                f"seed {seed} is given {count} times, but a seed always draws the same traffic. "
                "To ask a model afresh on it, use repeat=0,1"
            )


def shown(overrides: Iterable[str]) -> list[str]:
    """Those that a run's label has to show."""
    words = (word.lstrip("+").partition("=") for word in overrides)
    kept = (word for word in words if word[0] not in _NOT_SHOWN)
    return sorted(key + equals + value.removeprefix("'").removesuffix("'") for key, equals, value in kept)
