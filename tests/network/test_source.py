"""Finding a network, and the store that it is built in."""

import gzip
import subprocess
import sys

import pytest

from tests.scenarios.support import build, custom
from tests.support import CASES
from trafficlab.errors import InputError
from trafficlab.network import xmlfiles
from trafficlab.network.source import NetworkSettings, locate
from trafficlab.network.store import stored

NET = (CASES / "crossings" / "case.net.xml").read_bytes()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "tunes"}, "one of tunis, grid3x3, monaco, custom"),
        ({"name": "custom"}, "needs either network.path"),
        ({"path": "a.net.xml"}, "needs network=custom"),
        ({"name": "custom", "bbox": [2, 1, 1, 2]}, "west,south,east,north"),
        ({"name": "custom", "bbox": [0, 0, 1, 1]}, "over the limit"),
        ({"download_url": "map.osm"}, "http"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        NetworkSettings(**settings)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.net.xml", None, "does not exist"),
        ("a.net.xml", b"", "is empty"),
        ("a.net.xml", NET[: len(NET) // 2], "is cut short"),
        ("a.net.xml.gz", gzip.compress(NET)[:900], "Cannot read"),
        ("a.osm.pbf", b"\0\0\0\x0d\n\tOSMHeader", "Convert it to XML"),
        ("a.png", b"\x89PNG", "is not XML"),
        ("a.net.xml", b"<routes/>", "holds <routes>"),
        ("a.net.xml", b"<net/>", "holds no roads"),
        ("a.net.xml", NET.replace(b'to="CE"', b'to="nowhere"'), "nowhere"),
    ],
    ids=range(9),
)
def test_bad_files_are_refused_by_name(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as refusal:
        build(tmp_path / "store", tmp_path / name)
    assert str(tmp_path / name) in str(refusal.value)


def test_the_size_limit_holds_for_what_a_file_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(xmlfiles, "MAX_FILE_BYTES", len(NET) // 2)
    (tmp_path / "a.net.xml.gz").write_bytes(gzip.compress(NET))
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        build(tmp_path / "store", tmp_path / "a.net.xml.gz")


def test_the_kind_comes_from_the_content(tmp_path):
    (tmp_path / "city.xml").write_bytes(NET)
    assert locate(custom(tmp_path / "city.xml")).kind == "net"


def test_a_killed_builder_leaves_nothing_that_counts(tmp_path):
    code = (
        "import os, sys; from pathlib import Path; from trafficlab.network.store import stored\n"
        "stored(Path(sys.argv[1]), 'x', 1, lambda draft: ((draft / 'half').touch(), os._exit(9)))"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == 9
    folder = stored(tmp_path, "x", 1, lambda draft: (draft / "whole").touch())
    assert [file.name for file in folder.iterdir()] == ["whole"]
    assert not list(tmp_path.rglob("half"))
    assert stored(tmp_path, "x", 1, lambda _: pytest.fail("built twice")) == folder
