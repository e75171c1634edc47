"""The page's size, and how soon it shows its table and answers a filter, in headless Chromium.

python benchmarks/page.py [PATH]

Without PATH, a board of about 30,000 cells is simulated. Each time runs until the next frame is drawn.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import chexprov
from simulate import board

DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
CLICKED = f"async box => {{ const start = performance.now(); box.click(); return await {DRAWN} - start }}"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        built = chexprov.load(options.path or board(cohorts=12, models=10, findings=8, seed=0)).build(folder)
        file = Path(folder, "index.html")
        print(f"{built.table('cells').height:,} cells in {file.stat().st_size / 1e6:.2f} MB")
        browser, times = playwright.chromium.launch(executable_path=shutil.which("chromium")), {}
        for _ in range(options.runs):
            page = browser.new_page()
            page.goto(file.as_uri())
            page.locator("main tbody tr").first.wait_for()
            times.setdefault("the table shows", []).append(page.evaluate(DRAWN))
            for view in ("ranking", "heatmap", "heatmap&across=finding", "compare", "breakdown", "coverage"):
                page.goto(f"{file.as_uri()}#view={view}")
                page.evaluate(DRAWN)
                for facet in ("model", "cohort", "finding"):
                    box = page.locator(f"input[name={facet}]").last
                    times.setdefault(f"a filter in {view}", []).append(box.evaluate(CLICKED))
            page.close()
    for name, some in times.items():
        print(f"{name:36} median {statistics.median(some):4.0f} ms, at most {max(some):4.0f} ms")
