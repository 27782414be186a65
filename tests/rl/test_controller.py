import json
import pickle
import random
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from tests.support import ROOT, needs_shared, network_of, play, referee_signals
from trafficlab.controllers.base import Setup
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.rl import Learned
from trafficlab.controllers.rl.features import FEATURES, Features
from trafficlab.controllers.rl.policy import MAX_BYTES, SHIPPED, Policy, load_policy
from trafficlab.errors import InputError
from trafficlab.network.timing import Timing
from trafficlab.observation import Observation, Signal, Vehicles


@pytest.mark.slow
def test_the_shipped_policy_beats_max_pressure_and_people_wait_no_longer(case_inputs, tmp_path):
    inputs = case_inputs("tunis", seed=100, duration_s=900)
    learned, classical = (
        play(inputs, Learned(), tmp_path / "rl"),
        play(inputs, MaxPressure(), tmp_path / "mp"),
    )
    assert learned["delay_s"] < classical["delay_s"]
    assert learned["ped_wait_s"] < classical["ped_wait_s"]


@needs_shared
def test_the_referee_finds_no_violation(case_inputs, tmp_path):
    inputs = case_inputs("crossings")
    assert play(inputs, Learned(), tmp_path)["ped_wait_max_s"] < 60
    assert referee_signals(inputs, tmp_path)["violations"] == 0


def test_features_follow_a_movement_into_each_phase(case_inputs):
    network = network_of(case_inputs("tunis", seed=100, duration_s=900))
    light = network.lights[0]
    link = next(n for n in sorted(light.phases[-1].links - light.phases[0].links))
    columns = [link] * 2, [3.0, 40.0], [0.0, 10.0], [30.0, 0.0], [-1] * 2, [0.0] * 2
    signals = (Signal(0, 0.0, 5.0, ""),) * len(network.lights)
    features = Features(Setup(network, Timing()))(
        Observation(20.0, signals, Vehicles(*map(np.array, columns)))
    )

    def traffic(light, phase):
        return {
            name
            for name, value in zip(FEATURES, features[light, phase], strict=True)
            if value and "." in name
        }

    kinds = "queued_at_line", "due_in_5_s", "queue_squared", "waited_s"
    pool = "protected" if light.phases[-1].state[link] == "G" else "yielding"
    assert traffic(0, 0) == {f"red.{kind}" for kind in kinds}
    assert traffic(0, len(light.phases) - 1) == {f"{p}.{kind}" for kind in kinds for p in (pool, "gaining")}
    assert traffic(1, 0) == set()
    assert (features[:, :, 0] > 0).sum(axis=1).tolist() == [len(each.phases) for each in network.lights]


@pytest.mark.slow
def test_the_benchmark_runs_a_policy_without_the_extra_and_hashes_it(tmp_path):
    script = """
import sys
sys.modules.update(torch=None, stable_baselines3=None, sb3_contrib=None)
from pathlib import Path
from pipelines.entry import Command
from trafficlab.sweep.settings import SweepSettings
from trafficlab.sweep.facts import inspect_controller
command = Command("bench", SweepSettings, [])
print(*inspect_controller(command.settings(command.compose(sys.argv[1:])).controller).files)
from pipelines.train import TrainSettings, train
train(TrainSettings())
"""
    load_policy(SHIPPED).save(path := tmp_path / "mine.npz")
    command = [sys.executable, "-c", script, "controller=rl", f"controller.policy={path}"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.strip() == str(path), done.stderr
    assert "pip install '.[rl]'" in done.stderr.splitlines()[-1]


def altered(path, header=(), **arrays):
    content = dict(np.load(SHIPPED))
    content["header"] = np.bytes_(json.dumps(json.loads(content["header"].item()) | dict(header)))
    np.savez(path, **content | arrays)
    return path


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"header": {"format": 2}}, "has policy format 2"),
        ({"header": {"features": FEATURES[::-1]}}, "other features"),
        ({"header": {"layers": 1}}, "scores for a phase, not one"),
        ({"header": {"layers": 9}}, "damaged"),
        ({"weights0": np.zeros((3, 3))}, "layer 0 has shape"),
        ({"biases2": np.array([np.nan])}, "not finite"),
    ],
)
def test_a_mismatched_file_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        Learned(str(altered(tmp_path / "policy.npz", **changes)))


def test_a_damaged_file_is_refused_or_unharmed(tmp_path):
    content, path, dice = SHIPPED.read_bytes(), tmp_path / "policy.npz", random.Random(0)
    for cut in (0, 10, len(content) // 2, len(content) - 1):
        path.write_bytes(content[:cut])
        with pytest.raises(InputError, match="damaged"):
            load_policy(path)
    features = np.ones((1, len(FEATURES)), np.float32)
    for at in dice.sample(range(len(content)), 100):
        path.write_bytes(content[:at] + bytes([content[at] ^ 16]) + content[at + 1 :])
        try:
            assert load_policy(path).scores(features) == load_policy(SHIPPED).scores(features)
        except InputError as error:
            assert str(path) in str(error)
    with pytest.raises(InputError, match="Cannot read the policy"):
        load_policy(tmp_path / "absent.npz")


def test_an_oversized_file_is_refused(tmp_path):
    with zipfile.ZipFile(
        path := tmp_path / "policy.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("header.npy", bytes(MAX_BYTES + 1))
    with pytest.raises(InputError, match="over the limit"):
        load_policy(path)


def test_loading_executes_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (tmp_path / "pickle").write_bytes(pickle.dumps(Trap()))
    for path in tmp_path / "pickle", altered(tmp_path / "policy.npz", weights0=np.array([Trap()])):
        with pytest.raises(InputError, match="damaged"):
            load_policy(path)
    assert not (tmp_path / "ran").exists()


def test_a_policy_survives_saving(tmp_path):
    Policy([(np.ones((len(FEATURES), 1), np.float32), np.array([2], np.float32))], {"by": "é"}).save(
        tmp_path / "p"
    )
    policy = load_policy(tmp_path / "p")
    assert policy.scores(np.ones((1, len(FEATURES)), np.float32)).tolist() == [len(FEATURES) + 2]
    assert policy.about == {"by": "é"}
