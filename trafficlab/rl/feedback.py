"""What agents observe and are rewarded for. Each is a class that an environment makes anew every episode."""

import inspect
from annotationlib import Format
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces

from trafficlab.controllers.base import Setup
from trafficlab.controllers.rl.features import FEATURES, LARGEST, Features
from trafficlab.errors import InputError
from trafficlab.network.model import Network
from trafficlab.observation import Floats, Observation


class Observer(Protocol):
    space: spaces.Space[Any]
    """Of one light's observation."""

    def __call__(self, observation: Observation) -> Any:
        """An array or a list, with an entry for every light of the network."""


class Reward(Protocol):
    def __call__(self, before: Observation, after: Observation) -> Any:
        """An array or a list, with a number for every light of the network."""


def check_maker(role: str, maker: Any) -> None:
    try:
        inspect.signature(maker, annotation_format=Format.FORWARDREF).bind("setup")
    except TypeError:
        raise InputError(
            f"{role} must be a class that is made from a Setup, not {maker!r}. See docs/learning.md"
        ) from None


def per_light(role: str, values: Any, network: Network) -> Any:
    """With an entry too few or too many, agents would silently get each other's."""
    listed = isinstance(values, list | tuple) or np.ndim(values) > 0
    if not listed or len(values) != len(network.lights):
        raise InputError(
            f"The {role} must return a list or an array with an entry for each of the network's "
            f"{len(network.lights)} lights, agent or not, in the order of setup.network.lights. "
            f"It returned {f'{len(values)} entries' if listed else f'a {type(values).__name__}'}"
        )
    return values


class PhaseFeatures:
    """What `controller=rl` sees: `FEATURES` for each phase in turn."""

    def __init__(self, setup: Setup) -> None:
        self._features = Features(setup)
        size = setup.network.most_phases * len(FEATURES)
        self.space: spaces.Space[Any] = spaces.Box(0, LARGEST, (size,), np.float32)

    def __call__(self, observation: Observation) -> np.ndarray:
        return self._features(observation).reshape(len(observation.signals), -1)


class LostTime:
    """Minus the minutes lost in a step by the vehicles that a light senses and the people who wait at it.

    A vehicle at a quarter of the speed limit loses three quarters of each second.
    """

    def __init__(self, setup: Setup, walker_weight: float = 1.0) -> None:
        links = setup.network.links
        self._walker_weight = walker_weight
        self._light = np.array([link.light for link in links])
        self._limit_mps = np.array(
            [max((move.speed_limit_mps for move in link.movements), default=1.0) for link in links]
        )

    def __call__(self, before: Observation, after: Observation) -> Floats:
        link, speed_mps = after.vehicles.link, after.vehicles.speed_mps
        losing = np.maximum(1 - speed_mps / self._limit_mps[link], 0)
        rate = np.bincount(self._light[link], losing, len(after.signals)).astype(np.float64)
        for walkers in after.walkers:
            rate[walkers.light] += self._walker_weight * walkers.people
        return rate * ((before.time_s - after.time_s) / 60)
