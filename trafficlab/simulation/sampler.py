"""Sample the whole network for the log. SUMO's own edge output would slow every step."""

import math
from collections import defaultdict
from typing import Any

from trafficlab.observation import HALTED_MPS
from trafficlab.simulation.backends import Turnover, direct
from trafficlab.simulation.doubts import Watch
from trafficlab.simulation.junction_meter import JunctionMeter
from trafficlab.simulation.log import EpisodeLog
from trafficlab.simulation.unseen import Entries

SAMPLE_EVERY_S = 20.0
_GOLDEN = (math.sqrt(5) - 1) / 2
"""Its multiples spread the samples over their intervals. Even ones would lock on to a cycle."""


class Sampler:
    def __init__(self, api: Any, log: EpisodeLog, watch: Watch | None, stand_in_type: str) -> None:
        self._api, self._log, self._watch = api, log, watch
        self._vehicles = direct(api, "vehicle", "getSpeed", "getAllowedSpeed", "getStopState", "getRoadID")
        self._teleported = direct(api, "simulation", "getStartingTeleportIDList").getStartingTeleportIDList
        self._entries = Entries(api)
        if watch:
            self._junctions = JunctionMeter(api, stand_in_type, log.begin_s)
        self._delay_s: dict[str, float] = defaultdict(float)
        self._leads_from: dict[str, str] = {}
        self._due_s = log.begin_s + SAMPLE_EVERY_S / 2

    def tick(self, now_s: float, turnover: Turnover) -> None:
        if self._watch:
            self._junctions.tick(now_s, turnover)
            if vehicles := self._teleported():
                self._watch.note_teleports(self._api, vehicles)
            if now_s >= self._due_s:
                self._sample(now_s, self._watch)

    def _sample(self, now_s: float, watch: Watch) -> None:
        """A vehicle loses time at the rate by which SUMO adds up `timeLoss`, and all of it while kept out."""
        api, halted = self._vehicles, []
        for vehicle in self._api.vehicle.getIDList():
            speed_mps, allowed_mps = api.getSpeed(vehicle), api.getAllowedSpeed(vehicle)
            if 0 <= speed_mps < allowed_mps and not (speed_mps <= HALTED_MPS and api.getStopState(vehicle)):
                edge = api.getRoadID(vehicle)
                if edge.startswith(":"):
                    edge = self._leads_from.get(edge) or self._edge_before(edge, vehicle)
                self._delay_s[edge] += SAMPLE_EVERY_S * (1 - speed_mps / allowed_mps)
                if speed_mps <= HALTED_MPS:
                    halted.append(vehicle)
        outside = self._entries.waiting()
        for edge, line in outside.items():
            self._delay_s[edge] += SAMPLE_EVERY_S * len(line)
        self._log.queue.append((now_s, len(halted) + sum(map(len, outside.values()))))
        self._junctions.note_queues(halted)
        watch.look(self._api, now_s, halted, outside)
        count = len(self._log.queue)
        self._due_s = self._log.begin_s + (count + (0.5 + count * _GOLDEN) % 1) * SAMPLE_EVERY_S

    def _edge_before(self, inside: str, vehicle: str) -> str:
        api = self._api.vehicle
        self._leads_from[inside] = api.getRoute(vehicle)[api.getRouteIndex(vehicle)]
        return self._leads_from[inside]

    def finish(self, now_s: float) -> None:
        log, api = self._log, self._api
        log.end_s = now_s
        log.teleports = int(api.simulation.getParameter("", "stats.teleports.total"))
        log.collisions = int(api.simulation.getParameter("", "stats.safety.collisions"))
        log.delay_by_edge_s = {edge: round(delay_s, 1) for edge, delay_s in sorted(self._delay_s.items())}
        if self._watch:
            log.doubts = self._watch.doubts(api)
            log.approaches = self._junctions.finish()
