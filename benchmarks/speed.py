"""Time each entry point beside plain `sumo` on the same inputs. All figures are ratios from this one run.

python -m benchmarks.speed [--only episodes,heavy,first,sweep,scaling,model,pages] [MORE.sumocfg ...]
    [--heavy BUSY.sumocfg ...] [--maps MAP.osm ...]
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.timing import command, network_words, plain_s, rows
from tests.model_server import KEY, ModelServer
from trafficlab.tools import run_tool

MAIN = ("controller=mp,single,team", "scenario=normal,emergency,incident", "seed=0,1,2", "llm=rules")
Line = tuple[str, str]


class Given(NamedTuple):
    """Outside data, to time beside what we ship."""

    networks: Sequence[str]
    heavy: Sequence[str]
    maps: Sequence[str]


def _episodes(out: Path, place: str, world: Sequence[str], names: Sequence[str]) -> Line:
    """An episode's `wall_s`, which covers reading the net, SUMO's output files and the metrics."""
    words = *world, f"controller={','.join(names)}", "llm=rules", "hydra.launcher.n_jobs=1", f"out={out}"
    ratios: dict[str, list[float]] = {name: [] for name in names}
    for seed in map(str, range(3)):
        command("bench", *words, f"seed={seed}")
        runs = [row for row in rows(out) if row["seed"] == seed]
        sumo_s = median(plain_s(out, runs[:1]) for _ in range(3))
        for row in runs:
            ratios[row["controller"]].append(float(row["wall_s"]) / sumo_s)
    figures = ", ".join(f"{name} {median(each):.2f}x" for name, each in ratios.items())
    return f"episode on {place} / plain sumo ({sumo_s:.2f} s)", figures


def episodes(folder: Path, given: Given) -> Iterator[Line]:
    names = ["native", "mp", "team", "lookahead", "team_lookahead", "rl"]
    for number, network in enumerate(["tunis", *given.networks]):
        yield _episodes(folder / str(number), Path(network).stem, network_words(network), names)


def heavy(folder: Path, given: Given) -> Iterator[Line]:
    worlds = [("tunis", ["demand=high"]), *((Path(each).stem, network_words(each)) for each in given.heavy)]
    for number, (place, world) in enumerate(worlds):
        yield _episodes(folder / str(number), f"heavy {place}", world, ["lookahead"])


def first(folder: Path, given: Given) -> Iterator[Line]:
    """The whole command for one episode on a map that has no demand yet, as a terminal would show it."""
    grid = folder / "grid.net.xml"
    shape = "--grid.number=20", "--grid.length=200", "-L=2", "--default.junctions.type=traffic_light"
    run_tool("netgenerate", "--grid", *shape, "-o", grid, about="Cannot make the grid")
    worlds = [(Path(each).name, [*network_words(each), "network.add_signals=5"]) for each in given.maps]
    for number, (place, world) in enumerate([*worlds, ("a bare 20x20 grid", network_words(str(grid)))]):
        out = folder / str(number)
        cost = command("bench", *world, f"out={out}", env={"FORCE_COLOR": "1"})
        sumo_s = plain_s(out, rows(out))
        yield (
            f"first command on {place} / plain sumo ({sumo_s:.1f} s)",
            f"{cost.wall_s / sumo_s:.2f}x, silent for at most {cost.silent_s:.0f} s",
        )


def sweep(out: Path, _: Given) -> Iterator[Line]:
    words = *MAIN, f"out={out}", "hydra.launcher.n_jobs=2"
    first, again = command("bench", *words), command("bench", *words)
    sumo_s = plain_s(out, rows(out), at_once=2)
    yield f"27 runs / plain sumo, two at a time ({sumo_s:.1f} s)", f"{first.wall_s / sumo_s:.2f}x"
    yield "the same command again / plain sumo", f"{again.wall_s / sumo_s:.2f}x"
    yield "largest worker", f"{first.worker_mb:.0f} MB"
    report_s = command("report", f"out={out}").wall_s
    yield "their report / plain sumo", f"{report_s / sumo_s:.2f}x ({report_s:.1f} s)"


def scaling(folder: Path, _: Given) -> Iterator[Line]:
    trials = {
        "runs": [("seed=range(0,10)", "duration=600"), ("seed=range(0,100)", "duration=600")],
        "duration": [("controller=team", "duration=3600"), ("controller=team", "duration=36000")],
    }
    for name, (few, many) in trials.items():
        small = command("bench", *few, "llm=rules", f"out={folder / name / 'small'}")
        large = command("bench", *many, "llm=rules", f"out={folder / name / 'large'}")
        time_x, launcher_x, worker_x = (b / a for a, b in zip(small[:3], large[:3], strict=True))
        yield (
            f"10x the {name}",
            f"time {time_x:.1f}x, launcher memory {launcher_x:.2f}x, worker {worker_x:.2f}x",
        )
    small, large = (command("report", f"out={folder / 'runs' / size}") for size in ("small", "large"))
    yield "report on 10x the runs", f"time {large.wall_s / small.wall_s:.1f}x"


def model(folder: Path, _: Given) -> Iterator[Line]:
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


def pages(folder: Path, given: Given) -> Iterator[Line]:
    for number, network in enumerate(["tunis", *given.networks]):
        out = folder / str(number)
        command("bench", f"out={out}", *network_words(network))
        (run,) = rows(out)
        sumo_s = plain_s(out, [run])
        inspect_s = command("inspect", f"out={out}", *network_words(network)).wall_s
        view_s = command("report", f"out={out}", f"view={Path(run['run_dir']).name}").wall_s
        figures = f"inspect {inspect_s / sumo_s:.1f}x, report with viewer {view_s / sumo_s:.1f}x"
        yield f"pages of {Path(network).stem} / plain sumo ({sumo_s:.2f} s)", figures


PARTS: dict[str, Callable[[Path, Given], Iterator[Line]]] = {
    part.__name__: part for part in (episodes, heavy, first, sweep, scaling, model, pages)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("networks", nargs="*", help="scenarios to time beside tunis")
    parser.add_argument("--heavy", nargs="+", default=[], help="overloaded scenarios, for the part `heavy`")
    parser.add_argument("--maps", nargs="+", default=[], help="maps to give five lights, for part `first`")
    parser.add_argument("--only", default=",".join(PARTS), help="parts to run, with commas between")
    arguments = parser.parse_args()
    if unknown := set(arguments.only.split(",")) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()!r}: choose from {', '.join(PARTS)}")
    given = Given(arguments.networks, arguments.heavy, arguments.maps)
    for name in arguments.only.split(","):
        with tempfile.TemporaryDirectory() as folder:
            for label, figures in PARTS[name](Path(folder), given):
                print(f"{label:<62} {figures}", flush=True)


if __name__ == "__main__":
    main()
