"""Run a sweep: `python -m pipelines.bench -m controller=mp,team scenario=normal,emergency seed=0,1,2`."""

import os
import shlex
import sys
from collections.abc import Sequence

from pipelines.entry import Command, guarded
from pipelines.grid import plan_grid
from pipelines.launching import HydraLaunch
from trafficlab.sweep.conductor import Sweep
from trafficlab.sweep.settings import SweepSettings


def bench(argv: Sequence[str]) -> int:
    config, force, runs = plan_grid(Command("bench", SweepSettings, argv))
    return Sweep(runs, force=force).run(HydraLaunch(config), shlex.join(argv))


def main() -> None:
    status = bench(sys.argv[1:])
    # All is on disk. Unloading MLflow takes half a second, and an interrupted upload might never end.
    sys.stdout.flush()
    os._exit(status)


if __name__ == "__main__":
    guarded(main)
