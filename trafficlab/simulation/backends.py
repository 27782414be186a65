"""Start SUMO in this process (libsumo) or in another (TraCI, with or without the GUI)."""

import contextlib
import io
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import sumo
import traci
from sumolib.miscutils import getFreeSocketPort

from trafficlab.errors import InputError
from trafficlab.progress import say_once
from trafficlab.tools import INSTALL_LIBRARIES, binary, sumo_errors

SIMULATORS = ("libsumo", "traci", "gui")


@cache
def _libsumo() -> ModuleType | ImportError:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It warns about pyarrow, which does not clash.
            import libsumo
    except ImportError as error:
        return error
    return libsumo


def load(simulator: str) -> ModuleType:
    """The module that drives SUMO. Without libsumo's system libraries that is TraCI: see `advice`."""
    if simulator not in SIMULATORS:
        raise InputError(f"simulator must be one of {', '.join(SIMULATORS)}, not {simulator!r}")
    if simulator == "gui" and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("simulator=gui needs a display, and DISPLAY is not set")
    module = _libsumo() if simulator == "libsumo" else traci
    return traci if isinstance(module, ImportError) else module


def advice() -> str | None:
    """What to install, if libsumo cannot be loaded."""
    if isinstance(error := _libsumo(), ImportError):
        return (
            f"libsumo cannot be loaded ({error}), so episodes run through TraCI, many times slower. "
            f"{INSTALL_LIBRARIES}"
        )
    return None


def direct(api: Any, domain: str, *names: str) -> Any:
    """Some calls of a domain, without libsumo's Python wrappers, which add a third to a simple getter."""
    if native := getattr(api, "_libsumo", None):
        return SimpleNamespace(**{name: getattr(native, f"{domain}_{name}") for name in names})
    return getattr(api, domain)


class Turnover(NamedTuple):
    """The vehicles that came and went in one advance. One that did both is only among the `arrived`."""

    departed: Sequence[str]
    arrived: Sequence[str]


class Sumo:
    """One running simulation. `api` has the same calls whichever way it runs."""

    _libsumo_in_use = False

    def __init__(self, simulator: str, arguments: Sequence[str], log: Path) -> None:
        module = load(simulator)
        self._log = log
        self._closed = False
        self._process: subprocess.Popen[bytes] | None = None
        self.errors = (module.TraCIException, module.FatalTraCIError)
        arguments = [*arguments, "--error-log", str(log), "--no-step-log", "--verbose", "false"]
        try:
            # libsumo holds one simulation a process, and a second start would silently replace it.
            if module is not traci and Sumo._libsumo_in_use:
                say_once(
                    "libsumo is busy, so a second simulation in this process uses TraCI, which is slower"
                )
                module = traci
            if module is traci:
                self.errors = (traci.exceptions.TraCIException, traci.exceptions.FatalTraCIError)
                self.api: Any = self._connect(simulator == "gui", arguments)
            else:
                module.start(["sumo", *arguments])
                self.api, Sumo._libsumo_in_use = module, True
        except self.errors as error:
            raise self.failure(error) from None
        self._simulation = direct(self.api, "simulation", "step", "getDepartedIDList", "getArrivedIDList")

    def advance(self, until_s: float) -> Turnover:
        simulation = self._simulation
        try:
            simulation.step(until_s)
        except self.errors as error:
            raise self.failure(error) from None
        departed, arrived = simulation.getDepartedIDList(), simulation.getArrivedIDList()
        if departed and arrived:
            departed = [vehicle for vehicle in departed if vehicle not in arrived]
        return Turnover(departed, arrived)

    def _connect(self, gui: bool, arguments: list[str]) -> Any:
        port = getFreeSocketPort()
        command = [binary("sumo-gui"), "--start", "--quit-on-end"] if gui else [binary("sumo")]
        self._process = subprocess.Popen(
            [*command, *arguments, "--remote-port", str(port)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"SUMO_HOME": sumo.SUMO_HOME},
        )
        while self._process.poll() is None:  # traci's own retries print, and sleep a second each.
            with contextlib.suppress(traci.exceptions.FatalTraCIError):
                connection = traci.connect(port, numRetries=0, host="127.0.0.1", proc=self._process)
                break
            time.sleep(0.02)
        else:
            raise traci.exceptions.FatalTraCIError(f"SUMO exited with {self._process.returncode}")
        connection.getVersion()
        return connection

    def failure(self, error: Exception) -> InputError:
        """SUMO's reason for an error. Its own exceptions say little, and cannot be pickled."""
        if self._process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(2)
        logged = sumo_errors(self._log.read_text("utf-8", "replace")) if self._log.exists() else ""
        said = "" if self._process or str(error) == "Process Error" else " ".join(str(error).split())
        return InputError(f"SUMO stopped: {said or logged or error}")

    def close(self) -> None:
        """Finish SUMO's output files."""
        if self._closed:
            return
        self._closed = True
        try:
            with contextlib.suppress(*self.errors):
                self.api.close()
        finally:
            if self._process:
                self._process.kill()
                self._process.wait()
            else:
                Sumo._libsumo_in_use = False
