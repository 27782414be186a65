"""Each kind detects what the real device would, and no more."""

from collections import Counter
from dataclasses import replace

import pytest

from tests.kinds import FLOWS, SIDEWALKS, WALKS, _crossroads, _write
from tests.sensing.watching import watch
from tests.support import inputs_of
from trafficlab.errors import InputError
from trafficlab.sensing.camera import Camera
from trafficlab.sensing.loops import Loops
from trafficlab.sensing.probes import Probes

OWN = (
    '<inductionLoop id="point" lane="WC_0" pos="-60" file="NUL"/>'
    '<inductionLoop id="exit" lane="CE_0" pos="9" file="NUL"/>'
    '<laneAreaDetector id="area" lane="NC_0" pos="-25" endPos="-0.5" file="NUL"/>'
    '<laneAreaDetector id="across" lanes="EC_0 CW_0" pos="-20" endPos="5" file="NUL"/>'
)


def test_a_camera_sees_lanes_within_its_range_and_nothing_beyond(case_inputs):
    total = 0
    for seen, exact, _ in watch(case_inputs("crossings"), Camera(range_m=60), 150):
        rows = zip(exact.vehicles.distance_m, exact.vehicles.speed_mps, strict=True)
        near, sightings = [row for row in rows if row[0] <= 60], seen.detections.sightings
        assert len(sightings) == len(near)
        assert all(pytest.approx(each[1:]) in near for each in sightings)
        assert (seen.walkers, set(seen.classes) - {""}) == (exact.walkers, set())
        total += len(sightings)
    assert total > 100


def test_loops_read_what_sumos_own_detectors_do(case_inputs, sumo_path):
    """Its approach ends in lanes so short that a car can pass one between two readings."""
    inputs = case_inputs("short-approach")
    ((first, _, _),) = watch(inputs, Loops(), 1)
    loops = first.detections.devices.loops
    rows = (
        f'<inductionLoop id="{n}" lane="{lane}" pos="{begin_m}" length="{end_m - begin_m}" file="NUL"/>'
        for n, (lane, begin_m, end_m) in enumerate(loops)
    )
    (added := sumo_path / "loops.add.xml").write_text(
        f"<additional>{''.join(rows)}</additional>", encoding="utf-8"
    )
    ours, theirs = Counter(), set()
    for seen, _, api in watch(replace(inputs, additional_files=(added,)), Loops(), 300):
        ours.update(seen.detections.passages)
        data = [(n, row) for n in range(len(loops)) for row in api.inductionloop.getVehicleData(str(n))]
        theirs |= {(n, row[0]) for n, row in data}
        assert set(seen.detections.occupied) == {n for n, row in data if row[3] < 0}
    assert ours == Counter(n for n, _ in theirs)
    assert len(loops) == len(ours) == 8


def test_a_users_own_detectors_are_used_where_they_lead_to_a_light(tmp_path):
    inputs = inputs_of(_write(tmp_path, _crossroads(), FLOWS, additional=OWN), tmp_path / "store")
    counted = Counter()
    for seen, _, _ in watch(inputs, Loops(own_detectors=True), 400):
        counted.update(seen.detections.devices.loops[n].lane for n in seen.detections.passages)
    assert counted == {"WC_0": 27 + 6, "NC_0": 18, "EC_0": 30}


def test_own_detectors_that_do_not_exist_are_refused(case_inputs):
    with pytest.raises(InputError, match=r"sensing\.own_detectors needs an inductionLoop"):
        list(watch(case_inputs("crossings"), Loops(own_detectors=True), 1))


@pytest.mark.parametrize("kind", [Loops, Probes])
def test_walkers_only_press_a_button(tmp_path, kind):
    routes = FLOWS + WALKS.replace('period="25"', 'period="5"')
    inputs, most = inputs_of(_write(tmp_path, _crossroads(), routes, *SIDEWALKS), tmp_path / "store"), 0
    for seen, exact, _ in watch(inputs, kind(), 100):
        assert seen.walkers == tuple(each._replace(people=1) for each in exact.walkers)
        most = max([most, *(each.people for each in exact.walkers)])
    assert most > 1


def test_probes_are_a_share_that_holds_the_smaller_ones(case_inputs):
    def connected(share, seed=0):
        watched = watch(case_inputs("crossings", seed=seed), Probes(share), 400)
        return {report.id for seen, _, _ in watched for report in seen.detections.reports}

    few, half, everybody = map(connected, (0.2, 0.5, 1))
    assert few < half < everybody
    assert len(half) / len(everybody) == pytest.approx(0.5, abs=0.15)
    assert half != connected(0.5, seed=1)


def test_readings_are_missed_and_delayed(case_inputs):
    def sightings(**settings):
        found = [seen.detections for seen, _, _ in watch(case_inputs("crossings"), Camera(**settings), 200)]
        return [each and each.sightings for each in found]

    prompt = sightings()
    assert sightings(delay_s=2.5) == [None] * 3 + prompt[:-3]
    assert sum(map(len, sightings(miss_rate=0.3))) / sum(map(len, prompt)) == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [(Probes, "share", 20), (Loops, "miss_rate", 1), (Camera, "delay_s", -1), (Camera, "range_m", 900)],
)
def test_a_setting_out_of_range_is_named(kind, name, value):
    with pytest.raises(InputError, match=f"sensing.{name} must be between"):
        kind(**{name: value})
