"""One small `out` with every kind of run in it, and a browser. The conftest files import these fixtures."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import asdict
from functools import cache
from itertools import product
from xml.sax.saxutils import quoteattr

import pytest
from filelock import FileLock

from pipelines import entry
from tests.model_server import ModelServer
from tests.support import CASES, copy_folder
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.team import Team
from trafficlab.llm.settings import LLMSettings
from trafficlab.network.source import NetworkSettings
from trafficlab.report.latex import TEXT_WIDTH_PT
from trafficlab.results.catalog import SWEEP, SweepRecord, catalog
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings
from trafficlab.sweep.plan import Planner
from trafficlab.sweep.settings import RunSettings
from trafficlab.sweep.supervisor import run_one

MARKUP = '</script><img src=x onerror="document.title=1">[red]$\\frac{$|'
FORMULA = "=1+1"
HOSTILE = FORMULA + MARKUP + ' \\input{x} 100% "é",\n[a](b) {{ 7 * 7 }}'
READERS = {
    "deaf": (False, "rules"),
    "random": (True, "random"),
    "rules": (True, "rules"),
    "oracle": (True, "oracle"),
}
_OFFLINE = "quic", "background-networking", "component-update", "sync", "gpu"


class Breaks(MaxPressure):
    def decide(self, observation):
        if self.setup.seed == 1:
            raise ValueError(MARKUP)
        return super().decide(observation)


def with_marked_up_street(folder):
    copy_folder(CASES / "crossings", folder)
    net = folder / "case.net.xml"
    net.write_text(
        net.read_text(encoding="utf-8").replace('<edge id="WC"', f'<edge id="WC" name={quoteattr(MARKUP)}'),
        encoding="utf-8",
    )
    return folder / "case.sumocfg"


def settings(path, controller, seed=0, scenario="emergency", duration=120, **llm):
    return RunSettings(
        {"_target_": controller},
        scenario=ScenarioSettings(scenario),
        network=NetworkSettings("custom", str(path)),
        llm=LLMSettings(**({"backend": "rules"} | llm)),
        seed=seed,
        duration=duration,
    )


@cache
def _sweep(base):
    out = base / "swept" / "out"
    path = with_marked_up_street(out.parent / "city")
    for seed in range(3):
        run_one(settings(path, MaxPressure, seed), "mp", out)
        run_one(settings(path, Team, seed), "team", out)
    for seed in range(2):
        run_one(settings(path, Breaks, seed), FORMULA + MARKUP, out)
    reply = json.dumps({"say": MARKUP})
    with ModelServer(lambda seen: reply if seen.role == "pedestrian" else "ok") as server:
        prices = {"input_usd_per_mtok": 1.0, "output_usd_per_mtok": 5.0}
        run_one(
            settings(path, Team, backend="local", base_url=server.url, model="tiny", **prices), "team", out
        )
    never_run = Planner(out).plan(settings(path, Breaks, 2), FORMULA + MARKUP).identity
    (out / "sweeps" / "cut-short").mkdir(parents=True)
    (out / "sweeps" / "cut-short" / SWEEP).write_text(
        json.dumps(asdict(SweepRecord("", 0, (never_run,)))), encoding="utf-8"
    )
    return out


@pytest.fixture
def swept(tmp_path_factory, tmp_path):
    """Seeds 0 to 2 of mp and team; one degraded run of a model; and one ok, one failed and one missing."""
    return copy_folder(_sweep(tmp_path_factory.getbasetemp()), tmp_path / "out")


@cache
def _dispatch(base):
    out = base / "dispatched"
    events = [{"kind": "dispatch", "messages_ph": 30}, {"kind": "convoy", "at_s": 60, "says": HOSTILE}]
    for seed, (reads, llm) in product(range(2), READERS.values()):
        run = RunSettings(
            {"_target_": Team, "dispatcher": reads},
            scenario=ScenarioSettings("own", events=events),
            network=NetworkSettings("grid3x3"),
            demand=DemandSettings("low"),
            llm=LLMSettings(llm),
            seed=seed,
            duration=600,
        )
        run_one(run, "team", out)
    return out


@pytest.fixture
def dispatched(tmp_path_factory, tmp_path):
    """Seeds 0 and 1 of `READERS` under the dispatch scenario's messages, of which the first is `HOSTILE`."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base  # A worker reuses another's runs.
    with FileLock(base / "dispatched.lock"):
        return copy_folder(_dispatch(base), tmp_path / "dispatched")


def find(out, label, seed=0):
    (run,) = [e.run for e in catalog(out) if (e.identity.label, e.identity.seed) == (label, seed)]
    return run


@pytest.fixture
def command(capsys, monkeypatch):
    """Runs an entry point in this process. Returns its exit status and all that it printed."""

    def run(name, schema, task, *words):
        monkeypatch.setattr(sys, "argv", [name, *words])
        with pytest.raises(SystemExit) as ending:
            entry.main(name, schema, task)
        return ending.value.code or 0, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    """For a module only, since Playwright keeps an event loop running that other tests could not share."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in _OFFLINE)]
        chrome = playwright.chromium.launch(executable_path=chromium, args=flags, timeout=120_000)
        yield chrome
        chrome.close()


@pytest.fixture
def page(browser):
    """A tab of headless Chromium. A console error or a request for anything but a page fails the test."""
    problems = []

    def on_request(request):
        is_page = request.url.startswith("file:") and request.is_navigation_request()
        if not is_page and not request.url.startswith("data:"):
            problems.append(request.url)

    tab = browser.new_page(offline=True)
    tab.set_default_timeout(60_000)
    tab.on("console", lambda line: line.type in ("error", "warning") and problems.append(line.text))
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("request", on_request)
    yield tab
    tab.close()
    assert not problems


def compiled(folder):
    """Whether LaTeX sets every table of a folder within an article's page, and what it said."""
    tables = "".join(rf"\input{{{path.name}}}\clearpage " for path in sorted(folder.glob("*.tex")))
    start = rf"\documentclass{{article}}\usepackage{{booktabs}}\textwidth={TEXT_WIDTH_PT}pt"
    (folder / "paper.ltx").write_text(rf"{start}\begin{{document}}{tables}\end{{document}}", encoding="utf-8")
    words = ["pdflatex", "-halt-on-error", "paper.ltx"]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace")
    return bool(tables) and not done.returncode and not re.search(
        "Overfull|too large", done.stdout
    ), done.stdout
