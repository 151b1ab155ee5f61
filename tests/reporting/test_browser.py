"""The page in headless Chromium."""

import datetime
import importlib.util
import os
import shutil
from contextlib import contextmanager

import duckdb
import pytest

import rulesql
from rulesql import report
from rulesql.reporting.document import render
from rulesql.reporting.page import Page, Section, column
from tests.plots.tables import AWKWARD, rule, store_run, table

pytestmark = pytest.mark.slow

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PHONE = {"width": 380, "height": 700}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not (chromium and importlib.util.find_spec("playwright")):
        give_up = pytest.fail if os.environ.get("RULESQL_REQUIRE_ALL") == "1" else pytest.skip
        give_up("needs chromium on PATH, and playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET, timeout=0)


@contextmanager
def visit(browser, path, **options):
    """Open a page. To the end it must log nothing, ask for nothing, and show each of its pictures."""
    page = browser.new_page(offline=True, **options)
    page.set_default_timeout(60_000)
    troubles = []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda happening: troubles.append(getattr(happening, "url", happening)))
    page.goto(path.as_uri())
    if options.get("java_script_enabled", True):
        page.locator("[aria-busy=true]").wait_for(state="detached")
    yield page
    assert troubles == [path.as_uri()]
    assert all(image.evaluate("e => e.naturalWidth") for image in page.locator("img").all())
    page.close()


def shown(page, name):
    """The visible cells under a heading, in the first table that has it."""
    heading = page.locator("th").filter(has=page.get_by_text(name, exact=True)).first
    place = heading.evaluate("e => e.cellIndex") + 1
    cells = heading.locator("xpath=ancestor::table").locator(f"tr:visible td:nth-child({place})")
    return [text.strip() for text in cells.all_inner_texts()]


def listed(page):
    return [f"{a} → {b}" for a, b in zip(shown(page, "If"), shown(page, "Then"), strict=True)]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    rows = [
        rule("ham", "Crème", (10_000, 400, 3000, 399), margin=float("inf")),
        rule(["bread", "hamburger meat"], "tea", (10_000, 1000, 3000, 900), margin=9.0),
        rule("item 10", "ham", (10_000, 100, 400, 11), margin=None),
        rule("item 9", "jam", (10_000, 20, 3000, 9), margin=1234.5),
    ]
    path = tmp_path_factory.mktemp("shop") / "page.html"
    return report(table(rulesql.connect(), rows), path, order_by="lift")


def test_a_heading_sorts_reverses_and_restores(browser, shop):
    with visit(browser, shop) as page:
        ranking = shown(page, "If")
        assert ranking == ["ham", "bread + hamburger meat", "item 10", "item 9"]
        assert shown(page, "How often") == ["99.8%", "90%", "11%", "45%"]
        assert [text[:-1] for text in shown(page, "Times as often")] == ["3.3", "3.0", "2.8", "1.5"]
        assert ["chance" in text for text in shown(page, "Evidence")] == [False, False, True, True]
        for name, expected in [
            ("margin", ["∞", "1,234.50", "9.00", "—"]),
            ("margin", ["9.00", "1,234.50", "∞", "—"]),
            ("Baskets", ["900 of 1,000", "399 of 400", "11 of 100", "9 of 20"]),
            ("If", ["bread + hamburger meat", "ham", "item 9", "item 10"]),
            ("If", ["item 10", "item 9", "ham", "bread + hamburger meat"]),
            ("If", ranking),
        ]:
            page.get_by_role("button", name=name, exact=True).click()
            assert shown(page, name) == expected
        assert "n_ab" not in page.locator("body").inner_text()
        page.get_by_label("Technical names").check()
        assert shown(page, "n_b") == ["3,000", "3,000", "400", "3,000"]


def test_an_item_is_looked_up_on_either_side_by_keyboard(browser, shop):
    with visit(browser, shop) as page:
        page.get_by_role("searchbox").focus()
        page.keyboard.type("HAM")
        assert listed(page) == ["ham → Crème", "item 10 → ham"]
        page.keyboard.press("Tab")
        page.keyboard.press("ArrowRight")
        assert listed(page) == ["ham → Crème"]
        page.keyboard.press("ArrowRight")
        assert listed(page) == ["item 10 → ham"]
        assert page.locator("#partners .item").all_inner_texts() == ["item 10"]

        page.get_by_label("Either side").check()
        for query, expected in [("creme", ["ham"]), (".*", []), ("ite", ["item 10", "item 9"])]:
            page.get_by_role("searchbox").fill(query)
            assert page.locator("td.antecedent").all_inner_texts() == expected
        page.keyboard.press("Enter")
        assert listed(page) == ["item 9 → jam"]
        page.locator("#leads").get_by_role("button", name="tea").press("Enter")
        assert page.locator("#summary").inner_text() == "1 rule on this page with tea"


def test_a_range_is_found_by_its_column_and_as_it_is_typed(browser, tmp_path):
    items = ["age=[28, 40)", "age=[40, inf]", "role=manager", "sex=female", "sex=male"]
    rows = [rule(item, "left", (1000, 100, 300, 60 - place)) for place, item in enumerate(items)]
    rows.append(rule("idle", "left", (1000, 100, 300, 29)))
    with visit(browser, report(table(rulesql.connect(), rows), tmp_path / "page.html")) as page:
        assert shown(page, "Evidence")[-1] == "may be chance 0.0"
        for query, expected in [
            ("Age", ["28 ≤ age < 40", "age ≥ 40"]),
            ("age >= 40", ["age ≥ 40"]),
            ("28<=age<40", ["28 ≤ age < 40"]),
            ("sex = male", ["sex=male"]),
        ]:
            page.get_by_role("searchbox").fill(query)
            assert shown(page, "If") == expected


def test_words_pictures_and_list_follow_the_segment(browser, tmp_path):
    rows = []
    for month in (1, 2, 3):
        day = {"month": datetime.date(2024, month, 1)}
        rows.append(day | rule("a", "b", (1000, 100, 300, 60 + 10 * month)))
        rows += [day | rule(f"x{month}{number}", "b", (1000, 100, 300, 60)) for number in range(4 + month)]
    path = report(table(rulesql.connect(), rows), tmp_path / "page.html", top=7)
    with visit(browser, path) as page:
        assert shown(page, "month")[:3] == ["2024-03-01", "2024-02-01", "2024-01-01"]
        assert page.locator("#summary").inner_text() == "The best 7 of 21 rules on this page"
        page.get_by_label("month").select_option(label="2024-01-01")
        assert shown(page, "If") == ["a", "x10", "x11", "x12", "x13", "x14"]
        assert page.locator("#scatter circle").count() == page.locator(".node:visible").count() - 1 == 6
        assert "2024-03-01" not in page.locator("#leads").inner_text()
        assert page.locator("#by-segment title").all_text_contents() == [
            "2024-01-01: 70%",
            "2024-02-01: 80%",
            "2024-03-01: 90%",
        ]


@pytest.mark.parametrize("has_script", [True, False])
def test_the_page_reads_on_a_phone(browser, shop, has_script):
    with visit(browser, shop, java_script_enabled=has_script, viewport=PHONE) as page:
        assert "399 (99.8%) also hold Crème" in page.locator("#leads").inner_text()
        assert page.locator("tr:has(td):visible").count() == 4
        assert page.get_by_role("searchbox").count() == has_script
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_dark_screen_prints_on_white_without_controls(browser, shop):
    with visit(browser, shop, color_scheme="dark") as page:
        paper = "getComputedStyle(document.body).backgroundColor"
        assert page.evaluate(paper) == "rgb(20, 24, 29)"
        page.emulate_media(media="print")
        assert page.evaluate(paper) == "rgb(255, 255, 255)"
        assert page.locator("input:visible").count() == 0


def test_every_text_is_shown_as_typed(browser, tmp_path):
    items = ["<script>", "</td><img src=x>", "two  spaces", "牛乳", "חלב 3%", "a,b", *AWKWARD]
    markup = '"><script>alert(2)</script>'
    rows = [{markup: markup} | rule(item, "<!--", remark=markup) for item in items]
    path = report(
        table(rulesql.connect(), rows), tmp_path / "page.html", title=markup, settings={markup: markup}
    )
    with visit(browser, path) as page:
        assert sorted(shown(page, "If")) == sorted(items)
        assert set(shown(page, "remark")) == {markup}
        assert page.title() == page.locator("h1").inner_text() == markup
        assert set(page.locator(".graph text").all_text_contents()) == {*items, "<!--"}
        page.get_by_role("searchbox").fill("<script>alert(1)")
        assert shown(page, "If") == [AWKWARD[0]]
        assert page.locator("script").count() == 2


def test_sorting_a_long_table_goes_back_to_its_top(browser, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(
        render(Page("Long", {}, [Section("Rows", columns=[column("x", range(200))])], {})), "utf-8"
    )
    with visit(browser, path) as page:
        page.locator(".scroller").evaluate("e => e.scrollTop = 1000")
        page.get_by_role("button", name="x").click()
        assert page.locator(".scroller").evaluate("e => e.scrollTop") == 0
        assert shown(page, "x")[:2] == ["199", "198"]


def test_the_page_of_a_cascade_run(browser, tmp_path):
    with visit(browser, report(store_run(duckdb.connect()), tmp_path / "page.html")) as page:
        assert shown(page, "mean_balanced_error") == ["25.00%", "31.00%"]
        page.get_by_role("button", name="rank").click()
        assert shown(page, "clusterer") == ["$noisy$", "good"]
        assert page.get_by_role("cell", name="<b>one</b>").count() == 3
        assert page.locator("img").count() == 2
