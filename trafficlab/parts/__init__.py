"""What a study can replace: controllers, roles, events and sensing. Each is a class named by `_target_`."""

from collections.abc import Iterator, Sequence
from pathlib import Path


class Part:
    """Its code, its files and those of the parts inside it belong in the hash of each run that uses it."""

    def input_files(self) -> Sequence[Path | str]:
        """Files, such as weights or a prompt, whose contents can change a result."""
        return ()

    def parts(self) -> Sequence[Part]:
        """The parts that it is made of, such as a team's base and roles."""
        return ()

    @classmethod
    def preload(cls) -> None:
        """Do slow work that all episodes can share, such as compiling. Called before they are forked."""

    @classmethod
    def slow_start(cls) -> str:
        """What to tell the user if `preload` is going to take long this time."""
        return ""


def all_parts(*parts: Part) -> Iterator[Part]:
    for part in parts:
        yield part
        yield from all_parts(*part.parts())


def preload_all(*parts: Part) -> None:
    for part in all_parts(*parts):
        part.preload()


def slow_starts(*parts: Part) -> str:
    return " ".join(filter(None, dict.fromkeys(part.slow_start() for part in all_parts(*parts))))
