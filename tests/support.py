"""Helpers shared by the tests."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from trafficlab.controllers.base import Controller
from trafficlab.observation import Requests

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the outside data and referee are not here")


def referee(*arguments):
    """What the outside referee prints. Tests that call it carry `needs_shared`."""
    done = subprocess.run([sys.executable, SHARED / "referee.py", *arguments], capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


class RandomPhases(Controller):
    def start(self, setup):
        super().start(setup)
        self.random = random.Random(setup.seed)

    def decide(self, observation):
        lights = self.setup.network.lights
        no_walk = frozenset(n for n in range(len(lights)) if self.random.random() < 0.3)
        return Requests([self.random.randrange(len(light.phases)) for light in lights], no_walk)
