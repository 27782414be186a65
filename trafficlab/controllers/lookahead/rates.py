"""Plan a light under load for the most weight served a second.

Its queues will not clear within any plan, so their total delay says little. What counts is whether the
present green still moves more than the best run of other phases would, lost time included.
"""

import math

import numpy as np

from trafficlab.compiling.inner import inner
from trafficlab.controllers.lookahead.schedule import (
    FIRST,
    PHASE,
    QUEUES,
    TIME_S,
    Junction,
    extend,
    serve,
    walk_end_s,
)
from trafficlab.controllers.lookahead.tables import FREE_IN_S, GREEN_IN_S, Tables, Tuning
from trafficlab.observation import Floats

_HORIZON_S = 100
_DEPTH = 3
_BEAM = 2
_SERVED = 0
"""Here a plan's first number is the weight that it has served."""


@inner
def _tally(tables: Tables, tuning: Tuning, at: Junction, plan: Floats, served: Floats) -> None:
    """Fill in the weight that the phase last served has moved by the end of each second.

    A queue that overflows its road goes on at the pace of those who are in sight.
    """
    served[:] = 0.0
    for queue in range(len(at.ends)):
        second, first, last = 0, int(plan[QUEUES + 2 * queue]), at.ends[queue] - 1
        for n in range(first, at.reach[queue]):
            second = max(second, int(at.needs_s[n]))
            if second < _HORIZON_S:
                served[second] += at.jobs[n].weight
        known = tables.loads[at.jobs[last].queue]
        if known.overflows and first < last < at.reach[queue]:
            headway_s = max((second - at.needs_s[first]) / (last - first), at.jobs[last].headway_s)
            for later in range(second + 1, min(int(at.needs_s[first] + tuning.hidden_s), _HORIZON_S)):
                served[later] += known.saturation * (1 + known.price) / headway_s
    for second in range(1, _HORIZON_S):
        served[second] += served[second - 1]


@inner
def _best_run(served: Floats, before: float, from_s: float, lost_s: float) -> tuple[float, int]:
    """The best rate of a plan that has served `before`, and the second at which its green should end."""
    best, end = 0.0, 0
    for second in range(max(math.ceil(from_s), 1), _HORIZON_S):
        rate = (before + served[second]) / (second + lost_s)
        if rate > best and served[second] > 0:
            best, end = rate, second
    return best, end


@inner
def rate_phases(
    tables: Tables, tuning: Tuning, at: Junction, light: Floats, plans: Floats, values: Floats, rates: Floats
) -> bool:
    """Fill in the best rate of the plans that begin with each phase. Returns whether to start a walk now.

    `plans[0]` is the empty plan. The end of `values` is borrowed for the tallies.
    """
    now, present = plans[0], int(plans[0, PHASE])
    served, free_s = values[-_HORIZON_S:], max(light[FREE_IN_S], 0.0)
    serve(tables, tuning, at, now, present, light[GREEN_IN_S])
    extend(at, now, present, free_s, plans[1])
    plans[1, _SERVED], values[1] = 0.0, 1.0
    begin, end, count = 1, 2, 2
    for _ in range(_DEPTH):
        for _ in range(_BEAM):
            parent = begin + np.argmax(values[begin:end])
            if values[parent] <= 0:
                break
            values[parent], plan = 0.0, plans[parent]
            for phase in range(tables.phases[at.light]):
                green_s = plan[TIME_S] + tables.change_s[at.light, int(plan[PHASE]), phase]
                if phase == plan[PHASE] or count == len(values) - _HORIZON_S:
                    continue
                if not serve(tables, tuning, at, plan, phase, green_s):
                    continue
                _tally(tables, tuning, at, plan, served)
                back_s = tables.change_s[at.light, phase, present] * (phase != present)
                lost_s = back_s + tuning.lost_s - free_s
                rate, end_s = _best_run(served, plan[_SERVED], green_s + tables.min_green_s, lost_s)
                if rate > 0:
                    extend(at, plan, phase, end_s, plans[count])
                    first = phase if plan[FIRST] < 0 else int(plan[FIRST])
                    plans[count, _SERVED], plans[count, FIRST] = plan[_SERVED] + served[end_s], first
                    values[count], rates[first] = rate, max(rates[first], rate)
                    count += 1
        begin, end = end, count
        if begin == end:
            break

    others = 0.0
    for rate in rates:
        others = max(others, rate)
    serve(tables, tuning, at, now, present, light[GREEN_IN_S])
    _tally(tables, tuning, at, now, served)
    rates[present], _ = _best_run(served, -served[0], 1, 0.0)
    last_s = 0  # How long the present green is worth keeping.
    for second in range(_HORIZON_S):
        if served[second] - others * second > served[last_s] - others * last_s:
            last_s = second
    return bool(max(last_s, free_s) >= walk_end_s(at, now))
