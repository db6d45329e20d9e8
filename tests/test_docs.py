"""Each page's Python blocks run in order, as one script."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from tests import api_reference

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
OWN_LOOPS = DOCS / "guide" / "own-loop.md"  # whose programs need windows, and are tested with them
PAGES = [ROOT / "README.md", *sorted(set(DOCS.rglob("*.md")) - {OWN_LOOPS})]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def code_of(page):
    """The page with its prose blanked out, so that a traceback gives the page's line numbers."""
    text, code = page.read_text("utf-8"), ""
    for block in BLOCK.finditer(text):
        code += "\n" * (text.count("\n", 0, block.start(1)) - code.count("\n")) + block[1]
    return code


def test_the_pages_have_examples():
    assert any(code_of(page) for page in PAGES)


def test_the_api_reference_is_current():
    written = api_reference.PAGE.read_text("utf-8")
    assert written == api_reference.reference(), "run: python -m tests.api_reference"


def run_examples(page, tmp_path, monkeypatch):
    """Run a page's blocks in an empty folder, and then the tests that they define."""
    code = code_of(page)
    calls = "".join(f"{name}()\n" for name in re.findall(r"^def (test_\w+)\(\)", code, re.M))
    script = tmp_path / f"{page.stem.lower()}_examples.py"
    script.write_text(code + calls, "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())  # loading a scenario file adds its folder
    runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", list(filter(code_of, PAGES)), ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    listed = {DOCS / file for file, _ in LINK.findall(index.read_text("utf-8"))}
    assert set(DOCS.rglob("*.md")) - listed == {index}


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_somewhere():
    broken = []
    for page in (*PAGES, OWN_LOOPS):
        for file, anchor in LINK.findall(page.read_text("utf-8")):
            target = page.parent / file if file else page
            if not target.is_file() or (anchor and anchor not in anchors_of(target)):
                broken.append((name_of(page), file, anchor))
    assert broken == []
