"""Learn from successive observations which lanes cannot keep up, and what serving each is worth.

A queue that never clears has more behind it than the sensors show, so its vehicles are given a price. A
light with such a queue is under load: it plans for the most traffic moved rather than the shortest waits.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from trafficlab.compiling.inner import inner
from trafficlab.controllers.lookahead.tables import GREEN_IN_S, PROTECTED, SHOWN, Tables, Tuning
from trafficlab.observation import SENSING_RANGE_M, Floats, Ints, Vehicles

SPACING_M = 7.5
"""Of halted cars."""
ROOM_AHEAD_M = 24.0
"""More than this between two halted vehicles is a gap, even if the first is a bus."""
CRAWLING_MPS = 2.0
_QUEUING_MPS = 6.0
_AT_THE_LINE_M = 25.0
_DISCHARGING = 4
"""A lane with this many vehicles within `_CLOSE_M` of a green shows its shortest headway."""
_CLOSE_M = 70.0
_LEAST_REACH_M = 60.0
_SOLID_QUEUE_M = 75.0
"""A shorter queue may owe its far end to a car that waits in a side street."""
_EXTENT_SHARE = 0.9
"""A long queue with gaps in it fills this much of the road up to its far end."""
_RATES_OVER_S = 300.0
_ASSUMED_S = 20.0
"""The usual headway counts for as much as this much measured green."""
_USUAL_FLOW_VPS = 0.2
_MOST_TIMES = 4.0
"""The limit of each factor that raises a price."""

_SEEN = np.dtype(
    [
        ("head_m", np.float64),
        ("served", np.bool_),  # Its head has priority.
        ("close", np.int64),
        ("slow_m", np.float64),  # The road that its vehicles take up, each by how slow it is.
        ("back_m", np.float64),  # Where its last slow vehicle ends,
        ("tail_m", np.float64),  # and where the last that waits for it is.
        ("last_link", np.int64),  # That vehicle's link.
        ("behind", np.int64),  # The queue beside it that cuts it off, or -1.
        ("longest", np.int64),  # Of an approach: its longest queue or -1,
        ("flow_vps", np.float64),  # its flow,
        ("full_vps", np.float64),  # that of its lanes, each by how saturated it is,
        ("saturation", np.float64),  # and the most that any is.
    ],
    align=True,
)


@inner
def _count(
    tables: Tables, lights: Floats, vehicles: Vehicles, order: Ints, seen: np.ndarray, follows: Ints
) -> None:
    for each in seen:
        each.head_m, each.tail_m, each.behind, each.longest = np.inf, -SPACING_M, -1, -1
    for n in order:
        link, distance_m, speed_mps = vehicles.link[n], vehicles.distance_m[n], vehicles.speed_mps[n]
        facts = tables.links[link]
        queue, approach, light = seen[facts.queue], seen[facts.approach], lights[facts.light]
        known = tables.loads[facts.approach]
        known.reach_m = max(known.reach_m, distance_m)
        if queue.head_m == np.inf:
            queue.head_m = distance_m
            queue.served = tables.mode[link, int(light[SHOWN])] == PROTECTED and light[GREEN_IN_S] <= -2
        queue.close += distance_m < _CLOSE_M
        if speed_mps < _QUEUING_MPS and queue.behind < 0:
            gap, crawling = distance_m - queue.tail_m > ROOM_AHEAD_M, speed_mps < CRAWLING_MPS
            beside = approach.longest not in (-1, facts.queue)
            if gap and crawling and beside and distance_m - seen[approach.longest].tail_m <= ROOM_AHEAD_M:
                queue.behind = approach.longest
            elif crawling or not gap:  # A queue goes on beyond a side street that it keeps clear.
                queue.tail_m, queue.last_link, approach.longest = distance_m, link, facts.queue
        # Those who stand behind a turning lane that has overflowed are part of its queue.
        if queue.behind >= 0 and speed_mps < _QUEUING_MPS:
            approach.longest, queue = queue.behind, seen[queue.behind]
            queue.tail_m, follows[n] = distance_m, queue.last_link
        queue.slow_m += min(max(1.25 - speed_mps / facts.speed_mps, 0.0), 1.0) * SPACING_M / facts.lanes
        if speed_mps < CRAWLING_MPS:
            queue.back_m = distance_m + SPACING_M


@inner
def _longness(reach_m: float) -> float:
    """0 for a road that is sensed from end to end, rising to 1 for one that runs out of sight."""
    return min(max(2 * reach_m / SENSING_RANGE_M - 1, 0.0), 1.0)


@inner
def _remember(tuning: Tuning, facts: Any, known: Any, seen: Any, reach_m: float) -> None:
    kept = 1 - 1 / _RATES_OVER_S
    crossed = known.head_m < _AT_THE_LINE_M and seen.head_m > known.head_m + 0.5
    known.watched_s, known.crossed = known.watched_s * kept + 1, known.crossed * kept + crossed
    known.busy_s = known.busy_s * kept + known.discharging
    known.discharged = known.discharged * kept + (crossed and known.discharging)
    known.head_m = seen.head_m
    known.discharging = (
        seen.served and seen.head_m < _AT_THE_LINE_M and seen.close >= _DISCHARGING and facts.lanes == 1
    )
    slowness = (known.busy_s + _ASSUMED_S) / (known.discharged * tuning.turn_headway_s + _ASSUMED_S)
    known.slowness = min(max(slowness, 0.8), 3.0)
    solid_m = seen.back_m * min(seen.slow_m / _SOLID_QUEUE_M, 1.0) * _EXTENT_SHARE
    fill = min(max(seen.slow_m, solid_m) / reach_m, 1.0)
    longness = _longness(reach_m)  # A long road takes longer to empty, and a short queue on it harms nobody.
    known.fill += (fill - known.fill) / max(tuning.memory_s + longness * tuning.long_memory_s, 1.0)
    known.lasting_fill += (fill - known.lasting_fill) / max(tuning.load_memory_s, 1.0)
    known.saturation = min(max((known.fill - tuning.fill_from * (1 + longness)) / tuning.fill_span, 0.0), 1.0)


@inner
def _price(tuning: Tuning, known: Any, road: Any, reach_m: float) -> float:
    # Those who wait out of sight stand in one line, so each vehicle served lets others up to the free lanes.
    freed = min(road.flow_vps * road.saturation / road.full_vps, _MOST_TIMES)
    # How many they are is unknown, so no long road is left with a trickle.
    starved = min(max(_USUAL_FLOW_VPS / road.flow_vps, 0.3), _MOST_TIMES)
    price = tuning.price * known.saturation * freed ** (tuning.critical_weight * road.saturation)
    return float(price * starved ** (tuning.fairness * _longness(reach_m)))


@register_jitable
def learn(tables: Tables, tuning: Tuning, lights: Floats, vehicles: Vehicles, order: Ints) -> Ints:
    """Bring `tables.loads` and `tables.light_loads` up to date. `order` has the nearest vehicles first.

    Returns the link that each vehicle waits for: its own, or that of the overflow in its way.
    """
    links, loads = tables.links, tables.loads
    seen = np.zeros(len(links), _SEEN)
    follows = vehicles.link.copy()
    _count(tables, lights, vehicles, order, seen, follows)
    tables.light_loads[:], lasting = 0.0, False
    queues = [n for n in range(len(links)) if links[n].queue == n]
    for n in queues:
        facts, known = links[n], loads[n]
        _remember(tuning, facts, known, seen[n], max(loads[facts.approach].reach_m, _LEAST_REACH_M))
        road = seen[facts.approach]
        flow_vps = (known.crossed + 3) / (known.watched_s + 60)  # At first, a trickle.
        road.flow_vps += flow_vps
        road.full_vps += flow_vps * known.saturation
        road.saturation = max(road.saturation, known.saturation)
        lasting |= known.loaded_s > tuning.burst_s
        load = min(2 * known.lasting_fill / tuning.loaded_fill - 1, 1.0)
        tables.light_loads[facts.light] = max(tables.light_loads[facts.light], load)
    for n in queues:
        facts, known = links[n], loads[n]
        known.lasting = lasting
        load, reach_m = tables.light_loads[facts.light], loads[facts.approach].reach_m
        known.overflows = facts.storage_m == np.inf and seen[n].back_m > reach_m - SPACING_M
        known.loaded_s = min(max(known.loaded_s + (1 if load >= 1 else -1), 0), 2 * tuning.burst_s)
        known.price = 0.0
        if load and known.saturation:
            known.price = load * _price(tuning, known, seen[facts.approach], reach_m)
    return follows
