"""Turn an observation into jobs: who wants which link, from when, and how much their waiting costs."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from trafficlab.compiling.inner import inner
from trafficlab.controllers.lookahead.loads import CRAWLING_MPS, ROOM_AHEAD_M, SPACING_M, learn
from trafficlab.controllers.lookahead.tables import FREE_IN_S, GREEN_IN_S, SHOWN, YIELDS, Tables, Tuning
from trafficlab.observation import HALTED_MPS, SENSING_RANGE_M, Floats, Vehicles

_SHORT_M = 30.0
_CRUISING = 0.95
"""The usual speed, as a share of the limit."""
_ANNOUNCE_WITHIN_S = 30.0
_DECELERATION_MPS2 = 4.5
_LEAST_WEIGHT = 0.3

JOB = np.dtype(
    [
        ("link", np.int64),
        ("queue", np.int64),
        ("light", np.int64),
        ("place", np.float64),  # Orders the jobs of a queue.
        ("arrival_s", np.float64),  # At the line, if nothing were in its way.
        ("committed_s", np.float64),  # From then on it could not stop for a yellow.
        ("weight", np.float64),
        ("pace", np.float64),  # Its speed as a share of the limit: what a stop would cost it.
        ("headway_s", np.float64),
        ("inside", np.bool_),  # Past the line, so that it needs a gap but no green.
        ("hold_s", np.float64),  # Above 0 for walkers.
        ("stalled_s", np.float64),  # It is not expected to go before this,
        ("stalled_mode", np.int64),  # unless it is given a better green than this.
    ],
    align=True,
)


@inner
def _travel_s(distance_m: float, speed_mps: float, top_mps: float, acceleration_mps2: float) -> float:
    speeding_up_s = max(top_mps - speed_mps, 0.0) / acceleration_mps2
    speeding_up_m = (speed_mps + top_mps) / 2 * speeding_up_s
    if distance_m < speeding_up_m:
        return (math.sqrt(speed_mps**2 + 2 * acceleration_mps2 * distance_m) - speed_mps) / acceleration_mps2
    return speeding_up_s + (distance_m - speeding_up_m) / top_mps


@inner
def _braking_m(speed_mps: float) -> float:
    """In whole-second steps, each of which starts by losing speed."""
    return max(speed_mps**2 / (2 * _DECELERATION_MPS2) - speed_mps / 2, 0.0)


@inner
def _shortness(length_m: float) -> float:
    """1 for a road that holds hardly any queue, falling to 0 for one twice as long."""
    return min(max(2 - length_m / _SHORT_M, 0.0), 1.0)


@inner
def _start(job: Any, tables: Tables, tuning: Tuning, link: int, arrival_s: float) -> None:
    facts = tables.links[link]
    job.link, job.queue, job.light, job.hold_s = link, facts.queue, facts.light, facts.hold_s
    job.arrival_s = job.committed_s = arrival_s
    job.inside = False
    job.place, job.pace, job.stalled_s, job.stalled_mode = -1.0, 0.0, 0.0, 0
    job.headway_s = (tuning.turn_headway_s if facts.turns else tuning.headway_s) / facts.lanes
    job.headway_s *= 1 + (tables.loads[facts.queue].slowness - 1) * tables.light_loads[facts.light]
    job.weight = 1 - (1 - tuning.far_weight) * min(arrival_s / 15, 1.0)


@inner
def _announce(job: Any, tables: Tables, tuning: Tuning, link: int, arrival_s: float, weight: float) -> bool:
    """Make a job of a vehicle that is not yet in range. Returns whether it is due soon enough to count."""
    _start(job, tables, tuning, link, arrival_s)
    job.place, job.pace = 5e4 + arrival_s, 1.0
    job.weight *= weight * (1 + tables.loads[job.queue].price)
    return arrival_s < _ANNOUNCE_WITHIN_S


@inner
def _add_between(jobs: np.ndarray, tables: Tables, tuning: Tuning) -> int:
    """Move the remembered vehicles on by a second, and make the first jobs of them."""
    count, between_s = 0, tables.between_s
    for link in range(len(between_s)):
        for n in range(between_s.shape[1]):
            arrival_s = between_s[link, n] - 1
            if arrival_s * _CRUISING * tables.links[link].speed_mps < SENSING_RANGE_M:
                between_s[link, n] = 0.0
            else:
                between_s[link, n] = arrival_s
                count += _announce(jobs[count], tables, tuning, link, arrival_s, tuning.between_weight)
    return count


@inner
def _free_arrival_s(tuning: Tuning, facts: Any, distance_m: float, speed_mps: float) -> tuple[float, float]:
    """When an unhindered vehicle reaches the line, and from when it could not stop for a yellow."""
    top_mps = max(speed_mps, _CRUISING * facts.speed_mps)
    if speed_mps > 0.7 * facts.speed_mps:
        top_mps += (speed_mps - top_mps) * tuning.own_speed_weight
    arrival_s = _travel_s(distance_m, speed_mps, top_mps, tuning.acceleration_mps2)
    from_mps = top_mps if distance_m > 30 else speed_mps
    if from_mps > facts.turn_speed_mps:
        arrival_s += (from_mps - facts.turn_speed_mps) ** 2 / (2 * _DECELERATION_MPS2 * from_mps)
    if distance_m < _braking_m(speed_mps):
        return arrival_s, 0.0
    line_mps = min(facts.turn_speed_mps, math.sqrt(speed_mps**2 + 2 * tuning.acceleration_mps2 * distance_m))
    return arrival_s, max(arrival_s - _braking_m(line_mps) / max(line_mps, 1.0), 0.01)


@inner
def _describe(
    job: Any,
    tables: Tables,
    tuning: Tuning,
    light: Floats,
    vehicles: Vehicles,
    n: int,
    link: int,
    tail_m: float,
) -> float:
    """Fill in the job of vehicle `n`, whose queue so far ends at `tail_m`. Returns where it ends now."""
    speed_mps, wait_s = vehicles.speed_mps[n], vehicles.wait_s[n]
    facts, distance_m = tables.links[link], max(vehicles.distance_m[n], 0.0)
    arrival_s, committed_s = _free_arrival_s(tuning, facts, distance_m, speed_mps)
    halted, behind_m = speed_mps <= HALTED_MPS, distance_m - tail_m
    # With room ahead, something we do not control holds it: a give-way line, another queue, a wreck.
    blocked = halted and behind_m > ROOM_AHEAD_M
    blocked_s = tuning.blocked_s * min(wait_s / 3, 1.0) * blocked
    _start(job, tables, tuning, link, arrival_s + blocked_s)
    job.committed_s = committed_s + blocked_s
    job.place = distance_m + tuning.blocked_s * facts.speed_mps * blocked
    job.pace = min(speed_mps / facts.speed_mps + distance_m / 150, 1.0)
    job.pace *= min(facts.turn_speed_mps / facts.speed_mps, 1.0) ** tuning.turn_pace
    job.stalled_mode = tables.mode[link, int(light[SHOWN])]
    if halted and not blocked and tail_m < 0 and job.stalled_mode >= YIELDS:  # It cannot use its green.
        job.stalled_s = min(max(min(wait_s, -light[GREEN_IN_S]) - 1, 0.0) * tuning.stall_factor, 30.0)
    load, known = tables.light_loads[facts.light], tables.loads[facts.queue]
    job.headway_s *= 1 + blocked * load * (tuning.blocked_headways - 1)
    if behind_m > SPACING_M - 1 and speed_mps < CRAWLING_MPS:
        job.headway_s *= facts.lanes  # Not side by side, so they use one lane of the several.
    if link != vehicles.link[n]:
        job.headway_s *= tuning.trapped_share
    worth, then_link = 1 + known.price, vehicles.then_link[n]
    if then_link >= 0 and tables.links[then_link].light != facts.light:
        joined = tables.loads[tables.links[then_link].queue]
        worth = max(worth - tuning.exit_share * joined.price, _LEAST_WEIGHT)
    if known.lasting:
        worth += (wait_s / (tuning.patience_s + load * (tuning.load_patience_s - tuning.patience_s))) ** 2
    else:  # The prices of a burst must not make others wait longer.
        worth += (wait_s / tuning.patience_s) ** 2 + load * (max(wait_s - tuning.burst_wait_s, 0.0) / 4) ** 2
    job.weight *= worth
    if distance_m < facts.storage_m + _SHORT_M / 2:
        job.weight += tuning.blocking_weight * _shortness(facts.storage_m)
    return tail_m if blocked else distance_m


@inner
def _exit_wait_s(
    tables: Tables, tuning: Tuning, lights: Floats, link: int, then_link: int, room_m: float, ahead_m: float
) -> float:
    """How long a vehicle must wait for room beyond its line, behind a queue of `ahead_m`."""
    here, after = tables.links[link].light, tables.links[then_link].light
    if ahead_m == 0 or room_m >= tuning.spillback_m or after == here:
        return 0.0
    shut = tables.mode[then_link, int(lights[after, SHOWN])] < YIELDS
    load = max(tables.light_loads[here], tables.light_loads[after])
    return float(tuning.spillback_s * (1.0 if shut else 0.5) + load * tuning.load_spillback_s * shut)


@register_jitable
def make_jobs(
    tables: Tables, tuning: Tuning, lights: Floats, vehicles: Vehicles, waiting: Floats, weights: Floats
) -> np.ndarray:
    """The jobs of all lights, sorted by light, queue and place.

    `waiting` has rows of (link, people, their wait). One with no people is a turner inside the junction.
    """
    links, order = tables.links, np.argsort(vehicles.distance_m, kind="mergesort")
    follows = learn(tables, tuning, lights, vehicles, order)
    jobs = np.empty(2 * len(vehicles.link) + len(waiting) + np.count_nonzero(tables.between_s), JOB)
    count = _add_between(jobs, tables, tuning)
    tail_m, free_s, stored_m = (
        np.full(len(links), -SPACING_M),
        np.full(len(links), -9.0),
        np.zeros(len(links)),
    )
    back_m = np.zeros(len(links))
    for n in order:
        if vehicles.speed_mps[n] < CRAWLING_MPS:
            facts = links[vehicles.link[n]]
            stored_m[facts.queue] += SPACING_M / facts.lanes
            back_m[facts.queue] = min(vehicles.distance_m[n] + SPACING_M, 3 * stored_m[facts.queue])

    for n in order:
        job, link = jobs[count], vehicles.link[n]
        if tables.light_loads[links[link].light] >= 1:
            link = follows[n]
        count += 1
        queue, light = links[link].queue, lights[links[link].light]
        tail_m[queue] = _describe(job, tables, tuning, light, vehicles, n, link, tail_m[queue])
        green = tables.mode[link, int(light[SHOWN])] >= YIELDS
        opens_s = (
            light[GREEN_IN_S] + tuning.start_up_s if green else max(light[FREE_IN_S], 0.0) + tuning.held_s
        )
        free_s[queue] = leaves_s = max(job.arrival_s, opens_s, free_s[queue] + job.headway_s)
        counts_for = weights[n] if len(weights) == len(vehicles.link) else 1.0
        job.weight *= counts_for
        then_link, then_m = vehicles.then_link[n], vehicles.then_distance_m[n]
        if then_link < 0:
            continue

        # Announce it to the next light, and hold it back if there is no room on the way.
        cruise_mps = _CRUISING * links[then_link].speed_mps
        rolling = leaves_s == job.arrival_s and job.pace > 0.5
        line_mps = min(links[link].turn_speed_mps, cruise_mps if rolling else 4.0)
        reaches_s = leaves_s + _travel_s(then_m, line_mps, cruise_mps, tuning.acceleration_mps2)
        crossing = (
            vehicles.distance_m[n] < vehicles.speed_mps[n] + 1.5 * (job.pace < 0.9) and not job.stalled_s
        )
        if green and crossing and then_m > SENSING_RANGE_M:
            tables.between_s[then_link, tables.between_s[then_link].argmin()] = reaches_s
        far = tuning.announced_weight if green else tuning.held_weight
        near = tuning.near_weight if green else tuning.near_held_weight
        weight = counts_for * (far + (near - far) * _shortness(then_m - _SHORT_M / 2))
        count += _announce(jobs[count], tables, tuning, then_link, reaches_s, weight)
        # Under load a queue's far end can still stand while its front has gone.
        ahead_m, load = stored_m[links[then_link].queue], tables.light_loads[links[then_link].light]
        room_m = then_m - ahead_m - load * (back_m[links[then_link].queue] - ahead_m)
        held_s = max(
            _exit_wait_s(tables, tuning, lights, link, then_link, room_m, ahead_m) - job.arrival_s, 0.0
        )
        job.arrival_s += held_s
        job.committed_s += held_s

    for link, people, wait_s in waiting:
        _start(jobs[count], tables, tuning, int(link), 0.0)
        if people:
            jobs[count].weight = tuning.walker_weight * people * (1 + (wait_s / tuning.patience_s) ** 2)
        else:
            jobs[count].inside, jobs[count].weight = True, tuning.inside_weight
        count += 1
    keys = np.array([job.queue * 1e5 + job.place for job in jobs[:count]])
    return jobs[np.argsort(keys, kind="mergesort")]
