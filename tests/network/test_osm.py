"""Importing maps, and downloading them from a loopback server."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pytest

from tests.scenarios.support import build, custom, simulate, trips
from trafficlab.errors import InputError
from trafficlab.network import osm
from trafficlab.network.audit import audit_program
from trafficlab.network.roads import read_roads
from trafficlab.network.source import NetworkSettings, locate
from trafficlab.network.timing import Timing
from trafficlab.scenarios.city import City


def town(signal=True):
    """A main road from west to east, crossed by two streets. Node 12 may have a signal."""
    light = '<tag k="highway" v="traffic_signals"/>' if signal else ""
    nodes = [
        f'<node id="{row}{column}" lat="{latitude}" lon="{7.41 + column * 0.003}">'
        f"{light if (row, column) == (1, 2) else ''}</node>"
        for row, latitude in ((1, 43.732), (2, 43.73), (3, 43.734))
        for column in range(1, 5)
    ]
    streets = [("primary", (11, 12, 13, 14)), ("secondary", (22, 12, 32)), ("residential", (23, 13, 33))]
    ways = [
        f'<way id="{number}">{"".join(f"<nd ref={str(ref)!r}/>" for ref in refs)}'
        f'<tag k="highway" v="{kind}"/><tag k="name" v="Rue {number} &amp; é"/></way>'
        for number, (kind, refs) in enumerate(streets, 1)
    ]
    return f'<osm version="0.6">{"".join(nodes + ways)}</osm>'.encode()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """It gives its `answers` in turn, and notes what was asked."""
    monkeypatch.setattr(osm, "cache_dir", lambda: tmp_path)
    monkeypatch.setattr(osm, "RETRY_WAITS_S", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            http.asked.append(unquote(self.path))
            status, body = http.answers.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.asked, http.answers = [], []
        http.monaco = NetworkSettings("monaco", download_url=f"http://127.0.0.1:{http.server_port}/api")
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def test_a_box_is_downloaded_once_and_runs(server, tmp_path):
    server.answers = [(200, town())]
    locate(server.monaco)
    inputs = build(tmp_path / "store", server.monaco, "pedestrian", duration_s=300)
    (asked,) = server.asked
    assert "(43.7240000,7.4090000,43.7520000,7.4400000)" in asked
    roads = read_roads(inputs.net_file)
    assert roads.lights == {"12"}
    assert "Rue 1 & é" in {edge.street for edge in roads.edges.values()}
    root, _ = simulate(inputs.config, tmp_path)
    assert len(trips(root)) > 30
    assert any(float(walk.get("waitingTime")) > 0 for walk in root.iter("walk"))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((429, b""), "429, Too Many Requests"),
        ((504, b"<p>Licence</p><p><strong>Error</strong>: too busy.</p>"), "504, too busy. Try"),
        ((200, b"<html>busy</html>"), "not an OpenStreetMap file: busy"),
        ((200, town()[:500]), "cut short"),
        ((200, town().replace(b"</osm>", b"<remark>timed out</remark></osm>")), "incomplete: timed out"),
    ],
    ids=range(5),
)
def test_a_busy_server_is_asked_again_and_its_reason_given(server, answer, message):
    server.answers = [answer] * 5 + [(200, town())]
    with pytest.raises(InputError, match=message):
        locate(server.monaco)
    assert locate(server.monaco).kind == "osm"
    assert not server.answers


@pytest.mark.parametrize(
    ("answer", "message"), [((400, b"line 1: parse error"), "400, line 1"), ((200, b"<osm/>"), "no roads")]
)
def test_a_final_refusal_is_neither_repeated_nor_cached(server, answer, message):
    server.answers = [answer, (200, town())]
    with pytest.raises(InputError, match=message):
        locate(server.monaco)
    assert locate(server.monaco).kind == "osm"


@pytest.mark.slow
def test_signals_can_be_added_where_the_map_has_none(tmp_path):
    path = tmp_path / "my, town.osm"
    path.write_bytes(town(signal=False))

    def lights(**settings):
        return read_roads(build(tmp_path / "store", custom(path, **settings), duration_s=60).net_file).lights

    assert lights(add_signals=1) == {"12"}
    assert lights(signals_at=["13"]) == {"13"}
    for settings, message in (
        ({}, "no traffic light.*network.add_signals"),
        ({"add_signals": 3}, "has 2 junctions"),
        ({"signals_at": ["99"]}, "no junction '99'.*12, 13"),
    ):
        with pytest.raises(InputError, match=message):
            lights(**settings)


@pytest.mark.parametrize("added", [0, 1])
def test_the_programs_that_we_generate_let_walkers_finish(tmp_path, added):
    wide = town(signal=not added).replace(b'<tag k="highway"', b'<tag k="lanes" v="6"/><tag k="highway"')
    (tmp_path / "town.osm").write_bytes(wide)
    settings = custom(tmp_path / "town.osm", add_signals=added)
    network = City(settings, tmp_path / "store").read_network()
    assert max(link.crossing_m for link in network.links) > 15
    assert audit_program(network, 0, Timing()) == []


def test_a_map_can_be_imported_for_left_hand_traffic(tmp_path):
    (tmp_path / "town.osm").write_bytes(town())
    inputs = build(tmp_path / "store", custom(tmp_path / "town.osm", left_hand=True), duration_s=60)
    assert 'lefthand="true"' in inputs.net_file.read_text(encoding="utf-8")
