import contextlib
import os
import subprocess
import sys
import urllib.request

import psutil
import pytest

from tests.sweep.conftest import SMALL, closed_port, wait_until
from trafficlab.results.run_folder import all_runs

pytestmark = pytest.mark.slow


@pytest.fixture
def mlflow_server(new_lab):
    home = new_lab("server").out
    port = closed_port()
    url = f"http://127.0.0.1:{port}"
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--workers",
        "1",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    quiet = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    command += ["--backend-store-uri", "sqlite:///mlflow.db"]
    server = psutil.Popen(command, cwd=home, env=os.environ | quiet, stdout=subprocess.DEVNULL)

    def answers():
        assert server.poll() is None
        with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/health", timeout=5):
            return True

    try:
        wait_until(answers, "the server answers")
        yield url
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()
        server.wait()


def test_submitit_gives_the_same_results_and_logs_to_a_server(new_lab, mlflow_server, monkeypatch):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    local, lab = new_lab("local"), new_lab("out")
    assert local.run("seed=0,1") == 0
    (lab.out / "mlflow.db").unlink()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_server)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "shared")
    for _ in range(2):
        assert lab.run("seed=0,1", "hydra/launcher=submitit_local", base=SMALL) == 0, lab.text
        assert f"MLflow: {mlflow_server}" in lab.text
    assert lab.results() == local.results()
    assert list(lab.out.glob("sweeps/*/.submitit/*"))
    assert not (lab.out / "mlflow.db").exists()
    tracked = lab.tracked(mlflow_server, view=3, experiment="shared")
    assert {(run.info.status, run.data.tags["hash"]) for run in tracked} == {
        ("FINISHED", run.identity.hash) for run in all_runs(lab.out)
    }
    assert len(tracked) == 2
    assert tracked[0].info.artifact_uri.startswith("mlflow-artifacts:")
    assert len(list((lab.out.parent / "server").rglob("tripinfo.xml.gz"))) == 2


def test_a_launcher_that_cannot_start_is_one_error(lab):
    assert lab.run("hydra.launcher.n_jobs=0") == 1
    assert "Error: The sweep was stopped: ValueError: n_jobs == 0" in lab.text
    assert all_runs(lab.out) == []


@pytest.mark.parametrize(
    ("words", "minutes"),
    [((), 60), (("llm.max_calls=100",), 210), (("hydra.launcher.timeout_min=60",), 60)],
)
def test_slurm_is_asked_for_the_time_that_a_models_calls_may_take(lab, tmp_path, monkeypatch, words, minutes):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    for name in ("srun", "sbatch"):  # A queue that notes the script and refuses it.
        (tmp_path / name).write_text(f'#!/bin/sh\ncp "$1" "{tmp_path}/script"\nexit 1\n', encoding="utf-8")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "never-sent")
    llm = ("llm=anthropic",) if words else ("llm=rules",)
    assert lab.run("controller=single", "hydra/launcher=submitit_slurm", *llm, *words, base=SMALL) == 1
    assert f"--time={minutes}\n" in (tmp_path / "script").read_text(encoding="utf-8")
