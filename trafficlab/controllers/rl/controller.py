"""Run a policy file."""

from pathlib import Path

import numpy as np

from trafficlab.controllers.base import Controller, Setup
from trafficlab.controllers.rl.features import Features, Masks
from trafficlab.controllers.rl.policy import SHIPPED, load_policy
from trafficlab.observation import Observation


class Learned(Controller):
    """Every second, each light asks for the phase that the policy scores highest.

    Args:
        policy: A policy.npz from `pipelines.train`. By default, the one that we ship.
    """

    def __init__(self, policy: str | None = None) -> None:
        self._path = SHIPPED if policy is None else Path(policy).expanduser()
        self._policy = load_policy(self._path)

    def input_files(self) -> list[Path]:
        return [self._path]

    def start(self, setup: Setup) -> None:
        super().start(setup)
        self._features, self._masks = Features(setup), Masks(setup)

    def decide(self, observation: Observation) -> list[int]:
        scores = self._policy.scores(self._features(observation))
        return np.where(self._masks(observation), scores, -np.inf).argmax(axis=1).tolist()
