"""Run one of our commands, or plain `sumo` on the inputs of its runs, and say what that cost."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil

from trafficlab.tools import binary


class Cost(NamedTuple):
    wall_s: float
    launcher_mb: float
    worker_mb: float
    """The peak of the largest process under the launcher."""
    silent_s: float
    """The longest that it printed nothing."""


def command(module: str, *words: str, env: dict[str, str] | None = None) -> Cost:
    began_s = time.perf_counter()
    peaks_mb = [0.0, 0.0]
    printed_s = {0: began_s}  # When its output first had each size.
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            [sys.executable, "-m", f"pipelines.{module}", *words],
            stdout=output,
            stderr=output,
            env=os.environ | (env or {}),
        )
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.5)
                break
            printed_s.setdefault(os.fstat(output.fileno()).st_size, time.perf_counter())
            with suppress(psutil.NoSuchProcess):
                for each in [process, *process.children(recursive=True)]:
                    peaks_mb[each != process] = max(peaks_mb[each != process], each.memory_info().rss / 1e6)
        if status:
            output.seek(0)
            sys.exit(output.read().decode(errors="replace"))
    ended_s = time.perf_counter()
    silent_s = max(b - a for a, b in pairwise([*printed_s.values(), ended_s]))
    return Cost(ended_s - began_s, peaks_mb[0], peaks_mb[1], silent_s)


def rows(out: Path) -> list[dict[str, str]]:
    with (out / "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def plain_s(out: Path, runs: Sequence[dict[str, str]], at_once: int = 1) -> float:
    def run(row: dict[str, str]) -> None:
        config = out / row["run_dir"] / "run.sumocfg"
        subprocess.run([binary("sumo"), "-c", config], check=True, capture_output=True)

    began_s = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(run, runs))
    return time.perf_counter() - began_s


def network_words(network: str) -> list[str]:
    return ["network=custom", f"network.path='{network}'"] if "." in network else [f"network={network}"]
