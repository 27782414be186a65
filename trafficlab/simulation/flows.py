"""Turning counts of the planned demand, as an engineer would have them before timing a light."""

import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

from trafficlab.scenarios.inputs import Inputs
from trafficlab.tools import run_tool, top_elements


def turning_flows_vph(inputs: Inputs) -> dict[tuple[str, str], float]:
    """Vehicles an hour from edge to edge, over the time in which vehicles depart."""
    counts: Counter[tuple[str, str]] = Counter()
    last_s = inputs.begin_s
    with tempfile.TemporaryDirectory(prefix="trafficlab-") as scratch:
        routes = Path(scratch) / "routes.xml"
        options: dict[str, object] = {
            "net-file": inputs.net_file,
            "route-files": ",".join(map(str, inputs.route_files)),
            "additional-files": ",".join(map(str, inputs.additional_files)),
            "output-file": routes,
            "alternatives-output": "NUL",
            "begin": inputs.begin_s,
            "end": inputs.end_s,
            "seed": inputs.seed,
        }
        arguments = [f"--{key}={value}" for key, value in options.items() if value != ""]
        flags = "--ignore-errors", "--skip-new-routes", "--unsorted-input", "--no-warnings", "--no-step-log"
        run_tool("duarouter", *arguments, *flags, about="Cannot count the demand")
        for vehicle in top_elements(routes):
            if vehicle.tag == "vehicle" and (route := vehicle.find(".//route")) is not None:
                counts.update(pairwise(route.attrib["edges"].split()))
                if (depart := vehicle.attrib["depart"])[0].isdigit():
                    last_s = max(last_s, float(depart))
    hours = max(last_s - inputs.begin_s, 60.0) / 3600
    return {turn: count / hours for turn, count in counts.items()}
