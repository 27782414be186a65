"""Write signal programs for a crossroads whose arms have one lane straight on and one to the left."""

from dataclasses import replace

from trafficlab.network.store import readable_by_sumo

NS, EW, NS_LEFT, EW_LEFT, RED = "GgrrGgrr", "rrGgrrGg", "rGrrrGrr", "rrrGrrrG", "rrrrrrrr"
TURNS = ["NS", "NE", "EW", "ES", "SN", "SW", "WE", "WN"]
"""From and to, in the order of the signals."""


def step(duration_s, state, **more):
    attributes = "".join(f' {key}="{value}"' for key, value in more.items())
    return f'<phase duration="{duration_s}" state="{state}"{attributes}/>'


def green(state, duration_s=20, **more):
    """A green and its yellow, which takes the further attributes."""
    return step(duration_s, state) + step(3, "".join("y" if c in "GgOo" else c for c in state), **more)


def logic(*steps, name="own", kind="static", offset=0):
    return f'<tlLogic id="C" programID="{name}" type="{kind}" offset="{offset}">{"".join(steps)}</tlLogic>'


def day_plan(start, *switches, more=""):
    rows = "".join(f'<wautSwitch time="{time_s}" to="{name}"/>' for time_s, name in switches)
    return (
        f'<WAUT id="day" startProg="{start}" {more}>{rows}</WAUT><wautJunction wautID="day" junctionID="C"/>'
    )


def crossroads(case_inputs, folder, additional, routes=None, **changes):
    """The inputs of that crossroads with other programs, and other traffic if `routes` is given."""
    inputs, folder = case_inputs("day-plan-adds-turn"), readable_by_sumo(folder)
    files = {"net-file": inputs.net_file, "route-files": inputs.route_files[0]}
    if routes is not None:
        files["route-files"] = folder / "case.rou.xml"
        files["route-files"].write_text(f"<routes>{routes}</routes>", encoding="utf-8")
    (folder / "case.add.xml").write_text(f"<additional>{additional}</additional>", encoding="utf-8")
    options = files | {"time-to-teleport": -1, "begin": changes.get("begin_s", 0)}
    body = "".join(f'<{name} value="{value}"/>' for name, value in options.items())
    (folder / "case.sumocfg").write_text(f"<configuration>{body}</configuration>", encoding="utf-8")
    own = {"route_files": (files["route-files"],), "additional_files": (folder / "case.add.xml",)}
    return replace(inputs, config=folder / "case.sumocfg", **own | changes)
