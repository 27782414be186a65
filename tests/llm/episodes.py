"""Runs `single` and `team` on real SUMO."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from trafficlab.llm.model import open_model
from trafficlab.llm.settings import LLMSettings
from trafficlab.network.source import NetworkSettings
from trafficlab.network.timing import Timing
from trafficlab.results.metrics import trip_metrics
from trafficlab.scenarios.build import build_inputs
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings
from trafficlab.simulation.episode import run_episode

RULES = LLMSettings("rules")


class Ran(NamedTuple):
    traffic: dict
    calls: list
    log: Path


def run(scratch, controller, settings=RULES, *, network="grid3x3", duration_s=300, replay=None, **scenario):
    """By default a short episode with everything in it: EVs, an incident and people."""
    scenario = scenario or {"emergency_vehicles": 6, "incidents": 1, "report_delay_s": 10}
    store = scratch.parent / "llm-inputs"
    inputs = build_inputs(
        NetworkSettings(network), ScenarioSettings(**scenario), DemandSettings(), 100, duration_s, store
    )
    folder = Path(tempfile.mkdtemp(dir=scratch))
    with open_model(settings, folder / "calls.jsonl", replay=replay) as model:
        run_episode(inputs, controller, Timing(), folder, model=model)
    return Ran(trip_metrics(folder / "tripinfo.xml.gz", duration_s), model.calls, folder / "calls.jsonl")
