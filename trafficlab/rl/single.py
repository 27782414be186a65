"""A Gymnasium environment for one light."""

from typing import Any

import gymnasium
import numpy as np

from trafficlab.errors import InputError, TrafficlabError
from trafficlab.rl.parallel import NetworkEnv


class LightEnv(gymnasium.Env[Any, Any]):
    """One light is the agent, by default the first. The other arguments are those of `NetworkEnv`."""

    def __init__(
        self, *arguments: Any, light: str | None = None, render_mode: str | None = None, **settings: Any
    ) -> None:
        if render_mode is not None:
            raise InputError("There are no render modes. To watch an episode, pass simulator='gui'")
        self.parallel = NetworkEnv(*arguments, **settings)
        self.light = self.parallel.possible_agents[0] if light is None else light
        self.parallel.choose_agents([self.light])
        self.observation_space = self.parallel.observation_space(self.light)
        self.action_space = self.parallel.action_space(self.light)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.parallel.np_random = self.np_random
        observation, info = (each[self.light] for each in self.parallel.reset(seed, options))
        self._mask = info["action_mask"]
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = (
            each[self.light] for each in self.parallel.step({self.light: action})
        )
        self._mask = info["action_mask"]
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """The name under which sb3-contrib looks for the mask."""
        if not hasattr(self, "_mask"):
            raise TrafficlabError("There is no mask yet: call reset()")
        return self._mask.astype(bool)

    def close(self) -> None:
        self.parallel.close()
