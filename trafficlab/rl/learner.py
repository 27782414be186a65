"""Stable-Baselines3's masked PPO, with every light as one of its environments and one network for all."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from trafficlab.controllers.rl.features import FEATURES
from trafficlab.controllers.rl.policy import Weights
from trafficlab.rl.parallel import ByAgent, NetworkEnv
from trafficlab.rl.settings import PPOSettings


class Lights(VecEnv):
    """The agents of one simulation, side by side. `begin` resets it, whenever an episode is due."""

    def __init__(self, env: NetworkEnv, begin: Callable[[], tuple[ByAgent, ByAgent]]) -> None:
        self._env, self._begin, self._agents = env, begin, env.possible_agents
        first = self._agents[0]
        super().__init__(len(self._agents), env.observation_space(first), env.action_space(first))

    def reset(self) -> np.ndarray:
        observations, self._infos = self._begin()
        return np.stack(list(observations.values()))

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = dict(zip(self._agents, actions.tolist(), strict=True))

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        by_agent, rewards, _, _, self._infos = self._env.step(self._actions)
        observations, ended = np.stack(list(by_agent.values())), not self._env.agents
        infos = [{"terminal_observation": last, "TimeLimit.truncated": ended} for last in observations]
        if ended:
            observations = self.reset()
        return observations, np.array(list(rewards.values())), np.full(self.num_envs, ended), infos

    def action_masks(self) -> list[np.ndarray]:
        return [info["action_mask"] for info in self._infos.values()]

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        return list(getattr(self, method_name)(*args, **kwargs))

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self, attr_name)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._env, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self._env, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self._env.close()


class _PhaseNetworks(nn.Module):
    """The actor scores each phase alone. The critic averages over the phases that the light has."""

    def __init__(self, phases: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = phases, widths[-1]
        self.actor = nn.Sequential(*create_mlp(len(FEATURES), 1, list(widths), nn.Tanh))
        self.critic = nn.Sequential(*create_mlp(len(FEATURES), 0, list(widths), nn.ReLU))

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(features), self.forward_critic(features)

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        return self.actor(features.unflatten(1, (-1, len(FEATURES)))).squeeze(2)

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        rows = features.unflatten(1, (-1, len(FEATURES)))
        exists = rows[:, :, :1]
        return (self.critic(rows) * exists).sum(1) / exists.sum(1)


class _PhasePolicy(MaskableActorCriticPolicy):
    def _build_mlp_extractor(self) -> None:
        assert isinstance(self.net_arch, list)
        self.mlp_extractor: Any = _PhaseNetworks(self.features_dim // len(FEATURES), self.net_arch)

    def _build(self, lr_schedule: Callable[[float], float]) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Identity()  # A layer across the scores would tie them to the order of phases.
        self.init_weights(self.mlp_extractor.actor[-1], gain=0.01)


def make_learner(lights: Lights, settings: PPOSettings, seed: int) -> MaskablePPO:
    torch.set_num_threads(1)  # The layers are too small to gain from more.
    torch.distributions.Distribution.set_default_validate_args(False)
    arguments = asdict(settings)
    layers = {"net_arch": arguments.pop("net_arch"), "optimizer_kwargs": {"eps": 1e-5, "fused": True}}
    return MaskablePPO(_PhasePolicy, lights, policy_kwargs=layers, seed=seed, device="cpu", **arguments)


def actor_layers(learner: MaskablePPO) -> list[tuple[Weights, Weights]]:
    networks: Any = learner.policy.mlp_extractor
    return [
        (layer.weight.numpy(force=True).T.copy(), layer.bias.numpy(force=True).copy())
        for layer in networks.actor
        if isinstance(layer, nn.Linear)
    ]
