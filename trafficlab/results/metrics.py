"""The traffic columns of results.csv, from SUMO's trip output."""

import string
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from trafficlab.errors import InputError
from trafficlab.network.xmlfiles import top_elements
from trafficlab.simulation.roster import Roster


class Trip(NamedTuple):
    """Each time includes the wait to enter, so keeping traffic out cannot improve a score."""

    id: str
    kind: Literal["vehicle", "ev", "walker"]
    type: str
    depart_s: float | None
    arrived: bool
    removed: bool
    """Taken off the road on its way, by a calibrator, a collision or a teleport."""
    travel_time_s: float
    waiting_time_s: float
    delay_s: float
    entry_wait_s: float
    stops: int | None
    co2_g: float | None


def scored_trips(tripinfo: Path, roster: Roster) -> Iterator[Trip]:
    """Every vehicle that was due to leave, and every walker who set off."""
    uncalled = set(roster.uncalled)
    for element in top_elements(tripinfo):
        row = element.attrib
        depart_s = float(row["depart"]) if float(row["depart"]) >= 0 else None
        outside_s = float(row.get("departDelay", 0))
        kind: Literal["vehicle", "ev", "walker"]
        if element.tag == "tripinfo":
            # A device that alters a vehicle's type gives it a copy called type@vehicle.
            own_type = row["vType"].removesuffix(f"@{row['id']}")
            # SUMO writes an unused parked car as if it had been waiting to enter since midnight.
            if own_type == roster.stand_in_type or (outside_s and row["id"] in uncalled):
                continue
            kind, parts = "ev" if own_type in roster.ev_types else "vehicle", [element]
        elif element.tag == "personinfo" and depart_s is not None and (parts := element.findall("walk")):
            kind, own_type = "walker", row["type"]
        else:
            continue
        has_ended = float(parts[-1].attrib["arrival"]) >= 0
        removed = has_ended and bool(row.get("vaporized"))
        travel_s = waiting_s = delay_s = 0.0
        for part in parts:
            travel_s += max(0.0, float(part.attrib["duration"]))
            waiting_s += max(0.0, float(part.attrib["waitingTime"]))
            delay_s += max(0.0, float(part.attrib["timeLoss"]))
        stops = None if kind == "walker" else int(row["waitingCount"])
        emissions = element.find("emissions")
        co2_g = None if emissions is None or depart_s is None else float(emissions.attrib["CO2_abs"]) / 1000
        who = row["id"], kind, own_type, depart_s, has_ended and not removed, removed
        yield Trip(
            *who, outside_s + travel_s, outside_s + waiting_s, outside_s + delay_s, outside_s, stops, co2_g
        )


def _mean(values: list[float]) -> float | None:
    return round(fmean(values), 3) if values else None


def _event(trip: Trip) -> str:
    return trip.id.rstrip(string.digits)


def event_delays(trips: Iterable[Trip], roster: Roster) -> dict[str, float]:
    """For each of `roster.announced` that had travellers, their mean delay, or for walkers their wait."""
    by_event: dict[str, list[float]] = {prefix: [] for prefix in roster.announced}
    for trip in trips if by_event else ():
        if (own_s := by_event.get(_event(trip))) is not None:
            own_s.append(trip.waiting_time_s if trip.kind == "walker" else trip.delay_s)
    return {prefix: fmean(own_s) for prefix, own_s in by_event.items() if own_s}


def trip_metrics(tripinfo: Path, span_s: float, roster: Roster | None = None) -> dict[str, float | None]:
    roster = roster or Roster()
    trips = list(scored_trips(tripinfo, roster))
    vehicles = [trip for trip in trips if trip.kind != "walker"]
    if not vehicles:
        raise InputError(
            f"No vehicle was due to leave in the {span_s:g} s simulated, so there is nothing to score"
        )
    evs = [trip for trip in trips if trip.kind == "ev"]
    ped_wait_s = [trip.waiting_time_s for trip in trips if trip.kind == "walker"]
    announced = set(roster.announced)
    others_s = [trip.delay_s for trip in vehicles if announced and _event(trip) not in announced]
    co2_g = [trip.co2_g for trip in vehicles if trip.depart_s is not None]
    arrived = sum(trip.arrived for trip in vehicles)
    return {
        "vehicles": len(vehicles),
        "arrived": arrived,
        "removed": sum(trip.removed for trip in vehicles),
        "throughput_vph": round(arrived * 3600 / span_s, 3),
        "travel_time_s": _mean([trip.travel_time_s for trip in vehicles]),
        "waiting_time_s": _mean([trip.waiting_time_s for trip in vehicles]),
        "delay_s": _mean([trip.delay_s for trip in vehicles]),
        "delay_p95_s": round(float(np.percentile([trip.delay_s for trip in vehicles], 95)), 3),
        "entry_wait_s": _mean([trip.entry_wait_s for trip in vehicles]),
        "stops": _mean([trip.stops or 0 for trip in vehicles]),
        "co2_g": None if None in co2_g else _mean([each or 0 for each in co2_g]),
        "ev_delay_s": _mean([trip.delay_s for trip in evs]),
        "ev_travel_time_s": _mean([trip.travel_time_s for trip in evs]),
        "bus_delay_s": _mean([trip.delay_s for trip in vehicles if trip.type in roster.bus_types]),
        "event_delay_s": _mean(list(event_delays(trips, roster).values())),
        "others_delay_s": _mean(others_s),
        "ped_wait_s": _mean(ped_wait_s),
        "ped_wait_max_s": max(ped_wait_s, default=None),
    }
