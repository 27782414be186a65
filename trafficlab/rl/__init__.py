"""Reinforcement-learning environments. Only `training` and its parts need the `rl` extra."""

import gymnasium

from trafficlab.rl.parallel import NetworkEnv
from trafficlab.rl.single import LightEnv

__all__ = ["LightEnv", "NetworkEnv"]

gymnasium.register("trafficlab/Light-v0", "trafficlab.rl:LightEnv")
