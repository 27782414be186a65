"""A fast model of traffic: vehicles drive freely between lights, and queue in lanes at the stop lines.

It knows shared lanes, turns that give way, and roads that fill up. It knows no junction without a light, and
no lane change. Its times are fitted to SUMO's default car.
"""

import numpy as np

from trafficlab.observation import Floats, Ints

_HEADWAY_S = 2.0
"""Between vehicles that leave a queue straight on."""
_GAP_S = 4.6
"""What one who gives way needs before the next rival."""
_START_S = 1.8
"""Lost at the start of a green."""
_NOTICE_S = 6
"""A vehicle takes its lane this long before it would reach the line, so that those who give way see it."""
_BEHIND_S = 1.0
"""One who gives way moves off this long after a rival has passed."""
_RESTART_S = 1.7
"""What the first of a queue loses past the line, in gaining speed. Those behind gain most of it before."""
_FULL_STOP_S = 3.0
_ROLLING_S = 6.0
"""By then a queue's vehicles lose half as much."""
_INSIDE = 2
"""How many vehicles can wait inside a junction for a gap."""


def lost_s(
    signals: Ints,
    clocks: Ints,
    links: Ints,
    rivals: Ints,
    ways: Ints,
    room: Floats,
    stops: Ints,
    drive_s: Floats,
    firsts: Ints,
    span_s: int,
    slowness: Floats,
) -> Floats:
    """The seconds that vehicles lose on each way. `model.Model` describes the arrays."""
    lanes = int(ways[:, :, 0].max()) + 1
    due = np.full(span_s, -1)  # By second, the first of a list of those that take a lane then.
    # A lane's queue is followed by that of its vehicles inside the junction.
    head, tail, length = np.full(2 * lanes, -1), np.full(2 * lanes, -1), np.zeros(2 * lanes, np.int64)
    free_s, passed_s = np.zeros(2 * lanes), np.full(len(links), -9.0)
    behind, link_of, ready_s = np.full(len(stops), -1), np.zeros(len(stops), np.int64), drive_s.copy()
    on_road, into_s = np.zeros(len(room)), clocks[:, 1].copy()
    total_s = np.zeros(len(ways))
    held_s = np.zeros(2 * lanes)

    def join(queue: int, stop: int) -> None:
        if length[queue]:
            behind[tail[queue]] = stop
        else:
            head[queue] = stop
        tail[queue] = stop
        length[queue] += 1

    for first in firsts:
        second = max(0, int(ready_s[first]) - _NOTICE_S)
        if second < span_s:
            behind[first], due[second] = due[second], first

    for now in range(span_s - 1):
        while due[now] >= 0:
            stop = due[now]
            due[now], behind[stop] = behind[stop], -1
            lane = -1
            for way in range(ways.shape[1]):
                other = ways[stops[stop, 0], way, 0]
                if other >= 0 and (lane < 0 or length[other] < length[lane]):
                    lane, link_of[stop] = other, ways[stops[stop, 0], way, 1]
            join(lane, stop)

        for queue in range(2 * lanes):
            if not length[queue]:
                continue
            stop = head[queue]
            go_s = max(ready_s[stop], free_s[queue], now)
            if go_s >= now + 1:
                continue
            link, slow = link_of[stop], slowness[stops[stop, 0]]
            into = into_s[links[link, 0]]
            if queue < lanes and not signals[link, into]:
                held_s[queue], free_s[queue] = now + 1, now + 1 + _START_S * slow
                continue
            goes_on = stop + 1 < len(stops) and stops[stop + 1, 1] >= 0
            if goes_on and on_road[stops[stop + 1, 1]] >= room[stops[stop + 1, 1]]:
                free_s[queue] = now + 1 + _START_S * slow
                continue
            yields = False
            for n in range(links[link, 2] if signals[link, into] < 2 else 0):
                lane, rival = rivals[link, n, 0], rivals[link, n, 1]
                if signals[rival, into] == 2:
                    leader = head[lane]
                    comes = length[lane] > 0 and link_of[leader] == rival
                    if passed_s[rival] > go_s - _BEHIND_S or (
                        comes and max(ready_s[leader], free_s[lane]) < go_s + _GAP_S * slow
                    ):
                        yields = True
                        break
            inside = queue + lanes
            if yields:
                held_s[queue] = held_s[queue % lanes + lanes] = now
            if yields and (queue >= lanes or length[inside] >= _INSIDE * links[link, 1]):
                continue

            head[queue], behind[stop] = behind[stop], -1
            length[queue] -= 1
            free_s[queue] = go_s + _HEADWAY_S * slow * links[link, 3] / 100
            if queue < lanes and stops[stop, 1] >= 0:
                on_road[stops[stop, 1]] -= 1
            if yields:
                join(inside, stop)
                continue
            passed_s[link] = go_s
            stood = min(1, (go_s - ready_s[stop]) / _FULL_STOP_S)
            restart_s = stood * _RESTART_S / (1 + (go_s - held_s[queue]) / _ROLLING_S)
            total_s[stops[stop, 0]] += go_s - ready_s[stop] + restart_s
            if goes_on:
                on_road[stops[stop + 1, 1]] += 1
                ready_s[stop + 1] = go_s + restart_s + drive_s[stop + 1]
                second = max(now + 1, int(ready_s[stop + 1]) - _NOTICE_S)
                if second < span_s:
                    behind[stop + 1], due[second] = due[second], stop + 1

        for light in range(len(clocks)):
            into_s[light] = into_s[light] + 1 if into_s[light] + 1 < clocks[light, 0] else 0

    for queue in range(2 * lanes):
        for _ in range(length[queue]):
            total_s[stops[head[queue], 0]] += max(0.0, span_s - ready_s[head[queue]])
            head[queue] = behind[head[queue]]
    return total_s
