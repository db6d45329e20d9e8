"""The Python blocks of 0.1.0's manual still run. `manual/` has them by page; never edit one."""

from pathlib import Path

import pytest

from tests.test_docs import run_examples

MANUAL = Path(__file__).parent / "manual"
OWN_LOOPS = MANUAL / "embedding.md"  # whose programs need windows, and are tested with them
PAGES = sorted(set(MANUAL.glob("*.md")) - {OWN_LOOPS})


def test_no_page_is_missing():
    assert len(PAGES) == 20


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_released_examples_run(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)
