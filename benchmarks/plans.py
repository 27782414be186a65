"""The figures on plans and counts in docs/results.md, for a network's name or a .sumocfg.

python -m benchmarks.plans counts NETWORK OUT    How well counts taken from its routes are reproduced
python -m benchmarks.plans rivals NETWORK OUT    A plan retimed into OUT, against `fixed` and SUMO's tools
"""

import argparse
import subprocess
import sys
import xml.etree.ElementTree as ET
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import sumo

from trafficlab import evaluate
from trafficlab.network.model import Network
from trafficlab.network.roads import read_roads
from trafficlab.network.source import NetworkSettings
from trafficlab.network.timing import Timing
from trafficlab.plans.cycle import Cycle
from trafficlab.plans.programs import write_programs
from trafficlab.plans.sheet import read_plan, write_plan
from trafficlab.results.count_fit import GOOD_GEH, count_fit
from trafficlab.results.run_folder import read_run
from trafficlab.scenarios.build import build_inputs
from trafficlab.scenarios.counts.clock import clock
from trafficlab.scenarios.counts.junctions import Junction, Junctions
from trafficlab.scenarios.counts.sheet import USUAL_STEP_S
from trafficlab.scenarios.demand import element, write_routes
from trafficlab.scenarios.inputs import Inputs
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings
from trafficlab.sheets import write_csv
from trafficlab.simulation.flows import planned_trips

TUNING_SEED = 2000


def write_counts(inputs: Inputs, path: Path) -> None:
    """Every turn at a light, by the interval in which its vehicles set off."""
    tally = Counter(
        (way, (depart_s - inputs.begin_s) // USUAL_STEP_S)
        for depart_s, edges in planned_trips(inputs)
        for way in pairwise(edges)
    )
    known = Junctions(read_roads(inputs.net_file, inputs.additional_files, inputs.begin_s))
    columns = "junction", "approach", "turn", "start", "vehicles"
    rows = [
        (node, name.approach, name.word, clock(start_s), tally[way, interval])
        for node in sorted(set().union(*known.lights.values()))
        for way, name in Junction(node, [node], known).names.names.items()
        for interval, start_s in enumerate(range(int(inputs.begin_s), int(inputs.end_s), USUAL_STEP_S))
    ]
    write_csv(path, columns, (dict(zip(columns, row, strict=True)) for row in rows))


def counts(network: str, inputs: Inputs, out: Path, seeds: range) -> None:
    write_counts(inputs, sheet := out / "counts.csv")
    demand = {"counts": str(sheet)}
    rows = evaluate(
        ["fixed", "mp"], seeds=seeds, network=network, demand=demand, out=out, n_jobs=1, quiet=True
    )
    for name, own in rows.groupby("controller"):
        fit = count_fit([run for folder in own.run_dir if (run := read_run(out / folder))])
        assert fit
        gehs = [turn.whole.geh for turn in fit[1]]
        by_interval = [flow.geh < GOOD_GEH for turn in fit[1] for flow in turn.intervals.values()]
        print(
            f"{name}: GEH under 5 on {sum(geh < GOOD_GEH for geh in gehs)} of {len(gehs)} turns (worst "
            f"{max(gehs):.1f}) and {sum(by_interval)} of {len(by_interval)} intervals; {set(own.status)}"
        )


def _tool(name: str, *words: object) -> None:
    script = Path(sumo.SUMO_HOME) / "tools" / name
    subprocess.run([sys.executable, script, *map(str, words)], check=True, capture_output=True)


def _plain_net(net: Path, network: Network, cycles: Sequence[Cycle], path: Path) -> None:
    """One green and one change for each phase, and no walk signals: with more, the tool miscounts flows."""
    tree = ET.parse(net)
    logics = {logic.get("id"): logic for logic in tree.iter("tlLogic")}
    for light, cycle in zip(network.lights, cycles, strict=True):
        width = 1 + max(network.links[n].index for n in light.links if network.links[n].movements)
        logic = logics[light.id]
        logic[:] = []
        for phase, change in zip(cycle.order.phases, cycle.order.after, strict=True):
            for state in (light.phases[phase].state, change.stages[0].state):
                ET.SubElement(logic, "phase", duration="10", state=state[:width])
    tree.write(path)


def sumo_plans(inputs: Inputs, out: Path) -> Iterator[Path]:
    """tlsCycleAdaptation and then tlsCoordinator, as sheets: with a cycle for each light, and for all."""
    timing, trips = Timing(), sorted(planned_trips(inputs))
    vehicles = (
        element("vehicle", element("route", edges=" ".join(edges)), id=number, depart=depart_s)
        for number, (depart_s, edges) in enumerate(trips)
    )
    write_routes(routes := out / "routes.rou.xml", vehicles)
    network, own = read_plan(None, inputs.read_network(), timing, inputs.begin_s)
    _plain_net(inputs.net_file, network, own, net := out / "plain.net.xml")
    times = "-b", inputs.begin_s, "-y", int(timing.yellow_s + timing.all_red_s), "-g", int(timing.min_green_s)
    common = "--unified-cycle", "--min-cycle", int(max(cycle.order.shortest_cycle_s for cycle in own))
    for name, options in ("sumo_own", ()), ("sumo_common", common):
        splits, offsets = out / f"{name}.add.xml", out / f"{name}.offsets.xml"
        _tool("tlsCycleAdaptation.py", "-n", net, "-r", routes, "-o", splits, *times, *options)
        steps_s = {
            logic.get("id"): [float(step.attrib["duration"]) for step in logic.iter("phase")]
            for logic in ET.parse(splits).iter("tlLogic")
        }
        cycles = []
        for light, cycle in zip(network.lights, own, strict=True):
            greens_s = steps_s[light.id][::2] if light.id in steps_s else cycle.greens_s
            # A green that is too short to cross in is raised: at the others' cost, if the cycle is common.
            raised_s = tuple(map(max, greens_s, cycle.order.least_s, strict=True))
            cycle_s = max(map(sum, steps_s.values()))
            cycles.append(Cycle(cycle.order, cycle.order.fitted(cycle_s, greens_s) if options else raised_s))
        write_programs(cycles, splits)
        _tool("tlsCoordinator.py", "-n", inputs.net_file, "-r", routes, "-o", offsets, "-a", splits)
        found_s = {
            logic.get("id"): float(logic.attrib["offset"]) for logic in ET.parse(offsets).iter("tlLogic")
        }
        cycles = [
            replace(cycle, offset_s=round(found_s.get(light.id, 0)) % cycle.cycle_s)
            for light, cycle in zip(network.lights, cycles, strict=True)
        ]
        write_plan(network, cycles, out / f"{name}.csv")
        yield out / f"{name}.csv"


def rivals(network: str, inputs: Inputs, out: Path, seeds: range) -> None:
    sheets = [*sumo_plans(inputs, out), *out.glob("tuned/controller/plan_tuned.csv")]
    arms = {"fixed": "fixed"} | {each.stem: {"_target_": "plan", "file": str(each)} for each in sheets}
    rows = evaluate(arms, seeds=seeds, network=network, out=out, n_jobs=1, quiet=True)
    for name, own in rows.groupby("controller"):
        print(f"{name}: {own.delay_s.mean():.2f} s {own.delay_s.tolist()}; {', '.join(own.status)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("figure", choices=["counts", "rivals"])
    parser.add_argument("network")
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 0")
    given = parser.parse_args()
    folder = given.out.absolute()
    place = (
        NetworkSettings("custom", given.network)
        if Path(given.network).suffix
        else NetworkSettings(given.network)
    )
    built = build_inputs(place, ScenarioSettings(), DemandSettings(), TUNING_SEED, None, folder / "inputs")
    {"counts": counts, "rivals": rivals}[given.figure](given.network, built, folder, range(given.seeds))
