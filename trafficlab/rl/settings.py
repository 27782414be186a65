"""The settings of a training."""

import math
from dataclasses import dataclass, field

from trafficlab.errors import InputError
from trafficlab.parts.checks import check_range
from trafficlab.rl.episodes import FIRST_DRAWN_SEED
from trafficlab.scenarios.settings import MAX_DURATION_S
from trafficlab.simulation.world import StoredWorld

FIRST_VALIDATION_SEED = 100


def _check(settings: object, prefix: str = "", **ranges: tuple[float, float]) -> None:
    for key, (least, most) in ranges.items():
        value = getattr(settings, key)
        for each in value if isinstance(value, list) else [value]:
            check_range(prefix + key, each, least, most)
        if value == []:
            raise InputError(f"{prefix}{key} must not be empty")


@dataclass
class PPOSettings:
    """Named as in Stable-Baselines3."""

    learning_rate: float = 1.5e-3
    """In the first round. It falls in equal steps toward 0."""
    n_steps: int = 1024
    batch_size: int = 512
    n_epochs: int = 4
    gamma: float = 0.98
    gae_lambda: float = 0.9
    clip_range: float = 0.2
    ent_coef: float = 0.003
    net_arch: list[int] = field(default_factory=lambda: [64, 32])

    def __post_init__(self) -> None:
        _check(self, "ppo.", learning_rate=(1e-9, 1), gamma=(0, 1), gae_lambda=(0, 1), clip_range=(0.001, 1))
        _check(self, "ppo.", n_steps=(2, 100_000), batch_size=(2, 100_000), n_epochs=(1, 1000))
        _check(self, "ppo.", ent_coef=(0, 10), net_arch=(1, 1024))
        if len(self.net_arch) > 8:
            raise InputError(f"ppo.net_arch may have 8 layers, not {len(self.net_arch)}")


@dataclass
class TrainSettings(StoredWorld):
    rounds: int = 8
    """Each is `round_s` of training, a validation and a checkpoint."""
    round_s: int = 15_360
    """Simulated seconds, rounded up to whole rollouts. With a .sumocfg, at least one whole episode."""
    episode_s: float = 900.0
    """Training episodes of generated traffic are cut to this, to meet more levels of demand."""
    demand_range: list[float] = field(default_factory=lambda: [0.5, 1.4])
    """Each of them multiplies the demand by a number drawn from this range."""
    decision_s: int = 1
    walker_weight: float = 1.0
    """What a second of a person's wait costs, in seconds lost by a vehicle."""
    validation_seeds: list[int] = field(default_factory=lambda: [1000, 1001])
    ppo: PPOSettings = field(default_factory=PPOSettings)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check(self, rounds=(1, 100_000), round_s=(1, 10**9), decision_s=(1, 60))
        _check(self, episode_s=(1, math.floor(MAX_DURATION_S)), demand_range=(0.1, 5), walker_weight=(0, 100))
        _check(self, validation_seeds=(FIRST_VALIDATION_SEED, FIRST_DRAWN_SEED - 1))
        if len(self.demand_range) != 2 or self.demand_range != sorted(self.demand_range):
            raise InputError(f"demand_range must be [least,most], not {self.demand_range}")
