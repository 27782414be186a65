"""Time each entry point beside plain `sumo` on the same inputs. All figures are ratios from this one run.

python -m benchmarks.speed [--only episodes,sweep,scaling,model,pages] [MORE.sumocfg ...]
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from tests.model_server import KEY, ModelServer
from trafficlab.tools import binary

MAIN = ("controller=mp,single,team", "scenario=normal,emergency,incident", "seed=0,1,2", "llm=rules")
Line = tuple[str, str]


class Cost(NamedTuple):
    wall_s: float
    launcher_mb: float
    worker_mb: float
    """The peak of the largest process under the launcher."""


def command(module: str, *words: str, env: dict[str, str] | None = None) -> Cost:
    began_s = time.perf_counter()
    peaks_mb = [0.0, 0.0]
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
            with suppress(psutil.NoSuchProcess):
                for each in [process, *process.children(recursive=True)]:
                    peaks_mb[each != process] = max(peaks_mb[each != process], each.memory_info().rss / 1e6)
        if status:
            output.seek(0)
            sys.exit(output.read().decode(errors="replace"))
    return Cost(time.perf_counter() - began_s, *peaks_mb)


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


def episodes(folder: Path, networks: Sequence[str]) -> Iterator[Line]:
    """An episode's `wall_s`, which covers reading the net, SUMO's output files and the metrics."""
    names = ["native", "mp", "team", "lookahead", "team_lookahead", "rl"]
    for number, network in enumerate(networks):
        out = folder / str(number)
        words = f"controller={','.join(names)}", "llm=rules", "hydra.launcher.n_jobs=1", f"out={out}"
        ratios: dict[str, list[float]] = {name: [] for name in names}
        for seed in map(str, range(3)):
            command("bench", *words, f"seed={seed}", *network_words(network))
            runs = [row for row in rows(out) if row["seed"] == seed]
            sumo_s = median(plain_s(out, runs[:1]) for _ in range(3))
            for row in runs:
                ratios[row["controller"]].append(float(row["wall_s"]) / sumo_s)
        figures = ", ".join(f"{name} {median(each):.2f}x" for name, each in ratios.items())
        yield f"episode on {Path(network).stem} / plain sumo ({sumo_s:.2f} s)", figures


def sweep(out: Path, _: Sequence[str]) -> Iterator[Line]:
    words = *MAIN, f"out={out}", "hydra.launcher.n_jobs=2"
    first, again = command("bench", *words), command("bench", *words)
    sumo_s = plain_s(out, rows(out), at_once=2)
    yield f"27 runs / plain sumo, two at a time ({sumo_s:.1f} s)", f"{first.wall_s / sumo_s:.2f}x"
    yield "the same command again / plain sumo", f"{again.wall_s / sumo_s:.2f}x"
    yield "largest worker", f"{first.worker_mb:.0f} MB"
    report_s = command("report", f"out={out}").wall_s
    yield "their report / plain sumo", f"{report_s / sumo_s:.2f}x ({report_s:.1f} s)"


def scaling(folder: Path, _: Sequence[str]) -> Iterator[Line]:
    trials = {
        "runs": [("seed=range(0,10)", "duration=600"), ("seed=range(0,100)", "duration=600")],
        "duration": [("controller=team", "duration=3600"), ("controller=team", "duration=36000")],
    }
    for name, (few, many) in trials.items():
        small = command("bench", *few, "llm=rules", f"out={folder / name / 'small'}")
        large = command("bench", *many, "llm=rules", f"out={folder / name / 'large'}")
        time_x, launcher_x, worker_x = (b / a for a, b in zip(small, large, strict=True))
        yield (
            f"10x the {name}",
            f"time {time_x:.1f}x, launcher memory {launcher_x:.2f}x, worker {worker_x:.2f}x",
        )
    small, large = (command("report", f"out={folder / 'runs' / size}") for size in ("small", "large"))
    yield "report on 10x the runs", f"time {large.wall_s / small.wall_s:.1f}x"


def model(folder: Path, _: Sequence[str]) -> Iterator[Line]:
    """The server is a stand-in on loopback, not a model."""
    with ModelServer(delay_s=2) as server:
        env = {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": KEY}
        words = "controller=team", "llm=anthropic"
        together = command("bench", *words, *MAIN[1:3], f"out={folder / 'all'}", env=env)
        slowest = max(rows(folder / "all"), key=lambda row: float(row["wall_s"]))
        one = f"scenario={slowest['scenario']}", f"seed={slowest['seed']}"
        alone = command("bench", *words, *one, f"out={folder / 'one'}", env=env)
    yield (
        f"nine team runs, 2 s a call / the slowest alone ({alone.wall_s:.0f} s)",
        f"{together.wall_s / alone.wall_s:.2f}x",
    )


def pages(folder: Path, networks: Sequence[str]) -> Iterator[Line]:
    for number, network in enumerate(networks):
        out = folder / str(number)
        command("bench", f"out={out}", *network_words(network))
        (run,) = rows(out)
        sumo_s = plain_s(out, [run])
        inspect_s = command("inspect", f"out={out}", *network_words(network)).wall_s
        view_s = command("report", f"out={out}", f"view={Path(run['run_dir']).name}").wall_s
        figures = f"inspect {inspect_s / sumo_s:.1f}x, report with viewer {view_s / sumo_s:.1f}x"
        yield f"pages of {Path(network).stem} / plain sumo ({sumo_s:.2f} s)", figures


PARTS: dict[str, Callable[[Path, Sequence[str]], Iterator[Line]]] = {
    part.__name__: part for part in (episodes, sweep, scaling, model, pages)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("networks", nargs="*", help="scenarios to time beside tunis")
    parser.add_argument("--only", default=",".join(PARTS), help="parts to run, with commas between")
    arguments = parser.parse_args()
    if unknown := set(arguments.only.split(",")) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()!r}: choose from {', '.join(PARTS)}")
    for name in arguments.only.split(","):
        with tempfile.TemporaryDirectory() as folder:
            for label, figures in PARTS[name](Path(folder), ["tunis", *arguments.networks]):
                print(f"{label:<62} {figures}", flush=True)


if __name__ == "__main__":
    main()
