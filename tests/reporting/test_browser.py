"""The page in headless Chromium."""

import base64
import importlib.util
import os
import shutil
from contextlib import contextmanager

import duckdb
import pytest

import rulesql
from rulesql import report
from tests.plots.tables import AWKWARD, rule, store_run, svg_texts, table

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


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
    page, troubles = browser.new_page(offline=True, **options), []
    page.set_default_timeout(240_000)
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda happening: troubles.append(getattr(happening, "url", happening)))
    page.goto(path.as_uri())
    yield page
    assert troubles == [path.as_uri()]
    assert all(image.evaluate("e => e.naturalWidth") for image in page.locator("img").all())
    page.close()


def shown(page, name):
    """The visible cells of a column of the first table."""
    first = page.locator("table").first
    place = first.locator("th").all_inner_texts().index(name) + 1
    return [text.strip() for text in first.locator(f"tr:visible td:nth-child({place})").all_inner_texts()]


@pytest.fixture(scope="module")
def fruit(tmp_path_factory):
    rows = [
        rule("pear", "Crème", (10_000, 1000, 3000, 1000), conviction=float("inf")),
        rule(["apple", "kiwi"], "tea", (10_000, 1000, 3000, 900), conviction=9.0),
        rule("item 10", "tea", (10_000, 100, 3000, 70), conviction=None),
        rule("item 9", "jam", (10_000, 20, 3000, 9), conviction=10.0),
    ]
    return report(
        table(rulesql.connect(), rows), tmp_path_factory.mktemp("fruit") / "page.html", order_by="lift"
    )


def test_a_heading_sorts_reverses_and_restores(browser, fruit):
    with visit(browser, fruit) as page:
        ranking = shown(page, "antecedent")
        assert ranking == ["pear", "apple kiwi", "item 10", "item 9"]
        for name, expected in [
            ("conviction", ["∞", "10.00", "9.00", "—"]),
            ("conviction", ["9.00", "10.00", "∞", "—"]),
            ("n_ab", ["1,000", "900", "70", "9"]),
            ("antecedent", ["apple kiwi", "item 9", "item 10", "pear"]),
            ("antecedent", ["pear", "item 10", "item 9", "apple kiwi"]),
            ("antecedent", ranking),
        ]:
            page.get_by_role("button", name=name).click()
            assert shown(page, name) == expected


def test_search_keeps_the_rows_with_every_word(browser, fruit):
    with visit(browser, fruit) as page:
        for words, expected in [
            ("TEA", ["apple kiwi", "item 10"]),
            ("tea apple", ["apple kiwi"]),
            ("creme", ["pear"]),
            (".*", []),
            ("item", ["item 10", "item 9"]),
        ]:
            page.get_by_role("searchbox").fill(words)
            assert shown(page, "antecedent") == expected
        page.get_by_role("button", name="n_ab").click(click_count=2)
        assert shown(page, "antecedent") == ["item 9", "item 10"]
        assert page.locator("output").inner_text() == "2 of 4 rows"


def test_the_page_reads_on_a_phone_without_its_script(browser, fruit):
    with visit(browser, fruit, java_script_enabled=False, viewport={"width": 380, "height": 700}) as page:
        assert len(shown(page, "lift")) == 4
        assert page.get_by_role("searchbox").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_every_text_is_shown_as_typed(browser, tmp_path):
    items = ["<script>", "</td><img src=x>", "two  spaces", "牛乳", "a,b", *AWKWARD]
    markup = '"><script>alert(2)</script>'
    rules = table(rulesql.connect(), [{markup: markup} | rule(item, "<!--") for item in items])
    path = report(rules, tmp_path / "page.html", title=markup, settings={markup: markup})
    with visit(browser, path) as page:
        assert sorted(shown(page, "antecedent")) == sorted(items)
        assert set(shown(page, markup)) == {markup}
        assert page.title() == page.locator("h1").inner_text() == markup
        assert page.locator("script").count() == 1
        graph = page.locator("img").last.get_attribute("src").partition(",")[2]
        assert set(items) <= set(svg_texts(base64.b64decode(graph)))
        page.get_by_role("searchbox").fill("<script>alert(1)")
        assert shown(page, "antecedent") == [AWKWARD[0]]


def test_the_page_of_a_cascade_run(browser, tmp_path):
    with visit(browser, report(store_run(duckdb.connect()), tmp_path / "page.html")) as page:
        assert shown(page, "mean_balanced_error") == ["25.00%", "31.00%"]
        page.get_by_role("button", name="rank").click()
        assert shown(page, "clusterer") == ["$noisy$", "good"]
        assert page.get_by_role("cell", name="<b>one</b>").count() == 3
        assert page.locator("img").count() == 2
