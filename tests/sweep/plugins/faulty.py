"""Controllers from outside the package that fail on a demand which is no setting, and so in no hash."""

import ctypes
import os
import resource
import signal
import sys
import time
from pathlib import Path

from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.errors import FatalError


def exception():
    raise ValueError("[red]no such phase[/red]")


def fatal():
    raise FatalError("The key is wrong")


def segfault():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)


def full_disk(pid=0):
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (1000, 1000))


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
    "kill_worker": lambda: (os.kill(os.getppid(), signal.SIGKILL), time.sleep(600)),
}


class Faulty(MaxPressure):
    """At 10 s it meets the fault named in the file $FAULTS/<seed>."""

    def decide(self, observation):
        if observation.time_s == 10 and (fault := Path(os.environ["FAULTS"]) / str(self.setup.seed)).exists():
            FAULTS[fault.read_text()]()
        return super().decide(observation)


class CrashesOnLoad(MaxPressure):
    @classmethod
    def preload(cls):
        segfault()
