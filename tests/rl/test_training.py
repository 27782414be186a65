from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("sb3_contrib")

import torch

from pipelines.entry import Command
from pipelines.train import train
from tests.support import CASES, play
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.rl import Learned
from trafficlab.controllers.rl.features import FEATURES
from trafficlab.controllers.rl.policy import Policy
from trafficlab.errors import InputError
from trafficlab.results.mirror import local_uri
from trafficlab.rl import NetworkEnv
from trafficlab.rl.learner import Lights, actor_layers, make_learner
from trafficlab.rl.settings import PPOSettings, TrainSettings
from trafficlab.rl.training import CHECKPOINT, CURVES, Training

pytestmark = pytest.mark.slow


def settings_of(*words):
    command = Command("train", TrainSettings, words)
    return command.settings(command.compose(command.overrides))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Stopped after its first round, and finished by the command."""
    words = "rounds=2 round_s=256 duration=100 episode_s=80 ppo.n_steps=64 ppo.batch_size=64"
    settings = settings_of(*words.split(), "validation_seeds=[100]", f"out={tmp_path_factory.mktemp('out')}")

    def interrupt(rounds):
        if rounds > 1.5:
            raise KeyboardInterrupt

    training = Training(settings)
    with pytest.raises(KeyboardInterrupt):
        training.run(interrupt)
    assert len(training.rounds) == 1
    train(settings)
    return settings, training


@pytest.fixture
def no_mlflow(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "nonsense://")


def test_the_policy_is_the_best_round_as_the_benchmark_scores_it(trained, case_inputs, tmp_path):
    _, training = trained
    curves = pd.read_csv(training.folder / CURVES)
    assert curves.simulated_s.tolist() == [256, 512]
    metrics = play(case_inputs("tunis", seed=100, duration_s=100), Learned(str(training.policy)), tmp_path)
    assert metrics["delay_s"] == curves.validation_delay_s.min()


def test_mlflow_has_one_run_with_each_round_once(trained):
    from mlflow import MlflowClient

    _, training = trained
    client = MlflowClient(local_uri(training.out))
    (run,) = client.search_runs([client.get_experiment_by_name("trafficlab-training").experiment_id])
    points = client.get_metric_history(run.info.run_id, "validation_delay_s")
    curves = pd.read_csv(training.folder / CURVES)
    assert sorted((p.step, p.value) for p in points) == list(
        zip(curves.simulated_s, curves.validation_delay_s, strict=True)
    )
    assert (run.info.status, run.data.params["ppo.n_steps"]) == ("FINISHED", "64")
    assert [file.path for file in client.list_artifacts(run.info.run_id)] == ["policy.npz"]


def test_resuming_changes_nothing_and_mlflow_is_not_needed(trained, tmp_path, no_mlflow):
    settings, resumed = trained
    straight = Training(replace(settings, out=str(tmp_path)))
    straight.run()
    assert straight.mlflow_problem
    ours, theirs = (
        torch.load(each.folder / CHECKPOINT)["parameters"]["policy"] for each in (straight, resumed)
    )
    assert all(torch.equal(ours[name], theirs[name]) for name in ours)


def test_it_learns_on_a_users_scenario_and_a_bad_checkpoint_is_named(case_inputs, tmp_path, no_mlflow):
    path = CASES / "crossings" / "case.sumocfg"
    words = (
        "rounds=2",
        "round_s=2500",
        "validation_seeds=[100]",
        "ppo.batch_size=64",
        "ppo.n_steps=256",
        f"out={tmp_path}",
    )
    training = Training(settings_of("network=custom", f"network.path={path}", *words))
    training.run()
    classical = play(case_inputs("crossings", seed=100), MaxPressure(), tmp_path)
    first, second = (row["reward_per_step"] for row in training.rounds)
    assert first < second
    assert training.best["validation_delay_s"] < 1.5 * classical["delay_s"]

    checkpoint, policy = training.folder / CHECKPOINT, training.policy.read_bytes()
    content = bytearray(checkpoint.read_bytes())
    content[len(content) // 2] ^= 1
    checkpoint.write_bytes(content)
    with pytest.raises(InputError, match=r"damaged.*force=true"):
        training.run()
    torch.save({"format": 2}, checkpoint)
    with pytest.raises(InputError, match="has format 2"):
        training.run()
    checkpoint.unlink()
    with pytest.raises(InputError, match=r"no checkpoint.pt beside it.*force=true"):
        training.run()
    assert training.policy.read_bytes() == policy


def test_numpy_scores_as_torch_does():
    env = NetworkEnv("tunis", duration_s=10)
    learner = make_learner(Lights(env, env.reset), PPOSettings(), seed=1)
    features = np.random.default_rng(0).random((5, env.network.most_phases, len(FEATURES)), np.float32)
    logits = learner.policy.get_distribution(torch.from_numpy(features).flatten(1)).distribution.logits
    scores = torch.from_numpy(Policy(actor_layers(learner)).scores(features))
    assert torch.allclose(scores.log_softmax(1), logits, atol=1e-5)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("validation_seeds=[0,1]", "validation_seeds must be between 100"),
        ("validation_seeds=[]", "must not be empty"),
        ("demand_range=[1]", "least,most"),
        ("ppo.gamma=2", "ppo.gamma must be between"),
        ("ppo.gama=0.9", "gama"),
    ],
)
def test_bad_settings_are_named(word, message):
    with pytest.raises(InputError, match=message):
        settings_of(word)


def test_a_round_reaches_the_end_of_a_scenario_and_force_is_not_to_be_repeated(tmp_path, no_mlflow, capsys):
    words = "network=custom rounds=1 round_s=10 duration=300 decision_s=5 ppo.n_steps=10 force=true"
    path = CASES / "late-begin" / "case.sumocfg"
    settings = settings_of(
        *words.split(), "validation_seeds=[100]", f"network.path={path}", f"out={tmp_path}"
    )
    train(settings)
    assert pd.read_csv(Training(settings).folder / CURVES).simulated_s.tolist() == [300]
    assert "repeat the command without force=true to carry on" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("ppo.n_steps=9 ppo.batch_size=62", "last batch of one from the 63 samples"),
        ("demand.scale=9", "demand_range multiplies the demand by 1.4"),
    ],
)
def test_what_would_fail_midway_is_refused_first(tmp_path, words, message):
    with pytest.raises(InputError, match=message):
        Training(settings_of(*words.split(), "duration=60", f"out={tmp_path}")).run()
    assert not list(tmp_path.iterdir())
