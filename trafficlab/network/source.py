"""Where a network comes from: one that we ship, a user's file, or a box on OpenStreetMap."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from trafficlab.errors import InputError
from trafficlab.files import SHIPPED, file_digest
from trafficlab.network import osm
from trafficlab.network.roads import check_size
from trafficlab.network.store import stored
from trafficlab.network.xmlfiles import copy_plain, root_tag
from trafficlab.parts.checks import check_range
from trafficlab.progress import busy
from trafficlab.tools import run_tool

NETWORKS = ("tunis", "grid3x3", "monaco", "custom")
MONACO = [7.409, 43.724, 7.44, 43.752]
NET = "net.net.xml"
_KINDS = {"net": "net", "osm": "osm", "configuration": "sumocfg", "sumoConfiguration": "sumocfg"}
_NOT_READ = {
    ".pbf": "Convert it to XML, as with `osmium cat map.osm.pbf -o map.osm`",
    ".bz2": "Unpack it first",
    ".zip": "Unpack it first",
    ".netccfg": "Run `netconvert -c` on it, and give the .net.xml that it writes",
}


@dataclass
class NetworkSettings:
    name: str = "tunis"
    path: str | None = None
    """For `custom`: a .sumocfg, .net.xml or .osm file, gzipped or not."""
    bbox: list[float] | None = None
    """For `custom`, in place of `path`: west, south, east and north in degrees."""
    add_signals: int = 0
    """How many of the largest junctions without a light get one."""
    signals_at: list[str] = field(default_factory=list)
    """Ids of further junctions that get a light."""
    left_hand: bool = False
    """Whether traffic on an imported map keeps left."""
    leave_alone: list[str] = field(default_factory=list)
    """Ids of lights that keep their own program."""
    download_url: str = "https://overpass-api.de/api/interpreter"

    def __post_init__(self) -> None:
        if self.name not in NETWORKS:
            raise InputError(f"network.name must be one of {', '.join(NETWORKS)}, not {self.name!r}")
        given = [f"network.{key}" for key in ("path", "bbox") if getattr(self, key) is not None]
        if self.name != "custom" and given:
            raise InputError(f"{given[0]} needs network=custom, not network={self.name}")
        if self.name == "custom" and len(given) != 1:
            raise InputError(
                "network=custom needs either network.path=FILE (a .sumocfg, .net.xml or .osm) "
                "or network.bbox=[west,south,east,north]"
            )
        if self.bbox is not None:
            osm.check_box(self.bbox)
        check_range("network.add_signals", self.add_signals, 0, 1000)
        if not self.download_url.startswith(("http://", "https://")):
            raise InputError(f"network.download_url must be an http(s) address, not {self.download_url!r}")


@dataclass(frozen=True)
class Source:
    kind: str
    """plain (a folder that we ship), net, osm or sumocfg."""
    path: Path
    label: str
    """What messages call it."""

    @property
    def files(self) -> list[Path]:
        return sorted(self.path.iterdir()) if self.kind == "plain" else [self.path]


def locate(network: NetworkSettings) -> Source:
    """Find the network's file and tell its kind from its content. A box is downloaded the first time."""
    if network.path is not None:
        path = Path(network.path).expanduser().absolute()
        if advice := _NOT_READ.get(path.suffix.lower()):
            raise InputError(f"{path}: network.path takes a .sumocfg, .net.xml or .osm file. {advice}")
        tag = root_tag(path)
        if tag not in _KINDS:
            raise InputError(
                f"{path} holds <{tag}>, but network.path takes a .sumocfg, .net.xml or .osm file"
            )
        source = Source(_KINDS[tag], path, str(path))
    elif network.bbox is not None or network.name == "monaco":
        box = [float(degrees) for degrees in network.bbox or MONACO]
        source = Source("osm", osm.download(box, network.download_url), f"The map of {box}")
    else:
        source = Source("plain", SHIPPED / "networks" / network.name, f"network={network.name}")
    if network.left_hand and source.kind != "osm":
        raise InputError(f"network.left_hand is for OpenStreetMap; {source.label} has its own driving side")
    return source


def build_net(network: NetworkSettings, source: Source, store: Path) -> Path:
    """The .net.xml of a source that is not a .sumocfg."""

    def build(folder: Path) -> None:
        # SUMO's tools split paths at commas and decode %, so they only see plain names in their own folder.
        if source.kind == "plain":
            for file in source.files:
                shutil.copyfile(file, folder / file.name)
            config = f"{source.path.name}.netccfg"
            run_tool("netconvert", "-c", config, "-o", NET, about=source.label, cwd=folder)
        elif source.kind == "osm":
            osm.convert(source.path, folder / NET, network.left_hand, source.label)
        else:
            check_size(source.path, source.label)
            copy_plain(source.path, folder / NET)

    key = [[file_digest(file) for file in source.files], network.left_hand]
    with busy(f"Importing {source.label}"):
        return stored(store, "net", key, build) / NET
