"""The traffic columns of results.csv, from SUMO's trip output."""

from collections.abc import Collection
from pathlib import Path
from statistics import fmean

from trafficlab.errors import InputError
from trafficlab.tools import top_elements


def _mean(values: list[float]) -> float | None:
    return round(fmean(values), 3) if values else None


def trip_metrics(
    tripinfo: Path, span_s: float, ev_types: Collection[str] = ("ev",)
) -> dict[str, float | None]:
    """Means over every vehicle that was due to leave.

    The wait to enter counts in each of them, so keeping traffic out cannot improve a score.
    """
    travel_s, waiting_s, delay_s, ev_travel_s, ev_delay_s, ped_wait_s = [], [], [], [], [], []
    arrived = 0
    for element in top_elements(tripinfo):
        row = element.attrib
        if element.tag == "personinfo":
            if float(row["depart"]) >= 0 and (walks := element.findall("walk")):
                ped_wait_s.append(sum(max(0.0, float(walk.attrib["waitingTime"])) for walk in walks))
        elif element.tag == "tripinfo" and row["vType"] != "incident":
            outside_s = float(row["departDelay"])
            arrived += float(row["arrival"]) >= 0
            travel_s.append(float(row["duration"]) + outside_s)
            waiting_s.append(float(row["waitingTime"]) + outside_s)
            delay_s.append(float(row["timeLoss"]) + outside_s)
            # A device that alters a vehicle's type gives it a copy called type@vehicle.
            if row["vType"].removesuffix(f"@{row['id']}") in ev_types:
                ev_travel_s.append(travel_s[-1])
                ev_delay_s.append(delay_s[-1])
    if not travel_s:
        raise InputError(
            f"No vehicle was due to leave in the {span_s:g} s simulated, so there is nothing to score"
        )
    return {
        "vehicles": len(travel_s),
        "arrived": arrived,
        "throughput_vph": round(arrived * 3600 / span_s, 3),
        "travel_time_s": _mean(travel_s),
        "waiting_time_s": _mean(waiting_s),
        "delay_s": _mean(delay_s),
        "ev_delay_s": _mean(ev_delay_s),
        "ev_travel_time_s": _mean(ev_travel_s),
        "ped_wait_s": _mean(ped_wait_s),
        "ped_wait_max_s": max(ped_wait_s, default=None),
    }
