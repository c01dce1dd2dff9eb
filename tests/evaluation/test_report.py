import html
import json
import re
import shutil
import subprocess

import pytest

from semicrf import Sentence
from semicrf.evaluation import analyse
from semicrf.evaluation.report import confusion, report_page

MARKUP = '"><img src=x onerror="document.title=1"></script><script>document.title=1</script>'
TOKENS = [MARKUP, *"bcdefgh"]
GOLD = [Sentence(TOKENS, [(0, 2, "PER"), (2, 3, "PER"), (4, 5, MARKUP), (7, 8, "PER")])]
FOUND = [Sentence(TOKENS, [(0, 1, "PER"), (2, 3, MARKUP), (6, 7, "PER"), (7, 8, "PER")])]

# Chooses from the two menus as a user would, and leaves what could be seen in the page.
PROBE = """<script>
function choose(...values) {
  document.querySelectorAll("select").forEach((menu, index) => {
    menu.value = [...menu.options].find(option => option.text === values[index]).value;
    menu.dispatchEvent(new Event("change"));
  });
  return [...document.querySelectorAll("#errors li")].filter(li => li.checkVisibility()).map(li => li.dataset.kind);
}
document.body.textContent = JSON.stringify({
  title: document.title,
  images: document.images.length,
  fetched: performance.getEntriesByType("resource").length,
  points: document.querySelectorAll("svg circle").length,
  marked: document.querySelector("#errors mark").textContent,
  shown: [choose("all", "all"), choose("all", "missed"), choose("PER", "all"), choose("PER", "missed")],
});
</script>"""


def test_the_confusion_matrix_has_every_gold_span_once():
    assert confusion(analyse(GOLD, FOUND)) == [
        (MARKUP, [0, 0, 0, 1]),
        ("PER", [1, 1, 1, 0]),
        ("spurious", [0, 1, 0, 0]),
    ]


def test_an_error_in_a_long_document_is_shown_with_its_surroundings():
    gold = Sentence([f"w{number}" for number in range(1000)], [(500, 501, "X")])
    page = "".join(report_page(analyse([gold], [gold.with_spans([])]), "title"))
    assert re.search(r"… w460 .* w499 <mark[^>]*>w500</mark> w501 .* w540 …", page)


def test_in_a_browser_the_errors_filter_and_text_stays_text(tmp_path):
    if (browser := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not installed")
    (page := tmp_path / "report.html").write_text("".join(report_page(analyse(GOLD, FOUND), MARKUP)) + PROBE, "utf-8")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path / 'p'}"]
    dom = subprocess.run([browser, *options, "--dump-dom", page.as_uri()], capture_output=True, timeout=120).stdout
    assert json.loads(html.unescape(re.search(r"<body>(\{.*\})", dom.decode())[1])) == {
        "title": MARKUP,
        "images": 0,
        "fetched": 0,
        "points": 2,
        "marked": f"{MARKUP} b",
        "shown": [["boundary", "label", "missed", "spurious"], ["missed"], ["boundary", "label", "spurious"], []],
    }
