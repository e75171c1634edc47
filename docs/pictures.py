"""Makes the pictures in the docs again, from builds of the examples. It needs Chromium."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import chexprov

DOCS = Path(__file__).parent
FIGURES = {
    "board": ["ranking", "heatmap-finding"],
    "transport": ["transport-abroad", "distributions-abroad-pneumonia"],
    "panels": ["agreement-northfield", "by-reference-northfield"],
    "lesions": ["froc-northfield", "concordance"],
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        for example, names in FIGURES.items():
            chexprov.load(DOCS.parent / "examples" / example).build(Path(folder, example))
            for name in names:
                shutil.copy(Path(folder, example, "figures", f"{name}.svg"), DOCS / "pictures")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 660})
        page.goto(Path(folder, "board", "index.html").as_uri())
        page.screenshot(path=DOCS / "pictures" / "page.png")
