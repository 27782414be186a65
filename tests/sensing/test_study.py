"""`experiment=sensing`, from the command to the report."""

import pytest

from tests.sweep.conftest import empty_store, lab, new_lab  # noqa: F401
from trafficlab.report.writer import Choices, Report
from trafficlab.results import frames

pytestmark = pytest.mark.slow

KINDS = ["ideal", "camera", "loops", "probes share=0.5", "probes share=0.2", "probes share=0.05"]


def test_the_kinds_are_paired_and_drawn_for_each_controller(lab):  # noqa: F811
    assert lab.run("experiment=sensing", "seed=0") == 0, lab.text
    runs = frames.runs(lab.out)
    assert (runs.group.nunique(), runs.vehicles.nunique(), runs.arm.nunique()) == (1, 1, 14)
    assert runs.label.is_unique
    assert runs.shield_overrides.notna().all()

    report = Report(lab.out, Choices()).write().parent
    (table,), (figure,) = report.glob("tables/*-sensing.md"), report.glob("figures/*-sensing.pdf")
    rows = [
        [cell.strip() for cell in line.split("|")[2:5]]
        for line in table.read_text(encoding="utf-8").splitlines()
    ]
    found = [row for row in rows if row[:1] == ["lookahead"]]
    assert [kind for _, kind, _ in found] == KINDS
    loops = runs[(runs.controller == "lookahead") & (runs.sensing == "loops")]
    assert found[2][2] == f"{loops.delay_s.item():.1f}"
    assert figure.stat().st_size > 1000
