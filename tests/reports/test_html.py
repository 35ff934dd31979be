import html as markup
import json
import math
import os
import random
import re
import shutil
import subprocess

import numpy as np
import pytest
from lxml import html

from physverify import check_order, run_data_checks, run_series_checks
from physverify.checks import FAIL, PASS, OrderResult, Result
from physverify.core.report import FunctionalTests, Report
from physverify.reports import html_report, text

HS = [0.2, 0.1, 0.05, 0.025, 0.0125]
SQUARE = [{"name": name, "min": 0.0, "max": 1.0} for name in "xy"]
HOSTILE = "\"'></svg></pre><script>alert(1)</script>`<img src=x>`\x1b[31m\ud800\n::error::a ##[b]"
BROWSER_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
# The page allows no script, so a frame of a phone's width holds it, and is measured from outside.
MEASURE = """<script>onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  const style = query => frames[0].getComputedStyle(page.querySelector(query));
  document.body.textContent = JSON.stringify({
    paper: style(".result").backgroundColor,
    inks: [...["h1", ".finding", ".soft"].map(query => style(query).color), style("text").fill,
           ...[".line.wrong", ".line.remedy", ".line.guide"].map(query => style(query).stroke)],
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    plots: all("figure > svg").map(svg => svg.checkVisibility() && svg.clientWidth > 280),
    drawn: all("figure > svg path").every(path => path.getTotalLength() > 0),
  });
}</script>"""


def page_of(*results, **keywords):
    return html.fromstring(html_report.render(Report(list(results), **keywords)).encode())


def legend(page):
    return [item.text_content() for item in page.xpath("//figure//li")]


def points(page, style):
    steps = "".join(page.xpath(f"//figure/svg/path[@class='{style}']/@d"))
    return [(float(x), float(y)) for x, y in re.findall(r"([\d.]+),([\d.]+)", steps)]


def diagnosed():
    result = check_order(HS, [0.015 + h**2 for h in HS], 2)
    result.message = f"as if `-c*v` were too large\nv' = {'k*x + ' * 20}-c*v\n{' ' * 125}^^^^"
    result.diagnosis = [{"kind": "new", "term": "-c*v", "factor": 1.1000001}]
    errors = [h**2 for h in HS]
    result.plots = [{"kind": "remedy", "label": "with 1.10", "hs": HS, "errors": errors}]
    return result


def test_a_run_has_its_verdict_and_a_plot_of_each_study(project):
    project.add_example()
    project.break_damping()
    project.spec("Result(PASS, 'fine')")
    project.write("d.csv", "t,rho\n0,1\n1,-2\n2,nan\n")
    project.write(
        "verify_d.yaml",
        "checks: [{kind: data, name: d, file: d.csv, finite: rho, bounded: {t: [0, 1]}}]",
    )
    run = project.run("--html", "out.html")
    page = html.fromstring(project.read("out.html").encode())
    assert run.code == 1 and "The gate is closed" in page.find(".//h1").text_content()
    opened = ["open" in card.attrib for card in page.xpath("//details")]
    links = page.xpath("//header//a/@href")
    assert sum(opened) == len(links) == len(run.report["causes"]) == 3
    assert all(page.xpath(f"//details[@open][@id='{link[1:]}']") for link in links)
    assert "Rerun: physverify run verify_d.yaml" in page.text_content()
    assert re.search(r"20\d\d-\d\d-\d\d \d\d:\d\d UTC", page.find(".//header").text_content())
    studies = [check for check in run.checks if check.get("h")]
    assert len(page.xpath("//svg[starts-with(@aria-label, 'error against')]")) == len(studies) > 0
    assert {"expected slope 2", "max: 1", "worst: 2", "NaN, at the top edge"} <= {*legend(page)}
    assert "line of d.csv" in page.xpath("//text/text()") and text.NOTE in page.text_content()


def test_blockers_and_the_score_are_in_the_verdict():
    header = page_of(functional=FunctionalTests(1, ("test_io",), 0)).find(".//header")
    for words in ("Nothing was tested", "Functional tests failed: test_io", "Score: 0."):
        assert words in header.text_content()


def test_a_diagnosis_is_boxed_and_its_rerun_follows_the_expected_slope():
    page = page_of(diagnosed())
    assert [each.text_content() for each in page.xpath("//dd")] == ["new", "-c*v", "1.1"]
    assert page.xpath("//pre/*[@class='aligned']/text()")[0].endswith("^^^^")
    assert page.xpath("//summary//code/text()") == ["-c*v"] and "with 1.10" in legend(page)
    guide, rerun = (
        np.polyfit(*np.array(points(page, f"line {s}")).T, 1) for s in ("guide", "remedy")
    )
    assert guide[0] == pytest.approx(rerun[0], rel=0.01)


def test_levels_set_aside_are_hollow_and_named():
    result = check_order([0.4, *HS], [math.inf, *(h**2 for h in HS[:-1]), 0], 2)
    result.evidence["axis"] = "dt"
    page = page_of(result)
    (_, top), (_, bottom) = points(page, "mark hollow")
    assert [top < y < bottom for _, y in points(page, "mark data")] == [True] * 4
    assert "set aside: blew up (not finite, at the top edge)" in legend(page)
    assert "set aside: round-off (zero, at the bottom edge)" in legend(page)
    assert "dt" in page.xpath("//text/text()")


def test_the_page_says_which_commit_and_which_checks_it_is_of(repository):
    repository.spec("Result(PASS)", "Result(PASS)")
    repository.commit()
    repository.run("--html", "out.html", "-k", "c1", "--shard", "1/1")
    page, commit = repository.read("out.html"), repository.git("rev-parse", "HEAD").stdout[:10]
    assert f"commit {commit}" in page and "Only some checks ran: -k c1, shard 1/1." in page


def test_a_run_that_blew_up_gets_no_slope_and_one_of_nans_no_axes():
    hs = [0.1, 0.05, 0.025, 0.0125]
    assert not page_of(check_order(hs, [math.nan] * 4, 2)).xpath("//figure")
    for errors in ([1e-2, 1e3, 1e40, 1e150], [1e-2, 2.5e-3, 6e-4, math.nan]):
        keys = legend(page_of(check_order(hs, errors, 2)))
        assert keys and not any("order" in key or "slope" in key for key in keys)


def test_a_heat_map_puts_each_bin_in_its_place():
    values = [[1.0, None, math.nan], [-0.5, 0.0, math.inf]]
    page = page_of(Result(FAIL, plots=[{"kind": "field", "axes": SQUARE, "values": values}]))
    cells = {path.get("class"): path.get("d")[1:4] for path in page.xpath("//g[1]/path")}
    wanted = {"over": "0 0", "empty": "0 1", "nan": "0 2", "under": "1 0", "infinite": "1 2"}
    assert wanted.items() <= cells.items() and legend(page) == ["NaN", "infinite", "no sample"]


@pytest.mark.parametrize(
    ("claim", "worst"),
    [
        ({"bounded": {"y": {"min": 0}}}, -3),
        ({"monotone": {"y": "increasing"}}, -3),
        ({"monotone": {"-y": "decreasing"}}, 3),
        ({"conserved": "y"}, -4),
        ({"equals": {"y": 1}}, -4),
        ({"equals": {"y*t": "t"}}, -3 * 76_543),
    ],
)
def test_a_long_series_keeps_its_offenders_and_a_passing_one_has_no_plot(claim, worst):
    t, y = np.arange(100_000.0), np.ones(100_000)
    assert run_data_checks({"t": t, "y": y}, **claim).results[0].plots == []
    y[1000:30_000], y[50_001], y[76_543] = -1, -0.5, -3
    (result,) = run_data_checks({"t": t, "y": y}, where="t >= 10", **claim).results
    (plot,) = result.plots
    marked = [plot["x"][index] for index in plot["marked"]]
    assert len(plot["x"]) < 400 and len(marked) <= 40 and {50_001, 76_543} <= {*marked}
    assert (plot["x"][plot["worst"]], plot["y"][plot["worst"]]) == (76_543, worst)
    assert plot["offending"] == 29_002 and points(page_of(result), "line guide")


def test_a_card_s_condition_marks_only_the_samples_that_it_selects():
    where = {"of": "w", "op": ">", "value": 0}
    conditions = [{"of": "g", "op": ">=", "value": 0, "basis": "passive", "where": where}]
    for last, marked in ((1, []), (-2, [[2]]), (math.nan, [[2]])):
        series = {"w": [-1, 1, 2], "g": [-5, 1, last]}
        (result,) = run_series_checks(series, "density-of-states", conditions).results
        assert [plot["marked"] for plot in result.plots] == marked


def test_text_stays_text():
    result = diagnosed()
    for name in ("message", "label", "family", "reason", "advice", "output", "acceptance", "spec"):
        setattr(result, name, HOSTILE)
    result.evidence |= {"axis": HOSTILE, "set_aside": [{"level": 0, "why": HOSTILE}]}
    result.diagnosis = [{"kind": HOSTILE, HOSTILE: HOSTILE}]
    result.plots[0]["label"] = HOSTILE
    axes = [{"name": HOSTILE, "min": 0, "max": 1}] * 2
    (series,) = run_data_checks({"y": [1, -1]}, bounded={"y": [0, 1]}).results[0].plots
    series["bounds"][0]["label"] = series["title"] = series["axis"] = HOSTILE
    field = {"kind": "field", "title": HOSTILE, "label": HOSTILE, "axes": axes, "values": [[1]]}
    field["worst"] = {"value": 1, "at": {HOSTILE: 0.5}}
    profile = {**series, "kind": "profile", "curves": series["bounds"] * 2}
    table = {**field, "kind": "table", "note": HOSTILE, "columns": [HOSTILE], "rows": [[HOSTILE]]}
    result.plots += [field, series, profile, table]
    tests = FunctionalTests(0, (HOSTILE,), 0)
    source = html_report.render(Report([result], specs=(HOSTILE,), functional=tests))
    assert not re.search(r"(?m)<script|<img|\x1b|^\s*::|##\[|https?:|url\(", source)
    page = html.fromstring(source.encode())
    assert len(page.xpath("//figure|//caption")) == 5 and "<script>alert(1)" in page.text_content()
    assert page.xpath("//meta[@http-equiv]/@content")[0].startswith("default-src 'none';")


def test_any_numbers_are_drawn_inside_the_picture():
    rng = random.Random(1)
    odd = [0, -1, 1, 1, 1 + 2e-16, 0.5, 1e-300, 1e300, 5e-324, 1.7e308, -1.7e308, 10**400, None]
    odd += [math.nan, math.inf, -math.inf, 1e-3, 1e7, 1e7 + 1]

    def some(count=None):
        return rng.choices(odd, k=rng.randrange(6) if count is None else count)

    for _ in range(300):
        axes = [dict(zip(("name", "min", "max"), some(3), strict=True)), SQUARE[1]]
        worst = {"value": rng.choice(odd), "at": {axes[0]["name"]: rng.choice(odd), "y": 0}}
        series = {"title": "", "axis": "", "marked": [0], "worst": 1, "offending": 1}
        plots = [
            {"kind": "remedy", "hs": some(), "errors": some()},
            {"kind": "field", "axes": axes[:1], "values": some()},
            {"kind": "field", "axes": axes, "values": [some(2), some(2)]},
            {"kind": "series", "x": some(2), "y": some(2), "bounds": [], **series},
            {"kind": "profile", "x": some(2), "curves": [{"label": "", "y": some(2)}], **series},
            {
                "kind": "field",
                "axes": axes,
                "values": [some(2)],
                "unit": some(1)[0],
                "worst": worst,
            },
        ]
        aside = [{"level": level, "why": "why"} for level in some()]
        evidence = {"set_aside": aside, "floor": rng.choice(odd), "orders": some()}
        result = OrderResult(FAIL, "", *some(2), some(), some(), evidence=evidence, plots=plots)
        page = page_of(result)
        assert not re.search("nan|inf", " ".join(page.xpath("//@d | //@x | //@y | //@transform")))
        for x, y in re.findall(r"([-+\de.]+),([-+\de.]+)", " ".join(page.xpath("//@d"))):
            assert 0 < float(x) < 420 and 0 < float(y) < 290


def test_malformed_plots_are_skipped():
    fields = [(SQUARE, [1, 2]), (SQUARE, [[1], [1, 2]]), (SQUARE[:1], "ab"), ([], [[1]]), (3, [])]
    plots = [{"kind": "field", "axes": axes, "values": values} for axes, values in fields]
    for plot in [None, "x", {}, {"kind": []}, {"kind": "series"}, {"kind": "remedy"}, *plots]:
        result = OrderResult(FAIL, hs=HS, errors=HS, plots=[plot], evidence={"set_aside": 3})
        assert len(page_of(result).xpath("//figure")) == 1


def test_a_large_report_names_every_result_and_stays_small():
    source = html_report.render(Report([check_order(HS, HS, 1)] * 1999 + [diagnosed()]))
    assert len(source.encode()) < 2_500_000 and source.count('class="status"') == 2000
    assert "with 1.10" in source and "have no details or plots" in source


def luminance(colour):
    channels = np.array(re.findall(r"\d+", colour)[:3], float) / 255
    return ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("dark", [False, True])
def test_the_page_is_readable_on_a_phone_in_chromium(tmp_path, dark):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    field = Result(FAIL, "x" * 300, plots=[{"kind": "field", "axes": SQUARE, "values": [[1, -1]]}])
    folded = OrderResult(PASS, hs=HS, errors=HS)
    source = markup.escape(html_report.render(Report([diagnosed(), field, folded])))
    file = tmp_path / "frame.html"
    frame = f'<iframe width="360" height="3000" srcdoc="{source}"></iframe>'
    file.write_text(f'<!DOCTYPE html><meta charset="utf-8">{MEASURE}{frame}', "utf-8")
    command = [chromium, *BROWSER_FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    command += [f"--blink-settings=preferredColorScheme={int(not dark)}", file.as_uri()]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    if shutil.which("unshare") and not subprocess.run(["unshare", "-n", "true"]).returncode:
        command = ["unshare", "-n", *command]
    done = subprocess.run(command, capture_output=True, timeout=120, check=True)
    seen = json.loads(html.fromstring(done.stdout).find("body").text_content())
    paper = luminance(seen["paper"])
    assert paper < 0.05 if dark else paper > 0.9
    for ink in seen["inks"]:
        darker, lighter = sorted([paper, luminance(ink)])
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5  # WCAG's contrast for text
    assert (seen["overflow"], seen["plots"], seen["drawn"]) == (0, [True, True, False], True)
