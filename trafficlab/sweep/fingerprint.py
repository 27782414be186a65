"""Digests of the code that can change a result."""

import ast
import hashlib
import importlib.metadata
import importlib.util
import json
import sys
import uuid
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
_CANNOT_CHANGE_A_RESULT = ("sweep", "results", "report", "viewer", "rl", "__init__.py")
_OURS = ("trafficlab", "pipelines")


def digest_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:12]


def file_digest(path: Path) -> str:
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_ctime_ns)


@cache
def _file_digest(path: Path, _size: int, _changed_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_files(package: Path = PACKAGE) -> list[Path]:
    """Everything in the package, prompts and data too, but what only stores, reports or trains."""
    files = [package / "results" / "metrics.py"]
    for path in package.rglob("*"):
        parts = path.relative_to(package).parts
        litter = "__pycache__" in parts or path.name.startswith(".") or path.name.endswith("~")
        if path.is_file() and parts[0] not in _CANNOT_CHANGE_A_RESULT and not litter:
            files.append(path)
    return sorted(files)


@cache
def code_digest() -> str:
    """Fixed for the life of the process, like the modules that it has loaded."""
    files = {path.relative_to(PACKAGE).as_posix(): file_digest(path) for path in code_files()}
    return digest_of(files, importlib.metadata.version("eclipse-sumo"))


def plugin_digests(objects: Iterable[Any]) -> list[str]:
    """For classes and functions from outside trafficlab: their files, and the user's files they import."""
    owners = {owner for item in objects for owner in getattr(item, "__mro__", [item])}
    return sorted({digest for owner in owners for digest in _source_digests(owner)})


@cache
def _source_digests(owner: Any) -> list[str]:
    name = owner.__module__
    top = name.partition(".")[0]
    file = getattr(sys.modules.get(name), "__file__", None)
    if top in _OURS or (top in sys.stdlib_module_names and (not file or _is_installed(Path(file)))):
        return []
    if not file:  # Defined in a notebook. With no source to compare, each definition counts as new code.
        return [uuid.uuid4().hex]
    home = Path(file).parents[name.count(".") + (Path(file).stem == "__init__")]
    local = [folder for entry in sys.path if not _is_installed(folder := Path(entry).absolute())]
    found = {Path(file): name}
    waiting = [Path(file)]
    while waiting:
        path = waiting.pop()
        for module in _imports(path, found[path]):
            first = module.partition(".")[0]
            roots = [] if first in _OURS else [home, *local] if first == top else local
            for root in roots:
                stem = root.joinpath(*module.split("."))
                for source in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
                    if source not in found and source.is_file():
                        found[source] = module
                        waiting.append(source)
    return [file_digest(path) for path in found]


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or path.is_relative_to(Path(ast.__file__).parent)


def _imports(path: Path, module: str) -> Iterator[str]:
    """The names that may be modules which a file imports, at its top or inside functions."""
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    if package:
        yield package
    try:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
    except (SyntaxError, ValueError, ImportError):  # Compiled, or never loaded: its bytes still count.
        return
