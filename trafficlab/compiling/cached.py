"""Where compiled code is kept. Asking whether it is there does not import Numba, which is slow."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from trafficlab.tools import cache_dir


def compiled_folder(sources: Iterable[Path], constants: object) -> Path:
    """Numba notices edits to a function's own file alone, so the folder is named after all that it uses."""
    used = [path.read_bytes() for path in (*sorted(sources), Path(__file__).with_name("inner.py"))]
    return cache_dir() / f"compiled-{hashlib.sha256(repr((used, constants)).encode()).hexdigest()[:16]}"


def compiling_note(what: str, folder: Path) -> str:
    """What to tell the user, or nothing if it is compiled already."""
    return (
        "" if any(folder.rglob("*.nbc")) else f"Compiling {what}. This is done once, and can take a minute."
    )


def compiled(function: Callable[..., Any], example: Sequence[Any], folder: Path) -> Callable[..., Any]:
    """The function for arguments of the example's types."""
    import numba

    config: Any = numba.config
    theirs, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=True, error_model="numpy")(function)
    finally:
        config.CACHE_DIR = theirs
    with FileLock(folder / "lock"):  # The first worker compiles, and the others load.
        dispatcher.compile(tuple(map(numba.typeof, example)))
    dispatcher.disable_compile()
    return dispatcher
