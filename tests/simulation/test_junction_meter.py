"""The figures for each approach, against SUMO's own exact outputs of the same episode."""

import numpy as np
import pytest

from tests.support import CASES, copy_folder, inputs_of
from trafficlab.controllers.native import Native
from trafficlab.network.timing import Timing
from trafficlab.network.xmlfiles import top_elements
from trafficlab.results.metrics import trip_metrics
from trafficlab.simulation.episode import run_episode
from trafficlab.tools import run_tool


def episode(inputs, folder, **options):
    return run_episode(inputs, Native(), Timing(), folder, **options)


def plain_sumo(inputs, folder, *options):
    run_tool("sumo", "-c", inputs.config, *options, about="plain", cwd=folder)


def test_vehicles_delay_and_queues_agree_with_sumos_own_outputs(tmp_path):
    city = copy_folder(CASES / "crossings", tmp_path / "city")
    routes = city / "case.rou.xml"
    routes.write_text(
        routes.read_text(encoding="utf-8").replace('period="20"', 'period="7"'), encoding="utf-8"
    )
    inputs = inputs_of(city / "case.sumocfg", tmp_path / "store")
    approaches = {each.edge: each for each in episode(inputs, tmp_path).approaches}
    plain_sumo(inputs, tmp_path, "--edgedata-output", "edges.xml", "--queue-output", "queues.xml")
    edges = {edge.get("id"): edge for interval in top_elements(tmp_path / "edges.xml") for edge in interval}
    assert approaches.keys() == {"NC", "SC", "WC", "EC"}
    assert [approaches[edge].heading_deg for edge in ("SC", "WC", "NC", "EC")] == [0, 90, 180, 270]
    for name, own in approaches.items():
        assert own.vehicles == int(edges[name].get("left"))
        # Ours also has the few seconds lost in the junction and in speeding up beyond it.
        assert 0 < (own.lost_s - float(edges[name].get("timeLoss"))) / own.vehicles < 6
    queues_m = [
        max(
            (float(lane.get("queueing_length")) for lane in step.iter("lane") if lane.get("id")[:2] == "WC"),
            default=0,
        )
        for step in top_elements(tmp_path / "queues.xml")
    ]
    assert approaches["WC"].queue_p95_m == pytest.approx(np.percentile(queues_m, 95), rel=0.25)
    metrics = trip_metrics(tmp_path / "tripinfo.xml.gz", 900)
    at_lights_s = sum(each.lost_s for each in approaches.values())
    assert 0.85 < at_lights_s / (metrics["vehicles"] * (metrics["delay_s"] - metrics["entry_wait_s"])) <= 1


@pytest.mark.parametrize("case", ["rerouted-at-line", "short-approach", "joined-lights", "rail-crossing"])
def test_a_vehicle_counts_once_at_each_road_light_that_it_really_met(case, case_inputs, tmp_path):
    inputs = case_inputs(case)
    log = episode(inputs, tmp_path)
    options = "--vehroute-output", "routes.xml", "--vehroute-output.last-route"
    plain_sumo(inputs, tmp_path, *options, "--vehroute-output.write-unfinished")
    routes = [each.find("route").get("edges").split() for each in top_elements(tmp_path / "routes.xml")]
    assert {each.light for each in log.approaches} == {*log.lights, *log.left_alone}
    assert sum(each.vehicles for each in log.approaches) > 0
    for each in log.approaches:
        assert each.vehicles == sum(each.edge in route[:-1] for route in routes)


def test_stops_the_tail_of_delay_and_co2_are_those_of_sumos_trips(case_inputs, tmp_path):
    inputs = case_inputs("crossings")
    episode(inputs, tmp_path)
    without = trip_metrics(tmp_path / "tripinfo.xml.gz", 900)
    episode(inputs, tmp_path, co2=True)
    metrics = trip_metrics(tmp_path / "tripinfo.xml.gz", 900)
    assert without == metrics | {"co2_g": None}
    plain_sumo(inputs, tmp_path, "--tripinfo-output", "own.xml", "--device.emissions.probability", "1")
    trips = [
        [dict(part.attrib) for part in each.iter()]
        for each in top_elements(tmp_path / "own.xml")
        if each.tag == "tripinfo"
    ]
    delays_s = [float(trip["timeLoss"]) + float(trip["departDelay"]) for trip, _ in trips]
    expected = {
        "stops": np.mean([int(trip["waitingCount"]) for trip, _ in trips]),
        "delay_p95_s": np.percentile(delays_s, 95),
        "co2_g": np.mean([float(emissions["CO2_abs"]) for _, emissions in trips]) / 1000,
    }
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=1e-3)
