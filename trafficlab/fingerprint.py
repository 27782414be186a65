"""Digests of the code that can change a result: the core that every run shares, and each part's own."""

import ast
import contextlib
import dataclasses
import hashlib
import importlib.metadata
import importlib.util
import json
import pickletools
import re
import sys
from collections.abc import Container, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from trafficlab.errors import InputError
from trafficlab.files import PACKAGE, file_digest
from trafficlab.parts import Part, all_parts

_CORE = ("trafficlab.scenarios.build", "trafficlab.simulation.episode", "trafficlab.results.metrics")
_BY_SESSION = re.compile(r"[0-9a-f]{32}|<ipython-input.*|\S.*\.py")
"""What differs between two pickles of the same class: cloudpickle's id for it, and where it was typed."""


def pickled(item: Any) -> bytes:
    """With the code of classes that cannot be imported.

    Through joblib's cloudpickle, since Ray's launcher holds the package itself at a version that fails.
    """
    from joblib.externals.loky.backend.reduction import dumps

    return bytes(dumps(item))


def digest_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:12]


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return vars(value)
    return str(value) if isinstance(value, Path) else _by_value(value)


@cache
def core_files() -> frozenset[Path]:
    """All that building, simulating and scoring an episode import."""
    return frozenset(_reached(_CORE, {}, ()))


@cache
def code_digest() -> str:
    """Fixed for the life of the process, like the modules that it has loaded."""
    return digest_of(sorted(map(file_digest, core_files())), importlib.metadata.version("eclipse-sumo"))


@cache
def folder_digest(name: str) -> str:
    """For a package of ours that loads its modules by name."""
    return digest_of(sorted(map(file_digest, (PACKAGE / name).rglob("*.py"))))


def part_digest(part: Part, *makers: Any) -> str:
    """Its code beyond the core and its input files, with those of the parts inside it, by content alone."""
    files = [file_digest(Path(path)) for each in all_parts(part) for path in each.input_files()]
    typed_in = [_by_value(owner) for owner in _owners(part, makers) if _is_typed_in(owner)]
    return digest_of(source_digests(part, *makers), typed_in, files)


def source_digests(part: Part, *makers: Any) -> list[str]:
    """Of the modules that define it, and any further classes or functions, with what those import."""
    return sorted({digest for owner in _owners(part, makers) for digest in _source_digests(owner)})


def _owners(part: Part, makers: Iterable[Any]) -> Iterator[Any]:
    for owner in (*map(type, all_parts(part)), *makers):
        yield from owner.__mro__[:-1] if isinstance(owner, type) else [owner]


def _is_typed_in(owner: Any) -> bool:
    return "<locals>" in owner.__qualname__ or not _file_of(owner.__module__)


def _file_of(module: str) -> str | None:
    """A script is none, or choosing other seeds in it would run everything again."""
    return (
        vars(sys.modules[module]).get("__file__") if module in sys.modules and module != "__main__" else None
    )


@cache
def _source_digests(owner: Any) -> list[str]:
    """As the files were when this class was first met. Reloading a module makes a new class."""
    name, top = owner.__module__, owner.__module__.partition(".")[0]
    if not (file := Path(_file_of(name) or "")).name or (
        top in sys.stdlib_module_names and _is_installed(file)
    ):
        return []
    home = file.parents[name.count(".") + (file.stem == "__init__")]
    return [*map(file_digest, _reached([name], {top: home}, core_files()) | {file} - core_files())]


def _by_value(item: Any) -> list[Any]:
    """A class in a script, a notebook or a function counts by its code and the variables that it reads."""
    try:
        steps = [(step.name, value) for step, value, _ in pickletools.genops(pickled(item))]
    except Exception as error:
        raise InputError(f"{item!r:.60} cannot be sent to a worker: {error}") from error
    kept = [step for step in steps if step[0] != "FRAME" and not _BY_SESSION.fullmatch(str(step[1]))]
    modules = [
        value
        for _, value in kept
        if isinstance(value, str) and re.fullmatch(r"\w{1,99}(\.\w{1,99}){0,9}", value)
    ]
    return [repr(kept), sorted(map(file_digest, _reached(modules, {}, core_files())))]


def _reached(modules: Iterable[str], homes: dict[str, Path], known: Container[Path]) -> set[Path]:
    """The files of these modules, and of all that they import from us, the user's folders and `homes`.

    Our own __init__ is left out: it only offers `evaluate`.
    """
    homes = homes | {"trafficlab": PACKAGE.parent}
    # The core is the same for everybody, whatever lies in the folder that they work in.
    local = [folder for entry in sys.path if known and not _is_installed(folder := Path(entry).absolute())]
    found: set[Path] = set()
    names = list(modules)
    for module in names:
        top = module.partition(".")[0]
        for root in [homes[top]] if top in homes else local:
            stem = root.joinpath(*module.split("."))
            for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
                if path not in found and path not in known and path.is_file() and module != "trafficlab":
                    found.add(path)
                    names += {*_imports(path, module, file_digest(path))} - {*names}
    return found


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or path.is_relative_to(Path(ast.__file__).parent)


@cache
def _imports(path: Path, module: str, _digest: str) -> list[str]:
    """The names that may be modules which a file imports when it runs, at its top or inside functions."""
    parent = module.rpartition(".")[0]
    names = [parent or module]
    with contextlib.suppress(SyntaxError, ValueError, ImportError):  # Never loaded: its bytes still count.
        nodes: list[ast.AST] = [ast.parse(path.read_bytes())]
        for node in nodes:
            if isinstance(node, ast.Import):
                names += (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                package = module if path.stem == "__init__" else parent
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names += (base, *(f"{base}.{alias.name}" for alias in node.names))
            elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
                nodes += node.orelse
            elif not isinstance(node, ast.expr):
                nodes += ast.iter_child_nodes(node)
    return names
