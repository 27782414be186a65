"""Compile a controller's inner loop with Numba once, and keep the result in the user's cache folder."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from trafficlab import observation
from trafficlab.tools import cache_dir


@cache
def _folder() -> Path:
    """Numba notices edits to a function's own file alone, so the folder is named after all it may call."""
    sources = [*sorted(Path(__file__).parent.rglob("*.py")), Path(observation.__file__)]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    return cache_dir() / f"compiled-{digest[:16]}"


def compiled(function: Callable[..., Any], *example: Any) -> Callable[..., Any]:
    """The function for arguments of the example's types."""
    import numba  # Slow to import, and most commands never need it.

    config: Any = numba.config
    theirs, config.CACHE_DIR = config.CACHE_DIR, str(_folder())
    try:
        dispatcher = numba.njit(cache=True, error_model="numpy")(function)
    finally:
        config.CACHE_DIR = theirs
    with FileLock(_folder() / "lock"):  # The first worker compiles, and the others load.
        dispatcher.compile(tuple(map(numba.typeof, example)))
    dispatcher.disable_compile()
    return dispatcher
