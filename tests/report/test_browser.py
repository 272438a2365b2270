import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from covey.report import build_report

NAMES = ["<b>bold</b>", "<img src=pixel.png>", "<script>document.title='ran'</script>", "収入"]
CATEGORY = "<i>north</i>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser.new_page()
        browser.close()


@pytest.mark.parametrize(("only", "pictures"), [(None, 3), ("both", 7)])
def test_the_page_stands_alone_and_keeps_text_as_text(page, iris, tmp_path, only, pictures):
    lines = [",".join([*NAMES, "region", "class"])]
    for at, row in enumerate(iris):
        lines.append(",".join([*map(str, row), CATEGORY if at % 2 else "south", f"<u>{at // 50}"]))
    (tmp_path / "a&b.csv").write_text("\n".join(lines), encoding="utf-8")
    report = build_report(tmp_path / "a&b.csv", k=range(2, 5), only=only)
    report.save(path := tmp_path / "report.html")

    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert complaints == []  # where a request that the page's own policy blocked would show
    widths = page.eval_on_selector_all("img", "images => images.map(each => each.naturalWidth)")
    assert len(widths) >= pictures
    assert min(widths) > 1000

    assert page.title() == "Clusters in a&b.csv"
    assert page.locator("b, i, u, script").count() == 0
    text = page.inner_text("main")
    assert all(each in text for each in (*NAMES, CATEGORY, "<u>2"))
    for width in (1400, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.wait_for_function("() => document.images[0].naturalWidth == 720")  # drawn for a phone
