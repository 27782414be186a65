"""Read a `Network` from SUMO's files. Nothing here knows any particular network."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from pathlib import Path
from statistics import fmean
from typing import Any
from xml.sax import SAXException

import sumolib

from trafficlab.errors import InputError
from trafficlab.network.audit import audit_program
from trafficlab.network.layout import SignalLayout, read_layout
from trafficlab.network.model import GREEN, Light, Link, Network, Phase
from trafficlab.network.programs import SignalProgram, Step, read_programs
from trafficlab.network.timing import Timing


def load_net(net_file: Path) -> Any:
    """The net as sumolib has it."""
    try:
        return sumolib.net.readNet(
            str(net_file), withInternal=True, withPedestrianConnections=True, lxml=False
        )
    except (OSError, EOFError, SAXException, KeyError, ValueError) as error:
        raise InputError(f"Cannot read the network {net_file}: {error}") from None


def read_network(
    net_file: Path,
    additional_files: Sequence[Path] = (),
    leave_alone: Collection[str] = (),
    begin_s: float = 0.0,
) -> Network:
    net = load_net(net_file)
    layouts = read_layout(net)
    programs = read_programs([net_file, *additional_files], begin_s)
    everything = sorted({light.getID() for light in net.getTrafficLights()} | set(programs))
    for name in leave_alone:
        if name not in everything:
            choices = get_close_matches(name, everything, 8, cutoff=0)
            raise InputError(
                f"network.leave_alone: no light is called {name!r}. Nearest: {', '.join(choices)}"
            )

    left_alone: dict[str, str] = {}
    controlled: dict[str, SignalProgram] = {}
    for name in everything:
        program = programs.get(name)
        if name not in layouts:
            left_alone[name] = "a rail signal or rail crossing, or it controls no road"
        elif name in leave_alone:
            left_alone[name] = "listed in network.leave_alone"
        elif program is None:
            left_alone[name] = "switched off"
        else:
            program = _on_used_signals(name, program, layouts[name])
            if reason := _nothing_to_decide(name, program, layouts[name]):
                left_alone[name] = reason
            else:
                controlled[name] = program

    first_link: dict[str, int] = {}
    total = 0
    for name, program in controlled.items():
        first_link[name] = total
        total += len(program.steps[0].state)
    lights: list[Light] = []
    links: list[Link] = []
    for number, (name, program) in enumerate(controlled.items()):
        own = _links(number, name, program, layouts[name], first_link)
        stop_lines = [net.getLane(m.from_lane).getShape()[-1] for link in own for m in link.movements]
        stop_lines += [net.getEdge(c).getToNode().getCoord() for link in own for c in link.crossings]
        position = fmean(x for x, _ in stop_lines), fmean(y for _, y in stop_lines)
        lights.append(_light(name, position, program, own, first_link[name]))
        links += own
    top_speed_mps = max((lane.getSpeed() for edge in net.getEdges() for lane in edge.getLanes()), default=1.0)
    return Network(tuple(lights), tuple(links), left_alone, top_speed_mps)


def _on_used_signals(name: str, program: SignalProgram, layout: dict[int, SignalLayout]) -> SignalProgram:
    """Show red on signals that control nothing, so that they cannot tell two phases apart."""
    width = len(program.steps[0].state)
    if max(layout) >= width or any(len(step.state) != width for step in program.steps):
        raise InputError(f"Light {name!r} needs {max(layout) + 1} signals in every phase of its program")
    return SignalProgram(
        tuple(
            Step("".join(c if index in layout else "r" for index, c in enumerate(state)), duration_s)
            for state, duration_s in program.steps
        )
    )


def _nothing_to_decide(name: str, program: SignalProgram, layout: dict[int, SignalLayout]) -> str | None:
    greens = program.greens()
    if not greens:
        return "its program shows no green"
    if len(greens) > 1:
        return None
    # Its red serves something that is not modelled, such as walkers, and erasing that would flatter
    # every controller. It is taken over, and held green, only if its own program is unsafe.
    links = _links(0, name, program, layout, {name: 0})
    alone = Network((_light(name, (0, 0), program, links, 0),), tuple(links), {}, 0)
    return None if audit_program(alone, 0, Timing(min_green_s=7)) else "it has a single green phase"


def _links(
    light: int, name: str, program: SignalProgram, layout: dict[int, SignalLayout], first_link: dict[str, int]
) -> list[Link]:
    links = []
    for index, (yellow_s, all_red_s) in enumerate(program.clearances_s()):
        signal = layout.get(index, SignalLayout())
        downstream = tuple(first_link[other] + i for other, i in signal.downstream if other in first_link)
        links.append(
            Link(
                light=light,
                index=index,
                movements=tuple(signal.movements),
                crossings=tuple(signal.crossings),
                crossing_m=max(signal.crossings.values(), default=0.0),
                foes=frozenset(first_link[name] + foe for foe in signal.foes),
                yellow_s=yellow_s,
                all_red_s=all_red_s,
                downstream=downstream,
                downstream_m=signal.downstream_m if downstream else float("inf"),
            )
        )
    return links


def _light(
    name: str, position: tuple[float, float], program: SignalProgram, links: list[Link], first: int
) -> Light:
    phases = []
    for state in program.greens():
        green = [link for link in links if state[link.index] in GREEN]
        phases.append(
            Phase(
                state,
                links=frozenset(first + link.index for link in green if link.movements),
                walks=frozenset(first + link.index for link in green if link.crossings),
            )
        )
    return Light(name, position, range(first, first + len(links)), tuple(phases), program.steps)
