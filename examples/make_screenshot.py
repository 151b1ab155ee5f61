"""Write docs/images/report.png, the top of a report on examples/shop.csv. Needs chromium and playwright."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import rulesql

ROOT = Path(__file__).resolve().parents[1]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def main():
    findings = rulesql.discover(ROOT / "examples" / "shop.csv", basket="order_id", item="product")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        path = rulesql.report(findings, Path(folder, "shop.html"), title="What sells together")
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1120, "height": 1070})
        page.goto(path.as_uri())
        page.get_by_role("searchbox").fill("pasta")
        page.get_by_role("searchbox").blur()
        image = Image.open(io.BytesIO(page.screenshot()))
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(
        ROOT / "docs" / "images" / "report.png", optimize=True
    )


if __name__ == "__main__":
    main()
