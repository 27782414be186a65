import base64
import csv
import html
import re
import shlex
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy.stats import ttest_rel

from pipelines.report import ReportSettings, report
from tests.report.lab import FORMULA, MARKUP, compiled, find
from trafficlab.report.latex import latex
from trafficlab.report.markdown import markdown
from trafficlab.report.pages import has_viewer, viewer_path
from trafficlab.results import frames
from trafficlab.results.by_junction import level_of_service
from trafficlab.results.layouts import Cell, Table


@pytest.fixture
def run_report(command, swept):
    return lambda *words: command("report", ReportSettings, report, f"out={swept}", *words)


def comparison(out):
    with (out / "report" / "comparison.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_the_exports_hold_the_paired_intervals(run_report, swept):
    assert run_report("view=none")[0] == 0
    rows = comparison(swept)
    named = "network scenario controller baseline metric seeds mean difference ci_low ci_high"
    assert " ".join(list(rows[0])[:10]) == named
    delay = {row["llm"]: row for row in rows if row["metric"] == "delay_s"}
    team, mp = (
        [find(swept, label, seed).result.metrics["delay_s"] for seed in range(3)]
        for label in ("team [rules]", "mp")
    )
    low, high = ttest_rel(team, mp).confidence_interval()
    assert low < high
    found = [float(delay["rules"][name]) for name in ("seeds", "mean", "ci_low", "ci_high")]
    assert found == pytest.approx([3, sum(team) / 3, low, high])
    assert [delay["local"][name] for name in ("seeds", "ci_low", "runs")] == ["1", "", "1 degraded"]
    assert delay["none"]["controller"] == f"'{FORMULA}{MARKUP}"
    folder = swept / "report"
    assert f"{low:+.2f} to {high:+.2f}" in (folder / "tables" / "1-custom-differences.md").read_text(
        encoding="utf-8"
    )
    pdfs = [path.read_bytes() for path in (folder / "figures").iterdir()]
    assert len(pdfs) == 4 and all(pdf.startswith(b"%PDF") and b"/Type3" not in pdf for pdf in pdfs)
    assert not (folder / "viewers").exists()


def check_the_map(page):
    canvas = page.locator(".where canvas").last
    canvas.scroll_into_view_if_needed()
    at = "document.querySelector('.where').where.map"
    x, y = page.evaluate(f"{at}.marks[0].at")
    canvas.hover(position={"x": x - 80, "y": y + 4})
    assert page.inner_text(".tip").startswith(f"{MARKUP}: ")
    scale = page.evaluate(f"{at}.scale")
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_function(f"() => {at}.scale > {scale}")
    page.select_option("[name=view]", "team [rules]")
    page.select_option("[name=against]", "mp")
    assert re.fullmatch(r"[+-]\d+", page.evaluate(f"{at}.marks[0].text"))
    canvas.click(position=dict(zip("xy", page.evaluate(f"{at}.marks[0].at"), strict=True)))
    assert " to " in page.inner_text(".ranking .chosen") and page.locator(".ranking .approach").count() == 4
    assert f"{MARKUP}, eastbound" in page.inner_text(".ranking")


def check_a_phone(page):
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(
            "() => [...document.images].every((e) => e.complete && e.naturalWidth < 500 === innerWidth < 500)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == width
        for source, shown_px in page.evaluate(
            "[...document.images].map((each) => [each.currentSrc, each.width])"
        ):
            svg = base64.b64decode(source.partition(",")[2]).decode()
            least_pt = min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg)))
            assert least_pt * shown_px / float(re.search(r'width="([\d.]+)pt"', svg)[1]) >= 11
        assert page.evaluate(
            "[...document.querySelectorAll('th')].every((e) => e.scrollWidth <= e.clientWidth)"
        )
        page.evaluate("document.querySelector('table.means').parentNode.scrollLeft = 999")
        assert page.locator("table.means td").first.bounding_box()["x"] >= 0


@pytest.mark.slow
def test_junctions_account_for_all_delay_and_the_user_picks_the_words(run_report, swept):
    choices = (
        "title=Été, 2027",
        "metrics=[stops,delay_s]",
        "labels.mp=Max-Pressure",
        "+labels={team \\[rules\\]: Rules}",
    )
    status, text = run_report("view=none", *choices)
    assert status == 0, text
    page = (swept / "report" / "index.html").read_text(encoding="utf-8")
    assert "<h1>Été, 2027</h1>" in page and "Mean stops, and its difference from Max-Pressure" in page
    assert "Travel (s)" not in page
    words = shlex.split(html.unescape(re.search(r"<pre>(.*?) view=", page)[1]))
    assert run_report(*words[4:], "view=none")[0] == 0
    assert (swept / "report" / "index.html").read_text(encoding="utf-8") == page

    rows = pd.read_csv(swept / "report" / "junctions.csv").query("label == 'Rules'")
    runs = frames.runs(swept, label="team [rules]")
    total_h = (runs["vehicles"] * runs["delay_s"]).mean() / 3600
    for parts in ("level != 'junction'", "level != 'approach'"):
        assert rows.query(parts)["lost_h"].sum() == pytest.approx(total_h, rel=1e-3)
    team, mp = (
        [
            each["lost_s"] / each["vehicles"]
            for seed in range(3)
            for each in find(swept, label, seed).episode()["approaches"]
            if each["edge"] == "WC"
        ]
        for label in ("team [rules]", "mp")
    )
    row = rows.set_index("edge").loc["WC"]
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(list(ttest_rel(team, mp).confidence_interval()))
    assert (row["approach"], row["los"]) == (f"{MARKUP}, eastbound", level_of_service(sum(team) / 3))
    assert "".join(map(level_of_service, (0, 10, 10.1, 35, 55, 80, 80.1))) == "AABCDEF"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_every_table_fits_the_page_of_an_article(run_report, swept):
    assert run_report("view=none")[0] == 0
    folder = swept / "report" / "tables"
    wide = Table(
        "x", ["Name", *["Some number"] * 12], [[Cell("A long name " * 9), *[Cell("-1,234.56")] * 12]] * 60
    )
    (folder / "wide.tex").write_text(latex(wide, "wide"), encoding="utf-8")
    assert r"\label{tab:1-custom-junctions}" in (folder / "1-custom-junctions.tex").read_text(
        encoding="utf-8"
    )
    fits, log = compiled(folder)
    assert fits, log


@pytest.mark.slow
def test_the_page_shows_every_run_and_leads_to_any_viewer(run_report, swept, page):
    assert run_report()[0] == 0
    page.goto((swept / "report" / "index.html").as_uri())
    assert page.locator("img").evaluate_all("all => all.map(each => each.naturalWidth > 0)") == [True] * 3
    for link in page.locator("a:not([href^='#'])").evaluate_all(
        "all => all.map(a => a.getAttribute('href'))"
    ):
        assert (swept / "report" / link).is_file()
    for name in ("overview", "means", "differences", "priority"):
        text = page.inner_text(f"table.{name}")
        assert all(part in text for part in (MARKUP, "1 failed, 1 missing", "1 degraded", "team [rules]")), (
            name
        )
    metrics = find(swept, "team [local tiny]").result.metrics
    calls = page.locator("table.calls tr", has_text="invalid")
    for role, part in (("pedestrian", "pedestrian/"), ("total", "")):
        text = calls.filter(has_text=role).inner_text()
        assert f"{metrics['pedestrian/llm_fallbacks']:.1f} invalid" in text
        assert f"{metrics[f'{part}llm_cost_usd']:.4f}" in text
    check_the_map(page)
    check_a_phone(page)

    rows = page.locator("#runs tbody tr:visible")
    assert rows.count() == 10
    assert f"ValueError: {MARKUP}" in rows.filter(has=page.locator(".failed")).inner_text()
    page.fill("#filter", "seed 1")
    assert rows.count() == 3
    page.fill("#filter", "rules seed2")
    words = shlex.split(rows.locator("pre").text_content())
    assert words[1:4] == ["-m", "pipelines.report", f"out={swept}"]
    assert run_report(*words[4:])[0] == 0
    page.reload()
    page.fill("#filter", "rules seed2")
    rows.get_by_role("link").click()
    page.wait_for_selector("body[data-ready]")
    assert "team [rules], emergency, seed 2" in page.title()
    page.go_back()
    page.wait_for_selector("#found:text-is('1 of 10')")


@pytest.mark.slow
def test_another_baseline_and_lost_inputs_still_give_a_report(run_report, swept):
    shutil.rmtree(swept / "inputs")
    (swept / "report" / "figures").mkdir(parents=True)
    for name in ("1-custom-map.pdf", "mine.pdf"):
        (swept / "report" / "figures" / name).touch()
    status, text = run_report("baseline=team [rules]", "view=*mp-seed0*")
    assert status == 1 and re.search("No viewer for .*mp seed 0.* is gone", text)
    assert {(row["baseline"], row["baseline_llm"]) for row in comparison(swept)} == {("team", "rules")}
    assert "There is no map" in (swept / "report" / "index.html").read_text(encoding="utf-8")
    assert not (swept / "report" / "figures" / "1-custom-map.pdf").exists()
    assert (swept / "report" / "figures" / "mine.pdf").exists()


@pytest.mark.slow
def test_a_sweep_in_which_nothing_finished_has_a_report(run_report, swept):
    for folder in (swept / "runs").iterdir():
        if (folder / "episode.json").exists():
            shutil.rmtree(folder)
    status, text = run_report()
    assert status == 0 and "Report on 1 failed, 1 missing" in text


@pytest.mark.slow
def test_the_viewer_of_an_earlier_attempt_is_not_offered(swept):
    run = find(swept, "mp")
    viewer_path(run).parent.mkdir(parents=True)
    viewer_path(run).write_text(f'<meta name="attempt" content="{run.result.attempt}">', encoding="utf-8")
    assert has_viewer(run)
    assert not has_viewer(replace(run, result=replace(run.result, attempt="later")))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("baseline=pm", "must name exactly one of"),
        ("view=nothing", "names no finished run"),
        ("out=nowhere", "nowhere holds no runs"),
        ("veiw=all", "veiw"),
        ("metrics=[dealy_s]", "delay_s"),
        ("metrics=[co2_g]", "co2=true"),
        ("labels.pm=Pressure", "not in the report"),
    ],
)
def test_bad_input_is_refused_in_one_line_and_writes_nothing(run_report, swept, word, cause):
    status, text = run_report(word)
    assert status == 2 and cause in text and len(text.splitlines()) == 1
    assert not (swept / "report").exists()


def test_exported_tables_keep_text_as_text():
    text = r"<b>a|b</b> *c* _d_ `e` [f](g) \h &amp; ~~i~~"
    table = Table(text, ["name"], [[Cell(text)]])
    tokens = MarkdownIt("js-default", {"html": True}).parse(markdown(table))
    found = [(part.type, part.content) for token in tokens for part in token.children or ()]
    assert found == [("text", "name"), ("text", text), ("text", text)]
    table = Table("", ["a", "b"], [[Cell("[x] \\input{y} 5% & $_#\n^"), Cell("-1.5")]])
    escaped = r"{[}x{]} \textbackslash{}input\{y\} 5\% \& \$\_\# \textasciicircum{} & $-$1.5 \\"
    assert escaped in latex(table, "a").splitlines()
