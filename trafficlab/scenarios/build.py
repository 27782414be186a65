"""From settings to the SUMO input of an episode."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from trafficlab.errors import InputError
from trafficlab.network.source import NetworkSettings, locate
from trafficlab.network.store import stored
from trafficlab.parts.checks import check_range
from trafficlab.progress import say_once
from trafficlab.redaction import redact
from trafficlab.scenarios.background import background, lane_counts, span_of
from trafficlab.scenarios.city import City, key_of
from trafficlab.scenarios.config import files_of, write_options
from trafficlab.scenarios.demand import write_routes
from trafficlab.scenarios.inputs import STAND_IN_TYPE, Inputs
from trafficlab.scenarios.messages import Notice
from trafficlab.scenarios.ordering import sort_routes
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings, check_duration
from trafficlab.scenarios.stage import Event, Plan, Stage
from trafficlab.scenarios.sumocfg import read_sumocfg

MAX_SEED = 2**31 - 1


def input_files(network: NetworkSettings) -> list[Path]:
    """Every file whose content can change the result."""
    source = locate(network)
    return [*source.files, *(read_sumocfg(source.path).files if source.kind == "sumocfg" else ())]


def check_inputs(
    network: NetworkSettings,
    scenario: ScenarioSettings,
    demand: DemandSettings,
    duration_s: float | None,
    store: Path,
) -> None:
    """Refuse what cannot run, and build what all seeds share."""
    check_duration(duration_s)
    city = City(network, store, *demand.files)
    inputs = _inputs_in(city, scenario, demand, 0, duration_s)
    for caution in _cautions(scenario, inputs):
        _warn_once(f"In scenario={scenario.name}, {caution}")
    if city.survey:
        say_once(city.survey.summary)
    for caution in city.cautions(inputs.read_network()):
        _warn_once(caution)


def _cautions(scenario: ScenarioSettings, inputs: Inputs) -> Iterator[str]:
    span_s = inputs.end_s - inputs.begin_s
    late = [each.event for each in inputs.happenings if each.begin_s >= inputs.end_s]
    late += [f"the profile's step at {at_s:g} s" for at_s in scenario.profile or () if at_s >= span_s]
    if late:
        yield (
            f"the episode ends after {span_s:g} s, before these events: {', '.join(late[:8])}. "
            "`at_s` counts from the episode's begin."
        )
    for shut in (each for each in inputs.happenings if each.kind == "closure"):
        for each in inputs.happenings:
            meanwhile = each.begin_s < shut.end_s and shut.begin_s < each.end_s
            if meanwhile and each.travellers and not set(each.edges).isdisjoint(shut.edges):
                yield f"{each.event} meets {shut.event} on {shut.place}, so it goes round or stops short."


def _warn_once(text: str) -> None:
    say_once(f"Warning: {text}")


def build_inputs(
    network: NetworkSettings,
    scenario: ScenarioSettings,
    demand: DemandSettings,
    seed: int,
    duration_s: float | None,
    store: Path,
) -> Inputs:
    """Write the input under `store`, or find it there. Any number of processes may share a store."""
    check_duration(duration_s)
    check_range("seed", seed, 0, MAX_SEED)
    return _inputs_in(City(network, store, *demand.files), scenario, demand, seed, duration_s)


def _inputs_in(
    city: City, scenario: ScenarioSettings, demand: DemandSettings, seed: int, duration_s: float | None
) -> Inputs:
    span = span_of(city, duration_s)
    options = background(city, demand, span, seed, scenario.profile or {})
    stage = Stage(city, span.begin_s, span.traffic_s, seed, partial(lane_counts, city, demand, span))
    plan = _planned(stage, scenario.parts())
    options |= plan.options

    def write_events(folder: Path) -> None:
        write_routes(folder / "events.rou.xml", plan.routes)
        sort_routes(folder / "events.rou.xml", span.begin_s)
        write_routes(folder / "events.add.xml", plan.additional, "additional")

    for option, name, lines in (
        ("route-files", "rou", plan.routes),
        ("additional-files", "add", plan.additional),
    ):
        if lines:
            added = stored(city.store, "events", [plan.routes, plan.additional], write_events)
            options[option] = [*files_of(options, option), added / f"events.{name}.xml"]
    folder = stored(city.store, "run", key_of(options), lambda at: write_options(options, at / "run.sumocfg"))
    return Inputs(
        config=folder / "run.sumocfg",
        net_file=city.net,
        route_files=files_of(options, "route-files"),
        additional_files=files_of(options, "additional-files"),
        seed=seed,
        begin_s=span.begin_s,
        end_s=span.end_s,
        until_empty=span.until_empty,
        incidents=tuple(plan.incidents),
        faults=tuple(plan.faults),
        leave_alone=tuple(city.left_alone),
        stand_in_type=city.free_type(STAND_IN_TYPE),
        notices=_in_order(plan.notices, span.end_s),
        happenings=tuple(sorted(plan.happenings, key=lambda happening: happening.begin_s)),
        options=options,
        store=city.store,
        survey=city.survey,
    )


def _planned(stage: Stage, events: Sequence[Event]) -> Plan:
    plan = Plan()
    for number, event in enumerate(events):
        try:
            plan.add(stage.include(event))
        except InputError as error:
            raise InputError(f"scenario.events.{number} ({type(event).__name__.lower()}): {error}") from None
    plan.routes += stage.types.values()
    return plan


def _in_order(notices: Sequence[Notice], end_s: float) -> tuple[Notice, ...]:
    order = sorted(
        (n for n, each in enumerate(notices) if each.time_s < end_s), key=lambda n: notices[n].time_s
    )
    numbers: dict[int | None, int] = {position: number for number, position in enumerate(order)}
    return tuple(
        replace(notices[n], text=redact(notices[n].text), replaces=numbers.get(notices[n].replaces))
        for n in order
    )
