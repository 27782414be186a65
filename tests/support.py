"""Helpers shared by the tests."""

import ctypes
import json
import random
import runpy
import shutil
import sys
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import pytest

from trafficlab.controllers.base import Controller
from trafficlab.llm.model import open_model
from trafficlab.llm.settings import LLMSettings
from trafficlab.network.audit import audit
from trafficlab.network.source import NetworkSettings
from trafficlab.network.timing import Timing
from trafficlab.network.xmlfiles import top_elements
from trafficlab.observation import Requests
from trafficlab.results.metrics import trip_metrics
from trafficlab.scenarios.build import build_inputs
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings
from trafficlab.simulation.episode import run_episode

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the outside data and referee are not here")
WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
needs_signals = pytest.mark.skipif(WINDOWS, reason="Windows cannot send one process a signal to handle")
libsumo_raises = pytest.mark.skipif(WINE, reason="Under Wine, libsumo hangs where it would raise an error")
_BLUE_LIGHTS = "Under Wine, SUMO takes minutes over a vehicle with its blue-light device"
blue_lights = pytest.mark.skipif(WINE, reason=_BLUE_LIGHTS)
needs_fork = pytest.mark.skipif(WINDOWS, reason="Windows has no fork")


def referee(*arguments):
    """What the outside referee prints. Tests that call it carry `needs_shared`."""
    words = [str(word) for word in (SHARED / "referee.py", *arguments)]
    with patch("sys.argv", words), redirect_stdout(StringIO()) as printed, suppress(SystemExit):
        runpy.run_path(words[0], run_name="__main__")
    return json.loads(printed.getvalue())


class RandomPhases(Controller):
    def start(self, setup):
        super().start(setup)
        self.random = random.Random(setup.seed)

    def decide(self, observation):
        lights = self.setup.network.lights
        no_walk = frozenset(n for n in range(len(lights)) if self.random.random() < 0.3)
        return Requests([self.random.randrange(len(light.phases)) for light in lights], no_walk)


def inputs_of(path, store, scenario="normal", seed=0, duration_s=None, **network):
    """The inputs for a shipped network by name, or for a user's file."""
    custom = isinstance(path, Path)
    if WINE and custom and path.parent.name == "own-emergency":
        pytest.skip(_BLUE_LIGHTS)
    settings = NetworkSettings(name="custom", path=str(path), **network) if custom else NetworkSettings(path)
    return build_inputs(settings, ScenarioSettings(scenario), DemandSettings(), seed, duration_s, store)


def network_of(inputs):
    return inputs.read_network()


def play(inputs, controller, folder, timing=None, simulator="libsumo", sensing=None):
    """Run an episode, with `rules` for a model, and return its metrics."""
    folder.mkdir(parents=True, exist_ok=True)
    with open_model(LLMSettings(backend="rules"), folder / "calls.jsonl") as model:
        log = run_episode(
            inputs, controller, timing or Timing(), folder, simulator=simulator, sensing=sensing, model=model
        )
    counts = {"teleports": log.teleports, "collisions": log.collisions}
    return trip_metrics(folder / "tripinfo.xml.gz", log.span_s, log.roster) | counts


def signal_log(folder):
    """Each light's (time, state) changes, as SUMO recorded them."""
    histories = defaultdict(list)
    for row in top_elements(folder / "signals.xml.gz"):
        histories[row.get("id")].append((float(row.get("time")), row.get("state")))
    return histories


def violations(inputs, folder, timing=None):
    network, histories = network_of(inputs), signal_log(folder)
    assert all(histories[light.id] for light in network.lights)
    return [
        (light.id, found)
        for number, light in enumerate(network.lights)
        for found in audit(network, number, histories[light.id], timing or Timing())
    ]


def referee_signals(inputs, folder):
    additional = ["--additional", *inputs.additional_files] if inputs.additional_files else []
    return referee("signals", inputs.net_file, folder / "signals.xml.gz", "--all-red", "1", *additional)


def copy_folder(source, target):
    """Wine lacks the call that `copytree` would use for each file."""
    return shutil.copytree(source, target, copy_function=shutil.copy)
