"""Retiming, by way of the page that describes it."""

import csv
import re
import shlex
from dataclasses import replace

import pytest

from pipelines.bench import bench
from pipelines.inspect import InspectSettings, show
from pipelines.report import ReportSettings, report
from pipelines.tune import read_command, tune
from tests.network.test_osm import town
from tests.report.lab import command  # noqa: F401
from tests.support import ROOT, play, signal_log, violations
from trafficlab.controllers.base import Program
from trafficlab.controllers.plan import Plan
from trafficlab.network.roads import read_roads
from trafficlab.network.timing import Timing
from trafficlab.plans.programs import write_programs
from trafficlab.plans.sheet import read_plan
from trafficlab.retiming import search
from trafficlab.retiming.diagrams import corridors
from trafficlab.retiming.model import Model
from trafficlab.retiming.starts import choices_of, progressive
from trafficlab.retiming.traffic import Traffic

COUNTS = """DATE,TIME,INTID,NBL,NBT,NBR,SBL,SBT,SBR,EBL,EBT,EBR,WBL,WBT,WBR
10/11/2023,1600,Rue 1 / Rue 2,2,9,3,2,8,1,2,45,3,3,30,2
10/11/2023,1605,Rue 1 / Rue 2,1,7,3,2,9,2,3,50,2,2,33,1
10/11/2023,1600,13,1,4,1,1,3,1,2,46,2,1,33,1
10/11/2023,1605,13,1,3,2,1,4,1,1,12,1,1,34,2
"""


class Written(Program):
    def __init__(self, path):
        self.path = path

    def programs(self):
        return self.path.read_text(encoding="utf-8")


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.slow
def test_the_page_leads_from_a_map_and_counts_to_a_better_plan(command, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(search, "_STEPS_A_LIGHT", 1000)
    lit = b'<tag k="highway" v="traffic_signals"/>'
    (tmp_path / "district.osm").write_bytes(re.sub(rb'<node id="13".*?>', rb"\g<0>" + lit, town()))
    (tmp_path / "counts.csv").write_text(COUNTS, encoding="utf-8")
    page = (ROOT / "docs/plans.md").read_text(encoding="utf-8")
    lines = [shlex.split(line)[2:] for line in re.search(r"```sh\n(.*?)```", page, re.S)[1].splitlines()]
    assert [line.pop(0) for line in lines] == [
        f"pipelines.{n}" for n in ("inspect", "tune", "bench", "report")
    ]

    assert command("inspect", InspectSettings, show, *lines[0])[0] == 0
    few = "tuning_seeds=[100]", "validation_seeds=[200,201]", "hydra.launcher.n_jobs=1"
    tune(read_command([*lines[1], *few]))
    assert bench([*lines[2], "hydra.launcher.n_jobs=1"]) in (0, None)
    assert command("report", ReportSettings, report, *lines[3], "view=none")[0] == 0

    out = tmp_path / "study"
    delays_s = {
        (row["seed"], "tuned" in row["overrides"]): float(row["delay_s"]) for row in rows(out / "results.csv")
    }
    assert all(delays_s[seed, True] < 0.85 * delays_s[seed, False] for seed in "012")
    flows = [row for row in rows(out / "report/counts.csv") if row["start"] == "all"]
    assert len(flows) == 2 * 24 and max(float(row["geh"]) for row in flows) < 5
    assert {row["controller"] for row in flows} == {"plan district-plan", "plan plan_tuned"}
    table = next(out.glob("report/tables/*contradictions.md")).read_text(encoding="utf-8")
    assert re.search(r"\| Rue [^|]* / Rue [^|]*\| Rue [^|]* / [^|]*\| Rue 1", table)
    assert "<th>From</th><th>To</th>" in (out / "report/index.html").read_text(encoding="utf-8")
    diagram = (out / "tuned/controller/plan_tuned-corridor-1.svg").read_text(encoding="utf-8")
    assert "eastbound" in diagram and re.search(r"Rue .* / Rue .* \(12\)", diagram)
    assert (out / "tuned/controller/plan_tuned.add.xml").read_text(encoding="utf-8").count("<tlLogic") == 2


@pytest.mark.parametrize("case", ["tunis", "scramble", "long-all-red"])
def test_plain_sumo_runs_the_additional_file_safely_and_in_step_with_the_sheet(case_inputs, tmp_path, case):
    inputs = case_inputs(case, duration_s=200)
    network, cycles = read_plan(None, inputs.read_network(), Timing(), inputs.begin_s)
    write_programs(cycles, tmp_path / "plan.add.xml")
    play(inputs, Written(tmp_path / "plan.add.xml"), tmp_path / "plain")
    play(inputs, Plan(), tmp_path / "shielded", Timing(max_red_s=200))
    assert violations(inputs, tmp_path / "plain") == []
    plain, shielded = (signal_log(tmp_path / name)[network.lights[0].id] for name in ("plain", "shielded"))
    yellows_s = [[at_s for at_s, state in log if "y" in state and at_s > 100] for log in (plain, shielded)]
    assert yellows_s[0] == yellows_s[1] != []


def test_a_queue_before_a_stub_on_which_drivers_can_lock_weighs_more(case_inputs):
    inputs = case_inputs("grid3x3")
    network, roads = inputs.read_network(), read_roads(inputs.net_file)
    way = next(each for link in network.links for each in link.movements if each.turn == "s")
    trips = [(at_s, [way.from_edge, way.to_edge]) for at_s in range(0, 600, 9)]
    plan = dict(enumerate(read_plan(None, network, Timing(), 0)[1]))

    def weight():
        model = Model(Traffic(network, roads, [trips], 0), list(plan))
        return model.cost_s(plan) / model.lost_s(plan).sum()

    assert weight() == pytest.approx(1)
    edge = roads.edges[way.from_edge]
    edge.lanes = [replace(lane, length_m=0.9) for lane in edge.lanes]
    assert weight() > 2


def test_offsets_start_from_the_travel_times(case_inputs):
    inputs = case_inputs("grid3x3")
    network, roads = inputs.read_network(), read_roads(inputs.net_file)
    east = sorted(
        (e for e in roads.edges.values() if e.street == "Street 1" and e.heading_deg == 90), key=str
    )
    route = [next(edge for edge in east if edge.end == "A1")]
    while after := [edge for edge in east if edge.start == route[-1].end]:
        route += after
    traffic = Traffic(network, roads, [[(at_s, [edge.id for edge in route]) for at_s in range(0, 600, 6)]], 0)
    (chain,) = corridors(traffic)
    assert [network.lights[leg.end.light].id for leg in chain] == ["B1", "C1"]
    choices = choices_of(traffic, Timing())
    plan = progressive(traffic, {n: each.webster(each.orders[0], 60) for n, each in enumerate(choices)})
    for leg in chain:
        assert (plan[leg.end.light].offset_s - plan[leg.start.light].offset_s) % 60 == round(leg.drive_s)
