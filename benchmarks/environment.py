"""Time an episode of our environment against sumo-rl's, with libsumo on and as installed.

    pip install sumo-rl
    python benchmarks/environment.py cologne8.sumocfg ingolstadt7.sumocfg

Both run the same policy: every light asks for its next phase each 20 s. Both compute their default
observations, rewards and infos at every step. The time is from `reset` to `close`, in a fresh process.
"""

import argparse
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import sumo

from trafficlab.network.timing import RESCO
from trafficlab.scenarios.config import files_of
from trafficlab.scenarios.sumocfg import read_sumocfg

PHASE_S = 20
SEED = 0
OURS, LIBSUMO, INSTALLED = "trafficlab", "sumo-rl, libsumo on", "sumo-rl as installed"

Episode = Callable[[], int]
"""Runs to the end, and returns the number of steps."""


def policy(elapsed_s: int, phases: dict[str, int]) -> dict[str, int]:
    return {light: elapsed_s // PHASE_S % count for light, count in phases.items()}


def ours(config: Path, decision_s: int) -> Episode:
    from trafficlab.rl import NetworkEnv
    from trafficlab.simulation.backends import load

    load("libsumo")  # sumo-rl too imports it before the clock starts.
    env = NetworkEnv(config, timing=RESCO, decision_s=decision_s)
    phases = {light.id: len(light.phases) for light in env.network.lights}

    def episode() -> int:
        env.reset(SEED)
        steps = 0
        while env.agents:
            env.step(policy(steps * decision_s, phases))
            steps += 1
        return steps

    return episode


def theirs(config: Path, decision_s: int, libsumo: bool) -> Episode:
    os.environ["SUMO_HOME"] = sumo.SUMO_HOME
    from sumo_rl import SumoEnvironment
    from sumo_rl.environment.env import LIBSUMO as on_libsumo

    assert on_libsumo == libsumo
    user = read_sumocfg(config)
    if user.end_s is None:
        raise SystemExit(f"{config} needs an end")
    env = SumoEnvironment(
        net_file=str(files_of(user.file_options, "net-file")[0]),
        route_file=",".join(map(str, files_of(user.file_options, "route-files"))),
        begin_time=int(user.begin_s),
        num_seconds=int(user.end_s - user.begin_s),
        delta_time=decision_s,
        yellow_time=int(RESCO.yellow_s),
        min_green=int(RESCO.min_green_s),
        sumo_warnings=False,
        additional_sumo_cmd="--no-step-log",
    )
    phases = {light: env.action_spaces(light).n for light in env.ts_ids}

    def episode() -> int:
        env.reset(SEED)
        steps, done = 0, False
        while not done:
            done = env.step(policy(steps * decision_s, phases))[2]["__all__"]
            steps += 1
        env.close()
        return steps

    return episode


def measure(name: str, config: Path, decision_s: int) -> tuple[int, float, float]:
    """Steps, wall seconds, and CPU seconds with those of a SUMO process."""
    quiet = os.open(os.devnull, os.O_WRONLY)
    os.dup2(quiet, 1)
    episode = ours(config, decision_s) if name == OURS else theirs(config, decision_s, name == LIBSUMO)
    wall_s, cpu_s = time.perf_counter(), sum(os.times()[:4])
    steps = episode()
    return steps, time.perf_counter() - wall_s, sum(os.times()[:4]) - cpu_s


def in_new_process(name: str, config: Path, decision_s: int) -> tuple[int, float, float]:
    os.environ.pop("LIBSUMO_AS_TRACI", None)
    if name == LIBSUMO:
        os.environ["LIBSUMO_AS_TRACI"] = "quiet"
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, name, config, decision_s).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("configs", nargs="+", type=Path, metavar="SUMOCFG")
    parser.add_argument("--decision-s", type=int, default=5, help="default: 5, as in both environments")
    parser.add_argument("--repeats", type=int, default=3, help="the median is shown; default: 3")
    arguments = parser.parse_args()
    if not find_spec("sumo_rl"):
        parser.error("this needs sumo-rl: pip install sumo-rl")
    print(f"sumo-rl {version('sumo-rl')}, SUMO {version('eclipse-sumo')}, {arguments.decision_s} s a step\n")
    print("| network | environment | steps | wall (s) | CPU (s) | wall / ours | CPU / ours |")
    print("|---|---|---|---|---|---|---|")
    names = OURS, LIBSUMO, INSTALLED
    for config in arguments.configs:
        turns = [
            [in_new_process(name, config.absolute(), arguments.decision_s) for name in names]
            for _ in range(arguments.repeats)
        ]
        medians = [
            [median(values) for values in zip(*runs, strict=True)] for runs in zip(*turns, strict=True)
        ]
        _, our_wall_s, our_cpu_s = medians[0]
        for name, (steps, wall_s, cpu_s) in zip(names, medians, strict=True):
            figures = f"{wall_s:.2f} | {cpu_s:.2f} | {wall_s / our_wall_s:.1f} | {cpu_s / our_cpu_s:.1f}"
            print(f"| {config.stem} | {name} | {steps:.0f} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
