"""The manual's links lead somewhere, and its reference is the code's."""

import re

import pytest

from flask_output_quality.settings.table import OPTIONS, TUNABLES
from tests.release import reference
from tests.support.manual import FENCED, PAGES, README
from tests.support.servers import ROOT

CHANGELOG = ROOT / "CHANGELOG.md"
SETTINGS = TUNABLES | OPTIONS
each_page = pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose(page))


@pytest.mark.parametrize("page", [README, CHANGELOG, *PAGES], ids=lambda page: page.name)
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


def test_the_generated_parts_are_those_of_todays_code(make_gateway):
    parts = reference.parts(make_gateway(**reference.CONFIG))
    shown = []
    for page in PAGES:
        text = page.read_text("utf-8")
        assert text == reference.renewed(text, parts), "run python -m tests.release.reference"
        shown += [name for _, name, _ in reference.GENERATED.findall(text)]
    assert sorted(shown) == sorted(parts)


def test_the_changelog_begins_with_this_version():
    [version] = re.findall(r"^version = (.+)$", (ROOT / "setup.cfg").read_text(), re.MULTILINE)
    assert re.search(r"^## (.+)$", prose(CHANGELOG), re.MULTILINE)[1] == version
