"""Folders of built SUMO input, named after what they were built from and shared between processes."""

import ctypes
import hashlib
import json
import re
import shutil
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from trafficlab.files import PACKAGE, file_digest
from trafficlab.tools import cache_dir

_BUILDERS = ("tools.py", "sheets.py", "network/*.py", "scenarios/*.py", "scenarios/counts/*.py")


@cache
def _builder_version() -> list[str]:
    files = sorted(file for pattern in _BUILDERS for file in PACKAGE.glob(pattern))
    return [version("eclipse-sumo"), *map(file_digest, files)]


def readable_by_sumo(store: Path) -> Path:
    """SUMO splits a path at commas and decodes %41, so such a store is reached through a link."""
    if not re.search("[,%]", str(store)):
        return store
    store.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        short = ctypes.create_unicode_buffer(1 << 15)  # Its 8.3 name, where the drive keeps those.
        ctypes.windll.kernel32.GetShortPathNameW(str(store), short, len(short))
        if short.value and not re.search("[,%]", short.value):
            return Path(short.value)
    link = cache_dir() / f"store-{hashlib.sha256(bytes(store)).hexdigest()[:16]}"
    with suppress(FileExistsError):
        if sys.platform == "win32":
            import _winapi

            _winapi.CreateJunction(str(store), str(link))  # Unlike a symbolic link, it needs no privilege.
        else:
            link.symlink_to(store, target_is_directory=True)
    return link


def stored(store: Path, kind: str, key: object, build: Callable[[Path], object]) -> Path:
    """The folder for `key`, which `build` fills the first time. It appears whole or not at all."""
    text = json.dumps([_builder_version(), key], sort_keys=True)
    folder = store / f"{kind}-{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    if folder.is_dir():
        return folder

    from filelock import FileLock  # it brings in asyncio, which a run that finds its inputs can do without

    work = store / ".work"
    work.mkdir(parents=True, exist_ok=True)
    with FileLock(work / f"{folder.name}.lock"):
        if folder.is_dir():
            return folder
        for abandoned in store.glob(f".{folder.name}-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        # Beside its final place, so that relative paths hold. Unique, as a killed builder's tool may live on.
        draft = store / f".{folder.name}-{uuid.uuid4().hex}"
        draft.mkdir()
        try:
            build(draft)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder


def remembered(store: Path, kind: str, key: object, compute: Callable[[Path], object]) -> Any:
    """What `compute` returned the first time, read back as JSON. It is given a folder to work in."""
    folder = stored(
        store, kind, key, lambda draft: (draft / "value.json").write_text(json.dumps(compute(draft)), "utf-8")
    )
    return json.loads((folder / "value.json").read_text("utf-8"))
