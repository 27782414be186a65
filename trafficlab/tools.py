"""SUMO's command-line programs, and the user's cache folder."""

import re
import subprocess
import tempfile
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import platformdirs
import sumo

from trafficlab.errors import InputError

INSTALL_LIBRARIES = (
    "On Debian or Ubuntu: sudo apt-get install libgl1 libx11-6 libxext6 libxrender1 libatomic1 libexpat1"
)
"""SUMO's wheels link these even when nothing is drawn."""


def binary(name: str) -> str:
    """The program from our pinned wheel, whatever SUMO_HOME says."""
    return str(Path(sumo.SUMO_HOME) / "bin" / name)


def cache_dir() -> Path:
    return platformdirs.user_cache_path("trafficlab", ensure_exists=True)


def sumo_errors(log: str) -> str:
    """The error lines of a SUMO program's output, with the indented lines that continue them."""
    if missing := re.search(r"error while loading shared libraries: (\S+):", log):
        return f"SUMO needs the system library {missing[1]}. {INSTALL_LIBRARIES}"
    lines: list[str] = []
    in_error = False
    for line in log.splitlines():
        in_error = line.startswith("Error:") or (in_error and line.startswith(" "))
        if in_error:
            lines.append(line.removeprefix("Error:").strip())
    return " ".join(list(dict.fromkeys(lines))[:6])


def tool_lines(name: str, *arguments: str | Path, about: str, cwd: Path | None = None) -> Generator[str]:
    """What a SUMO program prints, as it comes. Closing this ends the program.

    A failure is reported as `about` and SUMO's reason.
    """
    status = None
    # Under Wine a program's output may stay open after it has ended, so a pipe would never close.
    with tempfile.TemporaryDirectory(prefix="trafficlab-", ignore_cleanup_errors=True) as folder:
        log = Path(folder, "log")
        with (
            log.open("wb") as sink,
            log.open(encoding="utf-8", errors="replace") as source,
            subprocess.Popen([binary(name), *arguments], stdout=sink, stderr=sink, cwd=cwd) as process,
        ):
            try:
                while status is None:
                    with suppress(subprocess.TimeoutExpired):
                        status = process.wait(0.02)
                    yield from source.readlines()
            finally:
                process.kill()
        if status:
            reason = sumo_errors(log.read_text("utf-8", "replace").replace("... Error:", "...\nError:"))
            raise InputError(f"{about}: {reason or f'{name} exited with {status}'}")


def run_tool(name: str, *arguments: str | Path, about: str, cwd: Path | None = None) -> str:
    """Run netconvert, duarouter or the like to its end."""
    return "".join(tool_lines(name, *arguments, about=about, cwd=cwd))
