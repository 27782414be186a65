"""The planner's parameters, and a network's static facts as arrays that compiled code can read."""

from typing import NamedTuple

import numpy as np

from trafficlab.controllers.leaders import lane_groups
from trafficlab.network.model import Network
from trafficlab.network.timing import Timing
from trafficlab.safety.changes import Changes

RED, STOP_FIRST, YIELDS, PROTECTED = range(4)
ALREADY_GREEN_S = -100.0
SHOWN, GREEN_IN_S, FREE_IN_S = range(3)
"""Columns of the lights' state, with times counted from now."""


class Tuning(NamedTuple):
    """One set serves every network. Costs are in vehicle-seconds."""

    headway_s: float = 1.65
    """Between queued vehicles that go straight on."""
    turn_headway_s: float = 1.75
    acceleration_mps2: float = 2.3
    start_up_s: float = 0.8
    """From green until the first halted vehicle crosses the line."""
    braking_s: float = 2.1
    """A moving vehicle brakes for a red this long before it would reach the line."""
    yellow_use_s: float = 0.1
    """A queued vehicle this near the line when its green ends still passes."""
    own_speed_weight: float = 0.6
    """How far a cruising vehicle is expected to keep its own speed rather than the usual one."""
    busy_cost: float = 0.35
    """For each second until a plan leaves the light free for whoever comes next."""
    stopping_s: float = 3.3
    """A delay this long brings a moving vehicle to a stop."""
    stop_cost: float = 2.2
    """Lost in speeding up again, beyond the wait itself."""
    change_cost_per_vehicle: float = 0.1
    """Stands for the traffic that is not yet in range, which lost green will also delay."""
    crowd: float = 30.0
    crowd_cost: float = 0.03
    """For the square of the vehicles beyond `crowd`: near saturation, lost green is never made up."""
    patience_s: float = 35.0
    """A wait this long doubles the weight of further waiting."""
    far_weight: float = 0.87
    """Of a vehicle 15 s away, against one at the line: later plans can still suit it."""
    gap_s: float = 9.5
    """What a yielding vehicle needs in the opposing stream."""
    stop_first_s: float = 9.0
    """Lost by turning on red."""
    blocked_s: float = 12.0
    """How long a vehicle that stands with room ahead of it is expected to stay."""
    stall_factor: float = 1.7
    """A vehicle that has not used its green is expected to stay this many times as long again."""
    spillback_m: float = 12.0
    """An exit is full when its queue leaves less room than this."""
    spillback_s: float = 4.1
    """How long a full exit is expected to stay full."""
    announced_weight: float = 0.8
    """Of a vehicle that has a green at the light before."""
    between_weight: float = 0.65
    """Of one that has left that light, and is not yet in range."""
    held_weight: float = 0.21
    """Of a vehicle that has a red at the light before."""
    held_s: float = 12.0
    """How long that red is expected to last after its light is free to change."""
    near_weight: float = 2.2
    """Replaces `announced_weight` where the light before is very near."""
    near_held_weight: float = 0.3
    """Replaces `held_weight` there."""
    blocking_weight: float = 1.5
    """Added for a vehicle on a link so short that it stands in the way at the light before."""
    yielding_s: float = 0.85
    """Lost by giving way even when there is a gap."""
    turn_pace: float = 0.45
    """A stop costs less if a vehicle slows for its turn anyway: the ratio of the speeds to this power."""
    inside_weight: float = 1.0
    """Of a turner that waits inside the junction."""
    walker_weight: float = 1.3
    cluster_gap_s: float = 1.3
    """A green may end, and a quick plan does end it, at a gap this long."""
    memory_s: float = 30.0
    """Over which a lane's fill is averaged: the share of its sensed road that slow vehicles take up."""
    long_memory_s: float = 50.0
    """Added to that for a road that runs out of sight."""
    fill_from: float = 0.1
    fill_span: float = 0.35
    """A lane's saturation rises from 0 to 1 over these fills. On such a road the first is doubled."""
    loaded_fill: float = 0.3
    """A light is under load, and plans for the most traffic moved, while a lane is this full for long."""
    load_memory_s: float = 90.0
    """How long that is."""
    price: float = 3.0
    """Added to the weight of a vehicle in a saturated lane."""
    fairness: float = 0.4
    """On a long road the price falls with the road's flow, to this power."""
    critical_weight: float = 0.85
    """A full lane holds up its road, so its price rises with the ratio of their flows, to this power."""
    exit_share: float = 0.55
    """Of the next queue's price, taken off a vehicle that would only join it."""
    trapped_share: float = 0.6
    """Of a headway, taken by a vehicle that stands behind another lane's overflow."""
    blocked_headways: float = 3.0
    """Taken, under load, by a vehicle that stands with room ahead: a give-way line lets few through."""
    load_patience_s: float = 110.0
    """Replaces `patience_s` for vehicles under load, where short cycles lengthen everybody's wait,"""
    burst_s: float = 240.0
    """once some light has been under load for this long. Light traffic has shorter bursts,"""
    burst_wait_s: float = 60.0
    """in which a wait beyond this soon outweighs any price."""
    load_spillback_s: float = 20.0
    """Added to `spillback_s` at a light under load, if the full exit ends at a red."""
    lost_s: float = 6.0
    """Charged there, beyond the clearances, for leaving a green that must be come back to."""
    hidden_s: float = 45.0
    """A queue that runs off the end of a short road is taken to have traffic for a green this long."""
    beam: float = 6.0
    """How many plans are extended at each depth."""
    depth: float = 4.0
    """How many phases ahead are searched. A quick rule completes each plan."""


LINK = np.dtype(
    [
        ("light", np.int64),
        ("queue", np.int64),  # Links that share a lane share a queue, known by the first of them.
        ("approach", np.int64),  # The same for those that share a road.
        ("lanes", np.float64),
        ("turns", np.bool_),
        ("speed_mps", np.float64),
        ("turn_speed_mps", np.float64),
        ("storage_m", np.float64),  # The road between this stop line and the one before.
        ("hold_s", np.float64),  # Above 0 for a walk signal.
        ("first_foe", np.int64),
        ("end_foe", np.int64),
    ],
    align=True,
)

LOAD = np.dtype(
    [
        ("price", np.float64),
        ("saturation", np.float64),
        ("overflows", np.bool_),  # It stands back to where its road is first seen, with no light there.
        ("slowness", np.float64),  # Its headway as a multiple of the usual one.
        ("fill", np.float64),
        ("lasting_fill", np.float64),
        ("loaded_s", np.float64),  # How long its light has been under load, less the time since.
        ("lasting", np.bool_),  # For some light, that is longer than a burst.
        ("reach_m", np.float64),  # Of an approach: the farthest that a vehicle was ever seen.
        ("head_m", np.float64),
        ("discharging", np.bool_),
        ("watched_s", np.float64),  # These four are sums that fade with time.
        ("crossed", np.float64),
        ("busy_s", np.float64),
        ("discharged", np.float64),
    ],
    align=True,
)


class Tables(NamedTuple):
    links: np.ndarray
    foes: np.ndarray
    phases: np.ndarray
    """How many each light has."""
    mode: np.ndarray
    """By link and phase: RED, STOP_FIRST, YIELDS or PROTECTED."""
    start_s: np.ndarray
    """By link, old phase and new phase: when it turns green, counted from the start of the change."""
    change_s: np.ndarray
    """By light, old phase and new phase: when the minimum green starts to count."""
    min_green_s: float
    between_s: np.ndarray
    """From here on, the planner's memory. By link: when vehicles will arrive that have left the light
    before, but are not yet in range. 0 is an empty place."""
    loads: np.ndarray
    """What has been learned of each queue."""
    light_loads: np.ndarray
    """By light: from 0 while its queues are short, to 1 when it is under load."""


def build_tables(network: Network, timing: Timing) -> Tables:
    count, width = len(network.links), network.most_phases
    rows: list[tuple[float, ...]] = [()] * count
    foes: list[int] = []
    storage_m = np.full(count, np.inf)
    for link in network.links:
        after = list(link.downstream)
        storage_m[after] = np.minimum(storage_m[after], link.downstream_m)
    mode = np.zeros((count, width), np.int64)
    start_s = np.zeros((count, width, width))
    change_s = np.zeros((len(network.lights), width, width))
    for number, light in enumerate(network.lights):
        changes = Changes(network, number, timing)
        own, phases = slice(light.links.start, light.links.stop), len(light.phases)
        signals = np.array([list(phase.state) for phase in light.phases]).T
        mode[own, :phases] = np.select(
            [np.isin(signals, ["G", "O"]), np.isin(signals, ["g", "o"]), signals == "s"],
            [PROTECTED, YIELDS, STOP_FIRST],
        )
        was_green = changes.ranks.T[:, :, None] > 0
        start_s[own, :phases, :phases] = np.where(
            was_green, ALREADY_GREEN_S, changes.starts_s.transpose(2, 0, 1)
        )
        last_start_s = changes.starts_s.max(axis=2)
        change_s[number, :phases, :phases] = np.where(
            last_start_s, last_start_s, timing.yellow_s + timing.all_red_s
        )
        approaches: dict[str, int] = {}
        for members, lanes in lane_groups(network, light.links):
            queue = min(members)
            roads = network.links[queue].movements
            approach = approaches.setdefault(roads[0].from_edge, queue) if roads else queue
            for member in members:
                link = network.links[member]
                first_foe = len(foes)
                foes += sorted(link.foes)
                rows[member] = (
                    number,
                    queue,
                    approach,
                    lanes,
                    any(movement.turn != "s" for movement in link.movements),
                    max((movement.speed_limit_mps for movement in link.movements), default=1.0),
                    max((movement.turn_speed_mps for movement in link.movements), default=1.0),
                    storage_m[member],
                    changes.hold_s(member) if link.walk_only else 0.0,
                    first_foe,
                    len(foes),
                )
    phase_counts = np.array([len(light.phases) for light in network.lights], np.int64)
    links = np.array(rows, LINK)
    return Tables(
        links,
        np.array(foes, np.int64),
        phase_counts,
        mode,
        start_s,
        change_s,
        float(timing.min_green_s),
        np.zeros((count, 4)),
        np.zeros(count, LOAD),
        np.zeros(len(network.lights)),
    )
