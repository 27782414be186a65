import gc
import multiprocessing
import pickle
import re
import tempfile
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

from tests.support import CASES, ROOT, needs_fork, play, signal_log, violations
from trafficlab.controllers.native import Native
from trafficlab.controllers.rl import Learned
from trafficlab.controllers.rl.features import FEATURES
from trafficlab.controllers.rl.policy import SHIPPED, load_policy
from trafficlab.errors import InputError, TrafficlabError
from trafficlab.rl import LightEnv, NetworkEnv
from trafficlab.rl.episodes import Episodes
from trafficlab.simulation.backends import Sumo

CROSSINGS = CASES / "crossings" / "case.sumocfg"
EXAMPLES = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs" / "learning.md").read_text(encoding="utf-8"), re.DOTALL
)


def run(env, choose, seed=None):
    """Every step's result. `choose` gets an agent, its observation and its mask."""
    observations, infos = env.reset(seed)
    steps = []
    while env.agents:
        steps.append(env.step({a: choose(a, observations[a], infos[a]["action_mask"]) for a in env.agents}))
        observations, *_, infos = steps[-1]
    return steps


def keep(_agent, observation, _mask):
    return observation.reshape(-1, len(FEATURES))[:, FEATURES.index("current")].argmax()


def test_pettingzoos_own_tests():
    with warnings.catch_warnings(action="error", category=UserWarning):
        parallel_api_test(NetworkEnv("tunis", duration_s=60), num_cycles=100)
        parallel_seed_test(lambda: NetworkEnv(CROSSINGS, duration_s=60))


def test_gymnasiums_own_test():
    env = gymnasium.make("trafficlab.rl:trafficlab/Light-v0", network=CROSSINGS, duration_s=60)
    with env, warnings.catch_warnings(action="error", category=UserWarning):
        check_env(env.unwrapped)


def test_an_episode_is_the_benchmarks(case_inputs, tmp_path):
    policy = load_policy(SHIPPED)

    def best(_agent, observation, mask):
        return np.where(mask, policy.scores(observation.reshape(-1, len(FEATURES))), -np.inf).argmax()

    env = NetworkEnv("tunis", "emergency", duration_s=200, decision_s=1, record=tmp_path / "env")
    *_, terminations, truncations, infos = run(env, best, seed=104)[-1]
    metrics = play(case_inputs("tunis", "emergency", 104, 200), Learned(), tmp_path / "bench")
    assert all(info["metrics"].items() <= metrics.items() for info in infos.values())
    assert signal_log(tmp_path / "env") == signal_log(tmp_path / "bench")
    assert all(truncations.values()) and not any(terminations.values())


def test_other_lights_follow_their_controller(case_inputs, tmp_path):
    play(case_inputs("tunis", "normal", 105, 200), ours := Learned(), tmp_path / "bench")
    light = ours.setup.network.lights[2].id
    env = LightEnv("tunis", light=light, others=Learned(), duration_s=200, decision_s=1, record=tmp_path)
    env.reset(seed=105)
    while env.parallel.agents:
        phase = ours.decide(env.parallel.observation)[2]
        assert env.action_masks()[phase]
        env.step(phase)
    assert signal_log(tmp_path) == signal_log(tmp_path / "bench")


def test_an_environment_that_is_dropped_frees_libsumo():
    gc.collect()  # An earlier test may have left one in a cycle.
    NetworkEnv(CROSSINGS).reset()
    assert not Sumo._libsumo_in_use


def test_actions_that_ignore_the_mask_are_safe(case_inputs, tmp_path):
    env, random = NetworkEnv("tunis", duration_s=200, decision_s=3, record=tmp_path), np.random.default_rng(0)
    steps = run(env, lambda *_: random.integers(env.network.most_phases), seed=105)
    assert len(steps) == 67
    assert all(env.observation_space(a).contains(seen) for step in steps for a, seen in step[0].items())
    assert violations(case_inputs("tunis", "normal", 105, 200), tmp_path) == []


def test_masks_hold_the_minimum_green_and_hide_missing_phases():
    env = NetworkEnv("tunis", duration_s=8, decision_s=1)
    steps = run(env, keep)
    for light in env.network.lights:
        allowed = [step[4][light.id]["action_mask"].sum() for step in steps]
        assert allowed == [1] * 4 + [len(light.phases)] * 4


def test_seeds_repeat_and_later_episodes_differ():
    env = NetworkEnv("tunis", duration_s=40)
    totals = [
        sum(sum(step[1].values()) for step in run(env, keep, seed)) for seed in (7, None, 7, None, 2**32)
    ]
    assert totals[:2] == totals[2:4]
    assert len(set(totals)) == 3


def test_the_reward_is_the_delay(tmp_path):
    env = NetworkEnv(CASES / "no-yellow-program" / "case.sumocfg", record=tmp_path)
    steps = run(env, keep, seed=100)
    (info,) = steps[-1][4].values()
    lost_s = -60 * sum(sum(step[1].values()) for step in steps)
    assert lost_s == pytest.approx(info["metrics"]["delay_s"] * info["metrics"]["vehicles"], rel=0.2)


def test_inputs_do_not_pile_up():
    episodes = Episodes("tunis", "emergency", "low", 60)
    counts = {len(list(episodes.inputs(seed).config.parents[1].rglob("*"))) for seed in (1, 2, 3)}
    assert len(counts) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"decision_s": 0.5}, "decision_s must be a whole number"),
        ({"light": "nowhere"}, "no light 'nowhere'"),
        ({"others": Native()}, "Native cannot run the other lights"),
        ({"scenario": "riot"}, "Valid choices"),
        ({"demand": 1.5}, "demand must be a name"),
        ({"timing": "resco"}, "timing must be a Timing"),
        ({"others": "mp"}, "others must be a controller"),
        ({"lights": "C"}, "lights must be a list"),
        ({"reward": "queue"}, "reward must be a class"),
        ({"reward": lambda _before, _after: [0]}, "reward must be a class"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        LightEnv(CROSSINGS, **settings)


def test_bad_steps_are_named():
    with LightEnv(CROSSINGS) as env:
        with pytest.raises(TrafficlabError, match="call reset"):
            env.step(0)
        with pytest.raises(TrafficlabError, match="call reset"):
            env.action_masks()
        with pytest.raises(InputError, match="seed must be a whole number"):
            env.parallel.reset(1.5)
        env.reset()
        for action in (-1, 99, 0.5, None):
            with pytest.raises(InputError, match="must be in Discrete"):
                env.step(action)
        with pytest.raises(InputError, match="no agent 'x'"):
            env.parallel.step({"x": 0})


@pytest.mark.slow
def test_the_docs_examples():
    parallel, _, own = EXAMPLES
    exec(parallel, names := {})
    assert all(names["truncations"].values())
    exec(own, names := {})
    names["env"].reset(100)
    steps = [names["env"].step({}) for _ in range(10)]
    names["env"].close()
    for agent, (count,) in steps[-1][0].items():
        assert sum(step[1][agent] for step in steps) == -count
    assert any(steps[-1][0].values())


@pytest.mark.slow
def test_the_docs_example_trains_with_stable_baselines():
    pytest.importorskip("stable_baselines3")
    pytest.importorskip("torch").set_num_threads(1)  # More spin while other tests hold the cores.
    exec(EXAMPLES[1], names := {})
    assert names["model"].num_timesteps == 768
    assert names["model"].logger.name_to_value["train/n_updates"] > 0


def test_copies_outlive_the_original_and_closing_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    original = NetworkEnv("tunis", duration_s=30)
    expected = [step[1] for step in run(original, keep, 100)]
    copies = [pickle.loads(pickle.dumps(original)) for _ in range(2)]
    del original
    for env in copies * 2:
        assert [step[1] for step in run(env, keep, 100)] == expected
        env.close()
    assert not list(tmp_path.iterdir())


@needs_fork
def test_a_forked_process_leaves_its_parents_files_alone():
    episodes = Episodes("tunis", "normal", "low", 60)
    inputs = episodes.inputs(1)
    child = multiprocessing.get_context("fork").Process(target=lambda: (episodes.inputs(2), episodes.close()))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert inputs.config.exists()


@pytest.mark.parametrize("values", [[1.0, 2.0], 1.0, {"C": 1.0}])
def test_a_reward_must_have_one_entry_for_each_light(values):
    with LightEnv(CROSSINGS, reward=lambda _setup: lambda _before, _after: values) as env:
        env.reset(seed=100)
        with pytest.raises(InputError, match="an entry for each of the network's 1 lights"):
            env.step(0)


def test_paths_hold_when_the_working_directory_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(CROSSINGS.parent)
    env = NetworkEnv(CROSSINGS.name, duration_s=10)
    monkeypatch.chdir(tmp_path)
    assert len(run(env, keep, 100)) == 2
    with pytest.raises(InputError, match=r"Tunis does not exist.* one of .*tunis"):
        NetworkEnv("Tunis")
