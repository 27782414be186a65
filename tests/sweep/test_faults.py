import contextlib
import os
import signal

import psutil
import pytest

from tests.support import WINDOWS, needs_signals
from tests.sweep.conftest import wait_until, wait_until_gone
from trafficlab.results.catalog import catalog
from trafficlab.results.run_folder import all_runs
from trafficlab.sweep.processes import is_running
from trafficlab.tools import run_tool

pytestmark = pytest.mark.slow

CAN_FILL_DISK = hasattr(psutil, "RLIMIT_FSIZE")
SEGFAULT = "The episode crashed" if WINDOWS else "killed by SIGSEGV"
CAUSES = {
    "exception": "ValueError: [red]no such phase[/red]",
    "segfault": SEGFAULT,
    "hang": "hung: no progress for 2 s",
    "exit": "SystemExit",
    "hard_exit": "exited with status 0",
} | ({"full_disk": "is the disk full?"} if CAN_FILL_DISK else {})


def test_each_fault_costs_one_run_and_resuming_gives_the_undisturbed_results(new_lab, faults):
    command = ("controller=faulty", f"seed=range(0,{len(CAUSES) + 1})", "hang_s=2")
    calm, lab = new_lab("calm"), new_lab("out")
    assert calm.run(*command) == 0
    for seed, fault in enumerate(CAUSES):
        (faults / str(seed)).write_text(fault, encoding="utf-8")

    assert lab.run(*command) == 1
    assert [row["status"] for row in lab.rows()] == ["failed"] * len(CAUSES) + ["ok"]
    results = dict(zip(CAUSES, (entry.run.result for entry in catalog(lab.out)), strict=False))
    for fault, cause in CAUSES.items():
        assert cause in results[fault].error
        assert cause in lab.text
    for fault in ("exception", "segfault", "hang"):
        assert f"in {fault}" in results[fault].traceback
    assert sorted(run.info.status for run in lab.tracked()) == ["FAILED"] * len(CAUSES) + ["FINISHED"]

    for fault in faults.iterdir():
        fault.unlink()
    assert lab.run(*command) == 0
    assert "1 reused" in lab.text
    assert lab.results() == calm.results()
    assert [run.info.status for run in lab.tracked()] == ["FINISHED"] * (len(CAUSES) + 1)


def test_a_fatal_error_stops_the_sweep_with_its_cause(lab, faults):
    (faults / "1").write_text("fatal", encoding="utf-8")
    assert lab.run("controller=faulty", "seed=0,1,2,3") == 1
    assert "Error: The sweep was stopped: The key is wrong" in lab.text
    assert [entry.status for entry in catalog(lab.out)] == ["ok", "failed", "missing", "missing"]


def test_a_run_that_kills_its_worker_costs_only_itself(lab, faults):
    (faults / "0").write_text("kill_worker", encoding="utf-8")
    assert lab.run("controller=faulty,mp") == 1
    assert {row["controller"]: row["status"] for row in lab.rows()} == {"faulty": "failed", "mp": "ok"}
    assert "Its worker failed" in lab.text


def test_a_controller_that_crashes_while_loading_is_isolated(lab):
    assert lab.run("controller=crashes_on_load,mp") == 1
    crashed, other = (entry.run.result for entry in catalog(lab.out))
    assert SEGFAULT in crashed.error
    assert "in preload" in crashed.traceback
    assert other.status == "ok"


def test_a_controller_that_hangs_while_it_is_built_stops_the_command(lab):
    assert lab.run("controller._target_=faulty.NeverBuilt", "hang_s=0.2") == 2
    assert "hung: after 1 s it is in __init__" in lab.text


def test_a_flood_of_output_is_cut_in_the_middle(lab):
    assert lab.run("controller=leaky", "controller.lines=5000000") == 0
    text = (all_runs(lab.out)[0].folder / "output.log").read_text(encoding="utf-8")
    assert len(text) < 1.1e6
    assert text.startswith("first") and "cut" in text and text.endswith("last\n")


def test_global_random_generators_follow_the_seed(lab):
    def draws():
        assert lab.run("controller=leaky", "seed=0,1", "force=true") == 0
        return [
            (run.folder / "output.log").read_text(encoding="utf-8").split()[1:4] for run in all_runs(lab.out)
        ]

    first, second = draws()
    assert not set(first) & set(second)
    assert draws() == [first, second]


@needs_signals
def test_sigterm_while_inputs_are_built_ends_sumo(lab, tmp_path):
    net = tmp_path / "grid.net.xml"
    run_tool("netgenerate", "--grid", "--grid.number=8", "-j", "traffic_light", "-o", net, about="A grid")
    process = lab.start(f"network.path={net}")
    trials = []

    def is_fitting():
        with contextlib.suppress(psutil.Error):
            trials.extend(child for child in process.children() if "trial.sumocfg" in child.cmdline())
        return trials

    wait_until(is_fitting, "demand is being fitted")
    process.terminate()
    assert process.wait(60) == 128 + signal.SIGTERM
    assert not any(map(is_running, trials))


@pytest.mark.skipif(not CAN_FILL_DISK, reason="Only Linux can limit the size of another process's files")
def test_a_disk_too_full_to_store_even_the_failure_leaves_no_run(lab, faults, monkeypatch):
    def no_space(_descriptor):
        raise OSError(28, "No space left on device")

    (faults / "0").write_text("full_disk_for_worker", encoding="utf-8")
    with monkeypatch.context() as patch:
        patch.setattr("trafficlab.sweep.storage.os.fsync", no_space)
        assert lab.run("controller=faulty") == 1
    assert "Not stored" in lab.text
    assert "File too large" in lab.text
    assert lab.rows() == all_runs(lab.out) == []
    (faults / "0").unlink()
    assert lab.run("controller=faulty") == 0
    assert [row["status"] for row in lab.rows()] == ["ok"]
    assert len(list((lab.out / "runs").iterdir())) == 1


@pytest.mark.parametrize(
    ("stop", "status", "workers"),
    [
        pytest.param(lambda it: os.killpg(it.pid, signal.SIGINT), 130, 2, id="ctrl-c", marks=needs_signals),
        pytest.param(psutil.Process.terminate, 143, 1, id="sigterm", marks=needs_signals),
        pytest.param(psutil.Process.kill, 15 if WINDOWS else -9, 1, id="kill-9"),
    ],
)
def test_a_stopped_sweep_leaves_no_worker_and_resumes(new_lab, faults, stop, status, workers):
    command = ("controller=faulty", "seed=0,1")
    calm, lab = new_lab("calm"), new_lab("out")
    assert calm.run(*command) == 0
    (faults / "1").write_text("hang", encoding="utf-8")
    process = lab.start(*command, f"hydra.launcher.n_jobs={workers}", "hang_s=500")
    try:
        wait_until(lambda: any(faults.glob("hanging-*")) and all_runs(lab.out), "one has ended and one hangs")
        tree = process.children(recursive=True)
    finally:
        stop(process)
    assert process.wait(60) == status
    wait_until_gone(tree)
    assert "Traceback" not in process.communicate()[0]
    assert [entry.status for entry in catalog(lab.out)] == ["ok", "missing"]

    (faults / "1").unlink()
    assert lab.run(*command) == 0
    assert lab.results() == calm.results()
    assert len(list((lab.out / "runs").iterdir())) == 2
    assert [run.info.status for run in lab.tracked(view=3)] == ["FINISHED"] * 2


def test_two_sweeps_share_one_out_and_run_a_common_run_once(lab, faults):
    (lab.out / "mlflow.db").unlink()
    other = lab.start("controller=faulty", "seed=range(0,6)", "hydra.launcher.n_jobs=1")
    wait_until(lambda: any(lab.out.glob("sweeps/*/running/*")) or other.poll() is not None, "it has begun")
    assert lab.run("controller=faulty", "seed=7,6,5,4,3,2") == 0
    text = other.communicate()[0]
    assert other.returncode == 0, text
    assert "behind" not in text + lab.text
    assert [(row["seed"], row["status"]) for row in lab.rows()] == [(str(seed), "ok") for seed in range(8)]
    # A run made twice would leave its first MLflow run among the deleted.
    assert [run.info.status for run in lab.tracked(view=3)] == ["FINISHED"] * 8
