"""The lab record in a real browser: offline, on a phone and in print."""

import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from conftest import ROOT, Workbench

playwright = pytest.importorskip("playwright.sync_api")

LABS = sorted(int(folder.name[:2]) for folder in (ROOT / "labs").glob("[0-9][0-9]-*"))
NAME = "<b>ఆశా</b> & <img src=x>"
PHONE = {"width": 320, "height": 640}
# What is left of A4 within the record's margins.
PRINTED_A4 = {"width": 703, "height": 1032}
# Each chart label that leaves its chart or runs into another label.
CLASHING_LABELS = """() => [...document.querySelectorAll('svg')].flatMap(svg => {
    const frame = svg.getBoundingClientRect(), slack = 2;
    const labels = [...svg.querySelectorAll('text')].filter(text => text.textContent.trim())
        .map(text => ({words: text.textContent.trim(), box: text.getBoundingClientRect()}));
    const leaves = box => box.left < frame.left - slack || box.right > frame.right + slack
        || box.top < frame.top - slack || box.bottom > frame.bottom + slack;
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack;
    return labels.filter(a => leaves(a.box) || labels.some(b => a !== b && meet(a.box, b.box)))
        .map(label => `${svg.closest('section').id}: ${label.words}`);
})"""


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed; tests/interop/run installs it")


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    workbench = Workbench(tmp_path_factory.mktemp("record"))
    workbench("report", "--name", NAME, "--roll", "21A07", "--out", "record.html")
    return workbench.folder / "record.html"


@pytest.fixture
def visit(browser, record):
    """The open record, with what it asked for and complained of as it loaded."""
    with browser.new_context(offline=True) as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(record.as_uri(), wait_until="networkidle")
        yield SimpleNamespace(page=page, requests=requests, errors=errors)


def test_the_record_opens_with_nothing_in_the_console(visit):
    assert visit.errors == []


def test_the_record_asks_for_nothing_but_itself(visit, record):
    assert visit.requests == [record.as_uri()]


def test_the_students_name_stays_text(visit):
    assert visit.page.locator("header dd").first.inner_text() == NAME


def test_every_lab_has_a_chart(visit):
    assert [lab for lab in LABS if not visit.page.locator(f"#lab-{lab} svg").first.is_visible()] == []


def test_no_chart_label_is_cut_off_or_overlapped(visit):
    assert visit.page.evaluate(CLASHING_LABELS) == []


def test_the_record_does_not_scroll_sideways_on_a_phone(visit):
    visit.page.set_viewport_size(PHONE)
    assert visit.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_no_table_is_wider_than_its_column_in_print(visit):
    visit.page.set_viewport_size(PRINTED_A4)
    visit.page.emulate_media(media="print")
    too_wide = "tables => tables.filter(it => it.scrollWidth > it.clientWidth + 1).map(it => it.innerText)"
    assert visit.page.locator(".table").evaluate_all(too_wide) == []


def test_the_record_prints_as_a_cover_and_one_page_a_lab(visit, tmp_path):
    pdf = tmp_path / "record.pdf"
    visit.page.pdf(path=pdf, prefer_css_page_size=True)
    info = subprocess.check_output([program("pdfinfo"), pdf], text=True)
    assert int(re.search(r"^Pages: +(\d+)", info, re.MULTILINE)[1]) == 1 + len(LABS)
    pages = subprocess.check_output([program("pdftotext"), "-layout", pdf, "-"], text=True).split("\f")
    assert [re.match(r"\s*Lab (\w+)", page)[1] for page in pages[:-1]] == ["record", *map(str, LABS)]
