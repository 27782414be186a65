"""Small scenarios for the kinds of light that tests/cases lacks, built by netconvert when first needed."""

import re
from pathlib import Path

from trafficlab.tools import run_tool

ARMS = {"N": (0, 250), "E": (250, 0), "S": (0, -250), "W": (-250, 0)}
FLOWS = "".join(
    f'<flow id="{a}{b}" from="{a}C" to="C{b}" begin="0" end="240" period="{period}"/>'
    for a, b, period in ["WE9", "EW8", ("N", "S", 14), ("S", "N", 17), ("W", "N", 40), ("S", "W", 50)]
)
WALKS = "".join(
    f'<personFlow id="p{a}{b}" begin="0" end="150" period="25" departPos="-30">'
    f'<walk from="{a}C" to="C{b}" arrivalPos="20"/></personFlow>'
    for a, b in ["WE", "NS", "EW"]
)
BOTH_WAYS = "".join(
    f'<personFlow id="p{a}" begin="0" end="150" period="35" departPos="{start}"><walk from="{a}" to="{b}" '
    f'arrivalPos="{end}"/></personFlow>'
    for a, b, start, end in [("NC", "CN", -20, 10), ("CN", "NC", 20, -10)]
)
SIDEWALKS = ("--sidewalks.guess", "--crossings.guess")


def _crossroads(kind="traffic_light", lanes=1, arms=ARMS, extra=""):
    nodes = "".join(f'<node id="{name}" x="{x}" y="{y}"/>' for name, (x, y) in arms.items())
    edges = "".join(
        f'<edge id="{a}{b}" from="{a}" to="{b}" numLanes="{lanes}" speed="13.89"/>'
        for name in arms
        for a, b in [(name, "C"), ("C", name)]
    )
    return f'<node id="C" x="0" y="0" type="{kind}"/>{nodes}', edges, extra


def _write(folder, plain, routes, *options, edit=lambda net: net, additional="", settings=""):
    folder.mkdir(parents=True, exist_ok=True)
    for name, tag, body in zip(("nod", "edg", "con"), ("nodes", "edges", "connections"), plain, strict=True):
        (folder / f"case.{name}.xml").write_text(f"<{tag}>{body}</{tag}>", encoding="utf-8")
    files = "-n", "case.nod.xml", "-e", "case.edg.xml", "-x", "case.con.xml", "-o", "case.net.xml"
    run_tool("netconvert", *files, "--no-turnarounds", *options, about="case", cwd=folder)
    net = folder / "case.net.xml"
    net.write_text(edit(net.read_text(encoding="utf-8")), encoding="utf-8")
    (folder / "case.rou.xml").write_text(f"<routes>{routes}</routes>", encoding="utf-8")
    (folder / "case.add.xml").write_text(f"<additional>{additional}</additional>", encoding="utf-8")
    (folder / "case.sumocfg").write_text(
        '<configuration><net-file value="case.net.xml"/><route-files value="case.rou.xml"/>'
        f'<additional-files value="case.add.xml"/><end value="420"/>{settings}</configuration>',
        encoding="utf-8",
    )
    return folder / "case.sumocfg"


def _program(name, *steps):
    phases = "".join(f'<phase duration="{seconds}" state="{state}"/>' for seconds, state in steps)
    return f'<tlLogic id="C" type="static" programID="{name}" offset="0">{phases}</tlLogic>'


SPLIT = _program(
    "split",
    *[
        (s, "rrr" * n + c * 3 + "rrr" * (3 - n))
        for n in range(4)
        for s, c in [(12, "G"), (4.5, "y"), (2, "r")]
    ],
)
STREET = {name: ARMS[name] for name in "WE"}
THROUGH = '<flow id="WE" from="WC" to="CE" begin="0" end="240" period="6"/>'
FAST = "".join(
    f'<flow id="{a}" from="{a}C" to="C{b}" end="200" period="30" departPos="-12" departSpeed="13"/>'
    for a, b in ["WE", "NS"]
)
"""Too fast to stop, so SUMO lets them in only on a green."""


def _share_an_index(net):
    """The first crossing goes by the signal of a road link that is green beside it."""
    green = re.search(r'state="([Ggr]{12}G[Gr]{3})"', net)[1]
    return net.replace('linkIndex="12"', f'linkIndex="{green.index("G")}"')


def _divided_road(folder, protected=True):
    """A street crosses both halves of a divided road, with a left turn at each half."""
    places = {
        "W": (-200, 0),
        "E": (225, 0),
        "AN": (0, 200),
        "AS": (0, -200),
        "BN": (25, 200),
        "BS": (25, -200),
    }
    nodes = '<node id="A" x="0" y="0" type="traffic_light"/><node id="B" x="25" y="0" type="traffic_light"/>'
    nodes += "".join(f'<node id="{name}" x="{x}" y="{y}"/>' for name, (x, y) in places.items())
    ways = ["W-A", "A-B", "B-E", "E-B", "B-A", "A-W", "AN-A", "A-AS", "BS-B", "B-BN"]
    edges = "".join(
        '<edge id="{}" from="{}" to="{}" numLanes="2"/>'.format(way, *way.split("-")) for way in ways
    )
    trips = [
        ("W-A", "B-E"),
        ("W-A", "B-BN"),
        ("E-B", "A-W"),
        ("E-B", "A-AS"),
        ("AN-A", "A-AS"),
        ("BS-B", "B-BN"),
    ]
    flows = "".join(f'<flow id="{a}{b}" from="{a}" to="{b}" end="200" period="25"/>' for a, b in trips)
    greens = {
        "A": ["rrrrGGgGGG", "rrrrGGGrrr", "GGGGrrrrrr"],
        "B": ["GGGrrrrGGg", "rrrrrrrGGG", "rrrGGGGrrr"],
    }
    programs = "".join(
        _program("own", *((15, state) for state in states)).replace('"C"', f'"{light}"')
        for light, states in greens.items()
        if protected
    )
    return _write(folder, (nodes, edges, ""), flows, additional=programs)


KINDS = {
    "divided-road": _divided_road,
    "divided-road-unprotected": lambda f: _divided_road(f, protected=False),
    "left-hand": lambda f: _write(f, _crossroads(), FLOWS + WALKS, "--lefthand", *SIDEWALKS),
    "actuated": lambda f: _write(f, _crossroads(lanes=2), FLOWS, "--tls.default-type", "actuated"),
    "nema": lambda f: _write(f, _crossroads(lanes=3), FLOWS, "--tls.default-type", "NEMA"),
    "no-foe-table": lambda f: _write(f, _crossroads("traffic_light_unregulated"), FLOWS),
    "right-on-red": lambda f: _write(f, _crossroads("traffic_light_right_on_red", 2), FLOWS),
    "fast-entry": lambda f: _write(f, _crossroads(), FAST),
    "short-steps": lambda f: _write(f, _crossroads(), FLOWS, settings='<step-length value="0.3"/>'),
    "second-program": lambda f: _write(f, _crossroads(), FLOWS, additional=SPLIT),
    "time-of-day": lambda f: _write(
        f,
        _crossroads(),
        FLOWS,
        additional=SPLIT
        + SPLIT.replace("split", "peak").replace('"12"', '"20"')
        + '<WAUT id="day" refTime="0" startProg="split"><wautSwitch time="100" to="peak"/>'
        '</WAUT><wautJunction wautID="day" junctionID="C"/>',
    ),
    "scramble": lambda f: _write(f, _crossroads(), FLOWS + WALKS, *SIDEWALKS, "--tls.layout", "incoming"),
    "two-index-crossing": lambda f: _write(
        f,
        _crossroads(extra='<crossing node="C" edges="NC CN" linkIndex="12" linkIndex2="13"/>'),
        FLOWS + BOTH_WAYS,
        "--sidewalks.guess",
    ),
    "road-and-crossing-index": lambda f: _write(
        f, _crossroads(), FLOWS + WALKS, *SIDEWALKS, edit=_share_an_index
    ),
    "mid-block": lambda f: _write(
        f,
        _crossroads(arms=STREET, lanes=2, extra='<crossing node="C" edges="WC CW" priority="true"/>'),
        THROUGH + '<personFlow id="p" begin="0" end="200" period="40" departPos="-20">'
        '<walk from="WC" to="CW" arrivalPos="10"/></personFlow>',
        "--sidewalks.guess",
    ),
    "odd-ids": lambda f: _write(
        f, _crossroads(), FLOWS, edit=lambda net: re.sub(r'(tlLogic id|tl)="C"', r'\1="é#1(a)"', net)
    ),
    "single-green": lambda f: _write(
        f, _crossroads(arms=STREET), THROUGH, additional=_program("own", (40, "GG"), (3, "yy"), (9, "rr"))
    ),
}


def build_kind(name: str, folder: Path) -> Path:
    return KINDS[name](folder / name)
