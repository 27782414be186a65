"""Controllers from outside the package that fail on a demand which is no setting, and so in no hash."""

import faulthandler
import os
import random
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.errors import FatalError


def exception():
    raise ValueError("[red]no such phase[/red]")


def fatal():
    raise FatalError("The key is wrong")


def segfault():
    faulthandler._sigsegv()


def full_disk(pid=0):
    psutil.Process(pid or None).rlimit(psutil.RLIMIT_FSIZE, (1000, 1000))


def hang():
    (Path(os.environ["FAULTS"]) / f"hanging-{os.getpid()}").touch()
    time.sleep(600)


FAULTS = {
    "exception": exception,
    "fatal": fatal,
    "segfault": segfault,
    "full_disk": full_disk,
    "full_disk_for_worker": lambda: full_disk(os.getppid()),
    "hang": hang,
    "exit": lambda: sys.exit(0),
    "hard_exit": lambda: os._exit(0),
    "kill_worker": lambda: (psutil.Process().parent().kill(), time.sleep(600)),
}


class Faulty(MaxPressure):
    """At 10 s it meets the fault named in the file $FAULTS/<seed>."""

    def decide(self, observation):
        if observation.time_s == 10 and (fault := Path(os.environ["FAULTS"]) / str(self.setup.seed)).exists():
            FAULTS[fault.read_text(encoding="utf-8")]()
        return super().decide(observation)


class CrashesOnLoad(MaxPressure):
    @classmethod
    def preload(cls):
        segfault()


class Leaky(MaxPressure):
    """It prints its arguments and random draws, then fails with them on seed 1."""

    def __init__(self, token="", address="", pin: int = 0, lines: int = 1):
        super().__init__()
        self.said, self.lines = f"{token} {address} {pin}", lines
        self.drawn = np.random.random()

    def start(self, setup):
        super().start(setup)
        print(f"first {self.drawn} {np.random.random()} {random.random()}")
        print(f"{self.said}\n" * self.lines + "last")
        if self.said.startswith("s3") and setup.seed == 1:
            raise ValueError(f"Refused: {self.said!r}")


class NeverBuilt(MaxPressure):
    def __init__(self):
        time.sleep(30)
