"""Building inputs, and running plain SUMO on them."""

import subprocess
import tempfile
import xml.etree.ElementTree as ET

from trafficlab.network.source import NetworkSettings
from trafficlab.scenarios.build import build_inputs
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings
from trafficlab.tools import binary


def build(store, network="tunis", scenario="normal", demand="medium", seed=100, duration_s=None):
    if not isinstance(network, NetworkSettings):
        network = NetworkSettings(network) if isinstance(network, str) else custom(network)
    scenario = ScenarioSettings(scenario) if isinstance(scenario, str) else scenario
    demand = DemandSettings(demand) if isinstance(demand, str) else demand
    return build_inputs(network, scenario, demand, seed, duration_s, store)


def custom(path, **settings):
    return NetworkSettings("custom", str(path), **settings)


def simulate(config, folder, *options):
    """The root of the trip output, and SUMO's warnings."""
    unfinished = ["--tripinfo-output.write-unfinished", "--tripinfo-output.write-undeparted"]
    command = [binary("sumo"), "-c", config, "--tripinfo-output", "trips.xml", *unfinished, *options]
    with tempfile.TemporaryFile() as log:  # Under Wine a pipe may stay open after SUMO has ended.
        done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=log, timeout=120)
        log.seek(0)
        warnings = log.read().decode()
    assert done.returncode == 0, warnings
    return ET.parse(folder / "trips.xml").getroot(), warnings


def trips(root, kind=None):
    return [trip.attrib for trip in root.iter("tripinfo") if kind in (None, trip.get("vType"))]


def planned(inputs, tag):
    return [element for file in inputs.route_files for element in ET.parse(file).getroot().iter(tag)]
