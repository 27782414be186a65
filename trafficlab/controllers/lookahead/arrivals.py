"""Turn an observation into jobs: who wants which link, from when, and how much their waiting costs."""

import math

import numpy as np
from numba.extending import register_jitable

from trafficlab.controllers.lookahead.tables import PROTECTED, YIELDS, Tables, Tuning
from trafficlab.observation import HALTED_MPS, Floats, Vehicles

SPACING_M = 7.5
"""Of halted cars."""
_ROOM_AHEAD_M = 24.0
"""More than this between two halted vehicles is a gap, even if the first is a bus."""
_ANNOUNCE_WITHIN_S = 30.0
_DECELERATION_MPS2 = 4.5

JOB = np.dtype(
    [
        ("link", np.int64),
        ("queue", np.int64),
        ("light", np.int64),
        ("place", np.float64),  # Orders the jobs of a queue.
        ("arrival_s", np.float64),  # At the line, if nothing were in its way.
        ("weight", np.float64),
        ("pace", np.float64),  # Its speed as a share of the limit: what a stop would cost it.
        ("headway_s", np.float64),
        ("hold_s", np.float64),  # Above 0 for walkers.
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
def _add(jobs: np.ndarray, count: int, tables: Tables, tuning: Tuning, link: int, arrival_s: float) -> None:
    job, facts = jobs[count], tables.links[link]
    job.link, job.queue, job.light, job.hold_s = link, facts.queue, facts.light, facts.hold_s
    job.arrival_s = arrival_s
    job.headway_s = (tuning.turn_headway_s if facts.turns else tuning.headway_s) / facts.lanes
    job.weight = 1 - (1 - tuning.far_weight) * min(arrival_s / 15, 1.0)


@register_jitable
def make_jobs(
    tables: Tables, tuning: Tuning, lights: Floats, vehicles: Vehicles, walkers: Floats
) -> np.ndarray:
    """The jobs of all lights, sorted by light, queue and place."""
    links = tables.links
    jobs = np.empty(2 * len(vehicles.link) + len(walkers), JOB)
    count = 0
    # Indexed by the number of a light's first link plus a queue's number, which is unique.
    first_link = np.zeros(len(tables.phases), np.int64)
    for link in range(len(links) - 1, -1, -1):
        first_link[links[link].light] = link
    tail_m = np.full(len(links), -SPACING_M)
    tail_halted = np.ones(len(links), np.bool_)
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
        arrival_s = _travel_s(distance_m, speed_mps, top_mps, tuning.acceleration_mps2)
        if speed_mps > facts.turn_speed_mps or distance_m > 30:
            from_mps = top_mps if distance_m > 30 else speed_mps
            arrival_s += max(from_mps - facts.turn_speed_mps, 0.0) ** 2 / (2 * _DECELERATION_MPS2 * from_mps)
        place = distance_m

        halted, wait_s = speed_mps <= HALTED_MPS, vehicles.wait_s[n]
        if halted and distance_m - tail_m[queue] > _ROOM_AHEAD_M:
            # Something we do not control holds it: a side street's give-way, another queue, a wreck.
            arrival_s += tuning.blocked_s * min(wait_s / 3, 1.0)
            place += tuning.blocked_s * top_mps
        else:
            if halted and green and tail_m[queue] < 0:
                stalled_s = min(wait_s, -light[GREEN_IN_S]) - (2.0 if mode == PROTECTED else 10.0)
                arrival_s += min(max(stalled_s, 0.0) * 3, 30.0)  # It has a green and cannot use it.
            tail_m[queue], tail_halted[queue] = distance_m, halted

        then_link, then_m = vehicles.then_link[n], vehicles.then_distance_m[n]
        if then_link >= 0:
            after = links[then_link]
            after_queue, after_light = first_link[after.light] + after.queue, lights[after.light]
            if (
                stored_m[after_queue] > 0
                and stored_m[after_queue] + 2 * SPACING_M > then_m
                and after.light != facts.light
            ):
                shut = tables.mode[then_link, int(after_light[PHASE])] < YIELDS
                arrival_s = max(arrival_s, tuning.spillback_s * (1.0 if shut else 0.5))

        _add(jobs, count, tables, tuning, link, arrival_s)
        job = jobs[count]
        job.place, job.pace = place, min(speed_mps / facts.speed_mps + distance_m / 150, 1.0)
        job.weight *= 1 + (wait_s / tuning.patience_s) ** 2
        count += 1

        opens_s = (
            light[GREEN_IN_S] + tuning.start_up_s if green else max(light[FREE_IN_S], 0.0) + 4 + tuning.held_s
        )
        free_s[queue] = leaves_s = max(arrival_s, opens_s, free_s[queue] + job.headway_s)
        if then_link >= 0:
            cruise_mps = 0.95 * links[then_link].speed_mps
            line_mps = min(
                facts.turn_speed_mps, cruise_mps if leaves_s == arrival_s and job.pace > 0.5 else 4.0
            )
            reaches_s = leaves_s + _travel_s(then_m, line_mps, cruise_mps, tuning.acceleration_mps2)
            if reaches_s < _ANNOUNCE_WITHIN_S:
                _add(jobs, count, tables, tuning, then_link, reaches_s)
                jobs[count].place, jobs[count].pace = 1000 + reaches_s, 1.0
                jobs[count].weight *= tuning.announced_weight if green else tuning.held_weight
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
