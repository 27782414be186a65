"""Schedule-driven control: predict each vehicle's arrival, plan the next phases, apply the first second.

The idea is that of SURTRAC (Xie, Smith and Barlow, 2012). `tables` holds the static facts, `arrivals`
turns an observation into queues of jobs, `schedule` serves them under one plan, and `search` compares
plans. The last three are compiled by Numba.
"""

from trafficlab.controllers.lookahead.controller import Lookahead

__all__ = ["Lookahead"]
