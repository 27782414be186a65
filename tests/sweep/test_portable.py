"""What Windows needs, as far as any system can check it."""

import sys

import pytest

from trafficlab import shell
from trafficlab.controllers.fixed import Fixed
from trafficlab.results import table
from trafficlab.results.run_folder import all_runs


def test_a_command_is_quoted_for_the_users_shell(monkeypatch):
    monkeypatch.setattr(sys, "executable", r"C:\My Python\python.exe")
    words = "pipelines.bench", "seed=0,1", "out=l'an $1"
    monkeypatch.setattr(shell, "POWERSHELL", True)
    assert shell.python_command(*words, variables={"A": ""}) == (
        r"$env:A=''; & 'C:\My Python\python.exe' -m pipelines.bench 'seed=0,1' 'out=l''an $1'"
    )
    monkeypatch.setattr(shell, "POWERSHELL", False)
    assert shell.python_command(*words[:2], variables={"A": "b"}).startswith("A=b 'C:")


def test_a_table_that_excel_holds_costs_no_result(lab, monkeypatch):
    write = table.write_csv

    def locked(path, *arguments):
        if path.name == "results.csv":
            raise PermissionError(13, "Access is denied")
        write(path, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(table, "write_csv", locked)
        assert lab.run() == 0
    assert f"Read {lab.out / 'results-new.csv'}" in lab.text
    rows = (lab.out / "results-new.csv").read_bytes()
    assert lab.run() == 0
    assert (lab.out / "results.csv").read_bytes() == rows
    assert not (lab.out / "results-new.csv").exists()


@pytest.mark.slow
def test_a_slow_start_is_announced_and_begun_first_while_its_other_runs_wait(lab, monkeypatch):
    monkeypatch.setattr(Fixed, "slow_start", classmethod(lambda _: "Warming up."))
    assert lab.run("controller=native,fixed", "seed=0,1") == 0
    assert lab.text.count("Warming up.") == 1
    runs = sorted(all_runs(lab.out), key=lambda run: run.result.started_unix_s)
    assert [run.identity.controller for run in runs] == ["fixed", "native", "native", "fixed"]
