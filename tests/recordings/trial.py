"""A short episode of `team` with a real local model, whose recording is `smollm3/calls.jsonl`.

A change to the prompts, the supervisor, sensing or the shield makes the recording diverge. To make it again,
start llama.cpp as in docs/services.md and run `python -m tests.recordings.trial`.

The episode has its own copy of its inputs and its own plain base, so that tuning elsewhere leaves it alone.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

from trafficlab.controllers.base import ScoringController
from trafficlab.controllers.team import Team
from trafficlab.llm.model import open_model
from trafficlab.llm.settings import LLMSettings
from trafficlab.network.store import readable_by_sumo
from trafficlab.network.timing import Timing
from trafficlab.results.metrics import trip_metrics
from trafficlab.scenarios.inputs import Incident, Inputs
from trafficlab.simulation.episode import run_episode

HERE = Path(__file__).parent
RECORDING, TRAFFIC = HERE / "smollm3" / "calls.jsonl", HERE / "smollm3" / "traffic.json"
_NET = readable_by_sumo(HERE / "episode") / "grid.net.xml.gz"
_ROUTES = tuple(_NET.with_name(f"{name}.rou.xml.gz") for name in ("cars", "walkers", "emergency", "incident"))
INPUTS = Inputs(
    config=_NET.with_name("run.sumocfg"),
    net_file=_NET,
    route_files=_ROUTES,
    additional_files=(),
    seed=100,
    begin_s=0.0,
    end_s=170.0,
    incidents=(Incident("C1_C2_2", "Avenue C", distance_m=60, begin_s=80, report_s=90, end_s=280),),
    options={"net-file": [_NET], "route-files": _ROUTES},
)


class MostVehicles(ScoringController):
    """Serves the phase with most vehicles, counting those of the present phase twice."""

    senses_motion = False

    def scores(self, observation):
        network = self.setup.network
        counts = np.bincount(observation.vehicles.link, minlength=len(network.links))
        scores = np.full((len(network.lights), network.most_phases), -np.inf)
        for number, (light, signal) in enumerate(zip(network.lights, observation.signals, strict=True)):
            scores[number, : len(light.phases)] = [
                counts[sorted(phase.links)].sum() for phase in light.phases
            ]
            scores[number, signal.phase] = 2 * scores[number, signal.phase] + 0.5
        return scores


def run(settings, folder, replay=None):
    with open_model(settings, folder / "calls.jsonl", replay=replay) as model:
        run_episode(INPUTS, Team(MostVehicles()), Timing(), folder, model=model)
    return trip_metrics(folder / "tripinfo.xml.gz", INPUTS.end_s)


def main():
    rivals = {
        "base alone": LLMSettings("rules", max_calls=0),
        "rules": LLMSettings("rules"),
        "local": LLMSettings("local", timeout_s=3000),
    }
    for name, settings in rivals.items():
        with tempfile.TemporaryDirectory() as scratch:
            traffic = run(settings, Path(scratch))
            print(name, traffic)
            if name == "local":
                RECORDING.parent.mkdir(exist_ok=True)
                shutil.copy(Path(scratch) / "calls.jsonl", RECORDING)
                TRAFFIC.write_text(json.dumps(traffic, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
