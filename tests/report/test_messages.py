import csv
import shutil
from collections import Counter
from statistics import fmean

import pytest
from markdown_it import MarkdownIt
from scipy.stats import ttest_rel

from pipelines.report import ReportSettings, report
from tests.report.lab import HOSTILE, READERS, compiled
from trafficlab.results import frames
from trafficlab.results.catalog import catalog
from trafficlab.results.reading import VERDICTS, readings
from trafficlab.results.scores import gains, readers
from trafficlab.results.studies import studies

pytestmark = pytest.mark.slow

CELLS = "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"


def runs_of(out, name):
    def own(entry):
        return entry.settings["controller"]["dispatcher"], entry.identity.llm

    return [entry.run for entry in catalog(out) if own(entry) == READERS[name]]


def held_out_delay_s(run):
    messages, events = run.messages()
    kept = {each["event"] for each in messages if each["held_out"]}
    trips = frames.trips(run.folder)
    lost_s = trips.delay_s.where(trips.kind != "walker", trips.waiting_time_s)
    prefixes = [each["travellers"] for each in events if each["event"] in kept and each["travellers"]]
    return fmean(lost_s[trips.id.str.fullmatch(rf"{each}\d+")].mean() for each in prefixes) if prefixes else 0


def test_each_arm_is_scored_and_a_hostile_message_stays_text(dispatched, command, page):
    status, text = command("report", ReportSettings, report, f"out={dispatched}", "view=none")
    assert status == 0, text
    folder, runs = dispatched / "report", {name: runs_of(dispatched, name) for name in READERS}
    page.goto((folder / "index.html").as_uri())
    gain, verdicts, misread = (
        page.locator(f"table.{name} tbody tr:not(.heading)").evaluate_all(CELLS)
        for name in ("gain", "readings", "misread")
    )

    def values(name, metric):
        return [run.result.metrics[metric] for run in runs[name]]

    def share(name, measure):
        own, deaf, oracle = (sum(map(measure, runs[each])) for each in (name, "deaf", "oracle"))
        return f"{100 * (deaf - own) / (deaf - oracle):z,.0f}"

    for number, name in enumerate(READERS):
        assert gain[number][3].split()[0] == share(name, lambda run: run.result.metrics["event_delay_s"])
        if name != "deaf":
            cost = ttest_rel(values(name, "others_delay_s"), values("deaf", "others_delay_s"))
            low, high = cost.confidence_interval()
            assert gain[number][-1] == f"{(low + high) / 2:+.2f} ± {(high - low) / 2:.2f}"
        found = [each for run in runs[name] for each in readings(run)]
        for held_out in (False, True):
            counts = Counter(each.verdict for each in found if each.notice.held_out == held_out)
            assert verdicts[number + 4 * held_out][1:5] == [str(counts[each]) for each in VERDICTS]
        assert verdicts[number + 4][5].split()[0] == share(name, held_out_delay_s)
    assert "None is a language model" in page.inner_text("main > p")
    assert "if nobody reads the messages" in page.locator(".finding").first.inner_text()
    assert "unknown" not in page.inner_text("table.calls") and "no model's answer" not in page.content()

    assert (
        misread[0] == ["seed 0, no. 0", "failed to act", HOSTILE] and not page.locator("img[src=x]").count()
    )
    assert not any(each.notice.text in page.inner_text("main") for each in found if each.notice.held_out)
    with (folder / "messages.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 4 * len(found) and rows[0]["text"] == f"'{HOSTILE}"
    (table,) = folder.glob("tables/*-misread.md")
    tokens = MarkdownIt("js-default", {"html": True}).parse(table.read_text(encoding="utf-8"))
    assert HOSTILE.replace("\n", " ") in [part.content for token in tokens for part in token.children or ()]
    assert r"\textbackslash{}input\{x\} 100\%" in table.with_suffix(".tex").read_text(encoding="utf-8")
    if shutil.which("pdflatex"):
        fits, log = compiled(folder / "tables")
        assert fits, log


def test_a_reader_that_ran_one_seed_is_measured_on_that_seed(dispatched):
    shutil.rmtree(runs_of(dispatched, "rules")[1].folder)
    own, deaf, oracle = (
        runs_of(dispatched, name)[0].result.metrics["event_delay_s"] for name in ("rules", "deaf", "oracle")
    )
    assert readers(*studies(catalog(dispatched)))[2].share() == pytest.approx(
        ((deaf - own) / (deaf - oracle), None)
    )


@pytest.mark.parametrize("absent", ["deaf", "oracle"])
def test_without_both_ends_there_are_verdicts_and_no_share(dispatched, absent):
    for run in runs_of(dispatched, absent):
        shutil.rmtree(run.folder)
    found = readers(*studies(catalog(dispatched)))
    assert len(found) == 3 and not list(gains(found))
    assert all(each.verdicts() and each.share() is None and each.cost is None for each in found)


def test_nobody_wins_a_share_of_a_loss_on_one_seed(dispatched):
    for name in ("deaf", "oracle"):
        shutil.rmtree(runs_of(dispatched, name)[1].folder)
    (study,) = studies(catalog(dispatched))
    found = readers(study)
    found[0].ends[1].arm.entries[0].run.result.metrics["event_delay_s"] = 1000.0
    (text,) = gains(found)
    assert "no clear gain" in text and "wins" not in text
