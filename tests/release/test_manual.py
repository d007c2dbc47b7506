"""The manual's links lead somewhere, and its settings are the code's."""

import re

import pytest

from flask_output_quality.settings.table import MIB, OPTIONS, TUNABLES
from tests.support.manual import FENCED, PAGES, README

SETTINGS = TUNABLES | OPTIONS
each_page = pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose(page))


@each_page
def test_every_link_has_its_target(page):
    for path, anchor in links(page):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(PAGES) <= {README.parent / path for path, _ in links(README)}


@each_page
def test_every_setting_that_is_named_exists(page):
    named = re.findall(
        r"\b(?:OUTPUT_QUALITY|OUTPUT_SCORING|DLP|output_scoring|quality_alert)_\w+",
        page.read_text("utf-8"),
    )
    assert {name.upper() for name in named} <= {name.upper() for name in SETTINGS}


def as_documented(default):
    if default in (None, ()):
        return "none"
    if isinstance(default, str):
        return f"`{default}`"
    return f"{default // MIB} MiB" if default >= MIB else str(default).lower()


def test_the_settings_page_has_every_setting_with_its_default():
    page = prose(README.parent / "docs/settings.md")
    parts = page.split("## Set by the operator")
    for part, settings in zip(parts, (TUNABLES, OPTIONS), strict=True):
        rows = dict(re.findall(r"^\| `(\w+)` \| (.+?) \|", part, re.MULTILINE))
        assert rows == {name: as_documented(s.default) for name, s in settings.items()}
