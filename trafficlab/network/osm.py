"""OpenStreetMap: download a box once, and turn a map into a SUMO network."""

import gzip
import hashlib
import html
import math
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlencode

import sumo

from trafficlab.errors import InputError
from trafficlab.network.xmlfiles import copy_edited, copy_plain, root_tag, scan
from trafficlab.tools import cache_dir, run_tool

MAX_BOX_KM2 = 100
MAX_MAP_NODES = 2_000_000
MAX_DOWNLOAD_BYTES = 200 << 20
DOWNLOAD_DEADLINE_S = 300
_KM_A_DEGREE = 111.2

CROSSINGS_AT_LIGHTS = ("--crossings.guess", "--crossings.guess.speed-threshold=0")
_TYPE_FILES = ("osmNetconvert.typ.xml", "osmNetconvertUrbanDe.typ.xml")
"""The second gives town speeds, in place of 100 km/h, to main roads whose limit is not mapped."""
_IMPORT_OPTIONS = (
    "--keep-edges.by-vclass=passenger",
    "--keep-edges.components=1",
    "--remove-edges.by-type=highway.track,highway.service",
    "--geometry.remove",
    "--roundabouts.guess",
    "--junctions.join",
    "--junctions.corner-detail=5",
    "--tls.guess-signals",
    "--tls.discard-simple=false",
    "--tls.join",
    "--tls.allred.time=1",
    "--no-turnarounds.except-deadend",
    "--sidewalks.guess",
    "--sidewalks.guess.max-speed=20",
    "--sidewalks.guess.min-speed=0",
    *CROSSINGS_AT_LIGHTS,
    "--output.street-names",
    "--no-warnings",
)


def check_box(box: Sequence[float]) -> None:
    if len(box) != 4 or not (-180 <= box[0] < box[2] <= 180 and -90 <= box[1] < box[3] <= 90):
        raise InputError(f"network.bbox must be [west,south,east,north] in degrees, not {list(box)}")
    west, south, east, north = box
    area_km2 = (east - west) * (north - south) * _KM_A_DEGREE**2 * math.cos(math.radians((north + south) / 2))
    if area_km2 > MAX_BOX_KM2:
        raise InputError(f"network.bbox covers {area_km2:.0f} km², over the limit of {MAX_BOX_KM2} km²")


def download(box: Sequence[float], url: str) -> Path:
    """The roads in a box from an Overpass server, kept in the user's cache from then on."""
    west, south, east, north = (f"{degrees:.7f}" for degrees in box)
    query = (
        f"[timeout:180];way[highway]({south},{west},{north},{east});(._;rel(bw)[type=restriction];>;);out;"
    )
    address = f"{url}{'&' if '?' in url else '?'}{urlencode({'data': query})}"
    path = cache_dir() / "osm" / f"{hashlib.sha256(address.encode()).hexdigest()[:16]}.osm.xml.gz"
    if path.exists():
        return path

    from filelock import FileLock

    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            draft = path.with_suffix(".draft.gz")
            try:
                _fetch(address, draft)
                draft.replace(path)
            except InputError as error:
                reason = str(error).replace(str(draft), "the answer")
                raise InputError(
                    f"Cannot download the map of {list(box)}: {reason}. Try again later, name another "
                    "Overpass server with network.download_url, or give an .osm file as network.path"
                ) from None
            finally:
                draft.unlink(missing_ok=True)
    return path


def _fetch(address: str, target: Path) -> None:
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    deadline = time.monotonic() + DOWNLOAD_DEADLINE_S
    try:
        with (
            urlopen(Request(address, headers={"User-Agent": "trafficlab"}), timeout=200) as answer,
            gzip.GzipFile(target, "wb", compresslevel=3, mtime=0) as file,
        ):
            while block := answer.read1(1 << 16):
                file.write(block)
                if file.tell() > MAX_DOWNLOAD_BYTES:
                    raise InputError(f"it is larger than the limit of {MAX_DOWNLOAD_BYTES >> 20} MB")
                if time.monotonic() > deadline:
                    raise InputError(f"it took more than {DOWNLOAD_DEADLINE_S} s")
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(str(error)) from None
    if root_tag(target) != "osm":
        raise InputError("the answer is not an OpenStreetMap file")
    _check_map(target, "the answer")


def _check_map(path: Path, label: str) -> None:
    counts: Counter[str] = Counter()

    def count(tag: str, attributes: dict[str, str]) -> None:
        counts["road" if tag == "tag" and attributes.get("k") == "highway" else tag] += 1
        if counts["node"] > MAX_MAP_NODES:
            raise InputError(f"{label} has more than the limit of {MAX_MAP_NODES:,} nodes")

    scan(path, count)
    if counts["remark"]:  # how Overpass reports that it ran out of time or memory, with status 200
        raise InputError(f"{label} is incomplete, as the server's <remark> says")
    if not counts["road"]:
        raise InputError(f"{label} holds no roads")


def convert(path: Path, net: Path, left_hand: bool, label: str) -> None:
    """Import the largest connected set of roads open to cars, with sidewalks and crossings."""
    _check_map(path, label)
    copy = net.with_name("map.osm.xml")
    raw = net.with_name("raw.net.xml")
    copy_plain(path, copy)
    side = f"--lefthand={str(left_hand).lower()}"
    for name in _TYPE_FILES:
        shutil.copy(Path(sumo.SUMO_HOME, "data", "typemap", name), net.parent)
    files = ("--osm-files", copy.name, "--type-files", ",".join(_TYPE_FILES), "-o", raw.name)
    run_tool("netconvert", *files, *_IMPORT_OPTIONS, side, about=f"Cannot import {label}", cwd=net.parent)
    copy_edited(raw, net, _unescape_street)
    copy.unlink()
    raw.unlink()


def _unescape_street(tag: str, attributes: dict[str, str]) -> None:
    """netconvert escapes the names from a map twice."""
    if tag == "edge" and "name" in attributes:
        attributes["name"] = html.unescape(attributes["name"])
