"""Blocked lanes: which lanes are busy, and the stopped vehicles that block them."""

import xml.etree.ElementTree as ET
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from trafficlab.network.roads import CAR, Roads
from trafficlab.scenarios.config import Options, write_options, write_xml
from trafficlab.scenarios.demand import quoted, stream
from trafficlab.scenarios.events import NO_DEVICES, Stage
from trafficlab.scenarios.inputs import Incident
from trafficlab.scenarios.settings import ScenarioSettings
from trafficlab.tools import run_tool, top_elements

_SHORTEST_LANE_M = 15.0
_ROOMY_LANE_M = 60.0
_FURTHEST_FROM_LIGHT_M = 100.0


class Site(NamedTuple):
    score: float
    light: str
    edge: str
    lane: str
    street: str
    length_m: float


def window(settings: ScenarioSettings, stage: Stage) -> tuple[float, float]:
    """When lanes are blocked: early enough for the queue to clear within the episode."""
    length_s = min(settings.incident_s, stage.span_s / 2)
    begin_s = stage.begin_s + int((stage.span_s - length_s) * 0.4)
    return begin_s, begin_s + length_s


def count_lanes(options: Options, begin_s: float, end_s: float, folder: Path, label: str) -> dict[str, float]:
    """Vehicles that leave each lane in a short run under the network's own programs."""
    root = ET.Element("additional")
    ET.SubElement(root, "laneData", id="trafficlab_probe", file="lanes.xml", excludeEmpty="true")
    write_xml(root, folder / "probe.add.xml")
    files = [*map(Path, options.get("additional-files", ())), folder / "probe.add.xml"]
    times = {"end": str(end_s)} if "load-state" in options else {"begin": str(begin_s), "end": str(end_s)}
    write_options({**options, **times, "additional-files": files}, folder / "probe.sumocfg")
    run_tool(
        "sumo", "-c", "probe.sumocfg", "-W", "--no-step-log", about=f"SUMO cannot run {label}", cwd=folder
    )
    return {
        lane.attrib["id"]: float(lane.get("left", 0))
        for interval in top_elements(folder / "lanes.xml")
        for lane in interval.iter("lane")
    }


def busy_sites(roads: Roads, counts: dict[str, float]) -> list[Site]:
    """Lanes that lead to a light, best first: busy, and with room to get past.

    No controller can do anything about a street that is closed altogether.
    """
    turns = roads.turns(CAR)
    feeders = defaultdict(list)
    for (source, target), links in turns.items():
        if not links[0].light and links[0].direction != "t":
            feeders[target].append(source)
    reached = {source: (links[0].light, 0.0) for (source, _), links in turns.items() if links[0].light}
    queue = list(reached)
    for name in queue:
        light, metres = reached[name]
        metres += roads.edges[name].length_m
        for feeder in feeders[name]:
            if feeder not in reached and metres < _FURTHEST_FROM_LIGHT_M:
                reached[feeder] = light, metres
                queue.append(feeder)

    sites = []
    for name, (light, metres) in reached.items():
        edge = roads.edges[name]
        lanes = edge.lanes_for(CAR)
        fit = (
            (1 if len(lanes) > 1 else 0.2)
            * min(1, edge.length_m / _ROOMY_LANE_M) ** 2
            * (0.5 if metres else 1)
        )
        sites += [
            Site(counts[lane.id] * fit, light, name, lane.id, edge.street, lane.length_m)
            for lane in lanes
            if counts.get(lane.id) and lane.length_m >= _SHORTEST_LANE_M
        ]
    best_of_edge = {site.edge: site for site in sorted(sites)}
    return sorted(best_of_edge.values(), reverse=True)


def choose(
    sites: Sequence[Site], settings: ScenarioSettings, stage: Stage, seed: int
) -> dict[Site, Incident]:
    """The seed picks among the sites that are nearly as good as the best."""
    count = settings.incident_count()
    good = [site for site in sites[: count + 2] if site.score >= 0.7 * sites[count - 1].score]
    begin_s, end_s = window(settings, stage)
    report_s = begin_s + settings.report_delay_s
    return {
        site: Incident(site.lane, site.street, round(min(60, site.length_m / 2), 2), begin_s, report_s, end_s)
        for site in stream("incident", seed).sample(good, count)
    }


def stopped_vehicles(incidents: dict[Site, Incident], stage: Stage) -> Iterator[str]:
    yield from stage.vehicle_type("incident", 'length="1" minGap="0" sigma="0" color="orange"')
    for number, (site, incident) in enumerate(incidents.items()):
        position_m = round(site.length_m - incident.distance_m, 2)
        yield (
            f'<vehicle id="{stage.prefix("incident")}{number}" type="incident" depart="{incident.begin_s:.2f}" '
            f'departLane="{site.lane.rpartition("_")[2]}" departPos="{position_m}" departSpeed="0" '
            f'arrivalPos="{position_m + 0.5:.2f}"><route edges={quoted(site.edge)}/>'
            f'<stop lane={quoted(site.lane)} endPos="{position_m}" until="{incident.end_s:.2f}"/>'
            f"{NO_DEVICES}</vehicle>"
        )
