"""Turn an observation into jobs: who wants which link, from when, and how much their waiting costs."""

import math

import numpy as np
from numba.extending import register_jitable

from trafficlab.controllers.lookahead.tables import YIELDS, Tables, Tuning
from trafficlab.observation import HALTED_MPS, SENSING_RANGE_M, Floats, Vehicles

SPACING_M = 7.5
"""Of halted cars."""
_ROOM_AHEAD_M = 24.0
"""More than this between two halted vehicles is a gap, even if the first is a bus."""
_SHORT_M = 30.0
_ANNOUNCE_WITHIN_S = 30.0
_DECELERATION_MPS2 = 4.5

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
        ("hold_s", np.float64),  # Above 0 for walkers.
        ("stalled_s", np.float64),  # It is not expected to go before this,
        ("stalled_mode", np.int64),  # unless it is given a better green than this.
    ],
    align=True,
)
PHASE, GREEN_IN_S, FREE_IN_S = range(3)
"""Columns of the lights' state, with times counted from now."""


@register_jitable
def _travel_s(distance_m: float, speed_mps: float, top_mps: float, acceleration_mps2: float) -> float:
    speeding_up_s = max(top_mps - speed_mps, 0.0) / acceleration_mps2
    speeding_up_m = (speed_mps + top_mps) / 2 * speeding_up_s
    if distance_m < speeding_up_m:
        return (math.sqrt(speed_mps**2 + 2 * acceleration_mps2 * distance_m) - speed_mps) / acceleration_mps2
    return speeding_up_s + (distance_m - speeding_up_m) / top_mps


@register_jitable
def _braking_m(speed_mps: float) -> float:
    """In whole-second steps, each of which starts by losing speed."""
    return max(speed_mps**2 / (2 * _DECELERATION_MPS2) - speed_mps / 2, 0.0)


@register_jitable
def _shortness(length_m: float) -> float:
    """1 for a road that holds hardly any queue, falling to 0 for one twice as long."""
    return min(max(2 - length_m / _SHORT_M, 0.0), 1.0)


@register_jitable
def _add(jobs: np.ndarray, count: int, tables: Tables, tuning: Tuning, link: int, arrival_s: float) -> None:
    job, facts = jobs[count], tables.links[link]
    job.link, job.queue, job.light, job.hold_s = link, facts.queue, facts.light, facts.hold_s
    job.arrival_s, job.stalled_s, job.stalled_mode = arrival_s, 0.0, 0
    job.committed_s = arrival_s
    job.headway_s = (tuning.turn_headway_s if facts.turns else tuning.headway_s) / facts.lanes
    job.weight = 1 - (1 - tuning.far_weight) * min(arrival_s / 15, 1.0)


@register_jitable
def _add_between(jobs: np.ndarray, tables: Tables, tuning: Tuning) -> int:
    """Move the remembered vehicles on by a second, and make the first jobs of them."""
    count, between_s = 0, tables.between_s
    for link in range(len(between_s)):
        for n in range(between_s.shape[1]):
            if not between_s[link, n]:
                continue
            between_s[link, n] = arrival_s = between_s[link, n] - 1
            if arrival_s * tables.links[link].speed_mps < SENSING_RANGE_M * 1.05:
                between_s[link, n] = 0.0
            elif arrival_s < _ANNOUNCE_WITHIN_S:
                _add(jobs, count, tables, tuning, link, arrival_s)
                jobs[count].place, jobs[count].pace = 1000 + arrival_s, 1.0
                jobs[count].weight *= tuning.between_weight
                count += 1
    return count


@register_jitable
def make_jobs(
    tables: Tables, tuning: Tuning, lights: Floats, vehicles: Vehicles, walkers: Floats
) -> np.ndarray:
    """The jobs of all lights, sorted by light, queue and place."""
    links = tables.links
    jobs = np.empty(2 * len(vehicles.link) + len(walkers) + np.count_nonzero(tables.between_s), JOB)
    count = _add_between(jobs, tables, tuning)
    # Indexed by the number of a light's first link plus a queue's number, which is unique.
    first_link = tables.first_links
    tail_m = np.full(len(links), -SPACING_M)
    free_s = np.full(len(links), -9.0)
    stored_m = np.zeros(len(links))
    for n in range(len(vehicles.link)):
        facts = links[vehicles.link[n]]
        if vehicles.speed_mps[n] < 2.0:
            queue = first_link[facts.light] + facts.queue
            stored_m[queue] += SPACING_M / facts.lanes

    for n in np.argsort(vehicles.distance_m, kind="mergesort"):
        link, distance_m, speed_mps = (
            vehicles.link[n],
            max(vehicles.distance_m[n], 0.0),
            vehicles.speed_mps[n],
        )
        facts = links[link]
        queue, light = first_link[facts.light] + facts.queue, lights[facts.light]
        mode = tables.mode[link, int(light[PHASE])]
        green = mode >= YIELDS
        top_mps = max(speed_mps, 0.95 * facts.speed_mps)
        if speed_mps > 0.7 * facts.speed_mps:
            top_mps += (speed_mps - top_mps) * tuning.own_speed_weight
        arrival_s = _travel_s(distance_m, speed_mps, top_mps, tuning.acceleration_mps2)
        if speed_mps > facts.turn_speed_mps or distance_m > 30:
            from_mps = top_mps if distance_m > 30 else speed_mps
            arrival_s += max(from_mps - facts.turn_speed_mps, 0.0) ** 2 / (2 * _DECELERATION_MPS2 * from_mps)
        place = distance_m

        halted, wait_s = speed_mps <= HALTED_MPS, vehicles.wait_s[n]
        behind_m = distance_m - tail_m[queue]
        stalled_s = 0.0
        if halted and behind_m > _ROOM_AHEAD_M:
            # Something we do not control holds it: a side street's give-way, another queue, a wreck.
            arrival_s += tuning.blocked_s * min(wait_s / 3, 1.0)
            place += tuning.blocked_s * top_mps
        else:
            if halted and green and tail_m[queue] < 0:  # It has a green, and cannot use it.
                stalled_s = min(max(min(wait_s, -light[GREEN_IN_S]) - 1, 0.0) * tuning.stall_factor, 30.0)
            tail_m[queue] = distance_m

        _add(jobs, count, tables, tuning, link, arrival_s)
        job = jobs[count]
        job.place, job.pace = place, min(speed_mps / facts.speed_mps + distance_m / 150, 1.0)
        job.pace *= min(facts.turn_speed_mps / facts.speed_mps, 1.0) ** tuning.turn_pace
        job.stalled_s, job.stalled_mode = stalled_s, mode
        if distance_m < _braking_m(speed_mps):
            job.committed_s = 0.0
        else:
            line_mps = min(
                facts.turn_speed_mps, math.sqrt(speed_mps**2 + 2 * tuning.acceleration_mps2 * distance_m)
            )
            job.committed_s = max(arrival_s - _braking_m(line_mps) / max(line_mps, 1.0), 0.01)
        if behind_m > SPACING_M - 1 and speed_mps < 2.0:
            job.headway_s *= facts.lanes  # Not side by side, so they use one lane of the several.
        job.weight *= 1 + (wait_s / tuning.patience_s) ** 2
        if distance_m < facts.storage_m + _SHORT_M / 2:
            job.weight += tuning.blocking_weight * _shortness(facts.storage_m)
        count += 1

        opens_s = light[GREEN_IN_S] + tuning.start_up_s
        if not green:
            opens_s = max(light[FREE_IN_S], 0.0) + tuning.held_s
        free_s[queue] = leaves_s = max(arrival_s, opens_s, free_s[queue] + job.headway_s)
        then_link, then_m = vehicles.then_link[n], vehicles.then_distance_m[n]
        if then_link < 0:
            continue
        after = links[then_link]
        ahead_m = stored_m[first_link[after.light] + after.queue]
        if ahead_m > 0 and ahead_m + tuning.spillback_m > then_m and after.light != facts.light:
            shut = tables.mode[then_link, int(lights[after.light, PHASE])] < YIELDS
            job.arrival_s = max(arrival_s, tuning.spillback_s * (1.0 if shut else 0.5))
            job.committed_s += job.arrival_s - arrival_s
        cruise_mps = 0.95 * after.speed_mps
        line_mps = min(facts.turn_speed_mps, cruise_mps if leaves_s == arrival_s and job.pace > 0.5 else 4.0)
        reaches_s = leaves_s + _travel_s(then_m, line_mps, cruise_mps, tuning.acceleration_mps2)
        if (
            green
            and then_m > SENSING_RANGE_M
            and distance_m < min(speed_mps + 1.5, top_mps)
            and not stalled_s
        ):
            tables.between_s[then_link, tables.between_s[then_link].argmin()] = reaches_s
        if reaches_s < _ANNOUNCE_WITHIN_S:
            _add(jobs, count, tables, tuning, then_link, reaches_s)
            jobs[count].place, jobs[count].pace = 1000 + reaches_s, 1.0
            far = tuning.announced_weight if green else tuning.held_weight
            near = tuning.near_weight if green else tuning.near_held_weight
            jobs[count].weight *= far + (near - far) * _shortness(then_m - _SHORT_M / 2)
            count += 1

    for row in walkers:
        _add(jobs, count, tables, tuning, int(row[1]), 0.0)
        jobs[count].place, jobs[count].pace = -1.0, 0.0
        jobs[count].weight = tuning.walker_weight * row[2] * (1 + (row[3] / tuning.patience_s) ** 2)
        count += 1
    keys = np.empty(count)
    for n in range(count):
        keys[n] = (first_link[jobs[n].light] + jobs[n].queue) * 4096.0 + jobs[n].place
    return jobs[np.argsort(keys, kind="mergesort")]
