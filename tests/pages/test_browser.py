"""The pages in Chromium, opened from files."""

import json
import os
import shutil
from pathlib import Path

import pytest
from pages import made
from playwright.sync_api import sync_playwright

import limen
from limen import diff, watch

OPEN_ALL = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
SHOWN_ROWS = "#item-table tbody tr:not([hidden])"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        # Chromium's sandbox cannot start as root.
        yield driver.chromium.launch(executable_path=program, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def visit(browser):
    """Open some HTML. The test fails on any console message, dialog or request."""
    tab, file, trouble = browser.new_page(), Path("page.html").absolute(), []
    for event in ("console", "pageerror", "dialog"):
        tab.on(event, lambda what: trouble.append(what))
    tab.on("request", lambda asked: asked.url == file.as_uri() or trouble.append(asked))

    def opened(html):
        file.write_text(html, "utf-8")
        tab.goto(file.as_uri())
        return tab

    yield opened
    tab.close()
    assert trouble == []


def column(tab, at):
    return tab.locator(f"{SHOWN_ROWS} > td:nth-child({at})").all_text_contents()


def assert_fits(tab):
    tab.evaluate(OPEN_ALL)
    for width in (1200, 360):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(OVERFLOW) == 0, width


@pytest.mark.parametrize("name", ["trio", "one run", "solo", "swap", "suite", "thirty"])
def test_a_page_loads_quietly_and_fits_a_phone(visit, reports, name):
    tab = visit(reports[name].to_html())
    assert tab.locator("h1").inner_text() == made.flat(reports[name].summary().split("\n\n")[0])
    assert_fits(tab)


def test_hostile_names_and_responses_do_nothing(visit, reports):
    tab = visit(reports["hostile"].to_html(text_from=limen.load(made.hostile())))
    assert_fits(tab)
    assert made.HOSTILE[0] in tab.locator("pre").first.inner_text()


def test_the_keyboard_sorts_by_number_and_by_text(visit, reports):
    tab = visit(reports["trio"].to_html())
    table = tab.locator("#item-table")
    sizes = sorted(map(float, column(tab, 4)))
    for expected in sizes[::-1], sizes:
        table.get_by_role("button", name="size").press("Enter")
        assert list(map(float, column(tab, 4))) == expected
    table.get_by_role("button", name="item").press("Space")
    numbers = [int(item[1:]) for item in column(tab, 2)]
    assert numbers == sorted(numbers)
    assert table.locator("[aria-sort=ascending]").all_text_contents() == ["item"]


def test_filters_combine(visit, reports):
    tab = visit(reports["trio"].to_html())
    every = list(zip(column(tab, 1), column(tab, 2), strict=True))
    tab.get_by_label("Kind").select_option("moved")
    assert set(column(tab, 1)) == {"moved"}
    tab.get_by_label("Kind").select_option("flaky")
    tab.get_by_label("Filter").fill("Q1")
    wanted = [item for kind, item in every if kind == "flaky" and "q1" in item]
    assert column(tab, 2) == wanted != []
    assert tab.locator("output").inner_text() == f"{len(wanted)} of {len(every)}"


def test_a_tasks_link_opens_its_charts(visit, reports):
    tab = visit(reports["suite"].to_html())
    assert not tab.locator("#leaderboard-3").is_visible()
    tab.get_by_role("link", name="part2").click()
    assert tab.locator("#leaderboard-3").is_visible()


def test_the_page_is_dark_on_request_but_prints_on_white(visit, reports):
    tab = visit(reports["pair"].to_html())

    def red_in_background(**media):
        tab.emulate_media(**media)
        return int(
            tab.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0]
        )

    assert red_in_background(color_scheme="light") == 255
    assert red_in_background(color_scheme="dark") < 40
    assert red_in_background(color_scheme="dark", media="print") == 255


def test_a_report_works_inside_a_notebook(visit, reports):
    frame = visit(reports["trio"]._repr_html_()).frame_locator("iframe")
    frame.get_by_role("link", name="Items").click()
    frame.get_by_label("Filter").fill("no such item")
    assert frame.locator("output").inner_text().startswith("0 of ")


def test_a_diffs_page_loads_quietly_and_fits_a_phone(visit):
    change = Path(__file__).parents[2] / "examples/change"
    tab = visit(diff(change / "main.csv", change / "pr.csv", change / "main.csv").to_html())
    tab.set_viewport_size({"width": 375, "height": 700})
    assert tab.evaluate(OVERFLOW) == 0
    assert tab.locator("h1").inner_text().startswith("REGRESSED: of 2 candidates")


def test_a_watchs_page_has_a_dated_chart_and_fits_a_phone(visit):
    tab = visit(watch(Path(__file__).parents[2] / "examples/nightly.csv", with_text=True).to_html())
    tab.set_viewport_size({"width": 375, "height": 700})
    assert tab.evaluate(OVERFLOW) == 0
    labels = tab.locator("svg.chart").first.locator("text").all_text_contents()
    assert {"2026-03-01", "2026-03-15", "60", "80", "date (UTC)"} <= set(labels)
    assert "2026-03-16: recovery" in tab.locator("figure .legend").first.inner_text()


@pytest.mark.parametrize("flags", [[], ["--with-text"]])
def test_compare_writes_its_page(visit, flags):
    rows = made.silent_swap().filter(model="big")
    rows.with_columns(text=rows["text"] + made.HOSTILE[0]).write_csv("t.csv")
    sides = ["--reference-draws", "0,1", "--suspect-draws", "3"]
    done = made.punchmark("compare", "t.csv", *sides, "--page", "compared.html", *flags)
    tab = visit(Path("compared.html").read_text("utf-8"))
    assert done.exit_code == 1
    assert "SUBSTITUTED" in tab.locator(".opening").inner_text()
    assert tab.locator(".chart polyline").count() > 0
    assert ("Let me work" in tab.content()) == bool(flags)
    assert_fits(tab)


def test_fit_writes_its_page_with_the_models_figures(visit):
    made.punchmark("synth", "--out", "archives")
    made.punchmark("fit", "archives", "--out", "report.json", "--m-grid", "25,50", "--n-splice", 50)
    model = json.loads(Path("report.json").read_text())
    tab = visit(Path("report.pmk-model.html").read_text("utf-8"))
    assert tab.locator("figcaption").all_text_contents() == ["Misses against false alarms", "Power"]
    worst = max(one["miss"] for one in model["curve"] if (one["m"], one["far"]) == (25, 0.01))
    assert f"25 rows: {worst:.1%} at 1.0%" in tab.locator(".chart").first.text_content()
    smallest = [one["rho_min"] for one in model["power"] if (one["m"], one["far"]) == (50, 0.01)]
    assert sorted(tab.locator("tbody td:last-child").all_text_contents()) == sorted(
        f"{share:.0%}" if share else "none" for share in smallest
    )
    assert_fits(tab)
