"""Every name, command, flag and route that the manual shows exists, and none is left out."""

import pkgutil
import re

import pytest

import flask_output_quality
from flask_output_quality import OutputQuality
from flask_output_quality.alerts.rules import INCIDENT_TYPES
from flask_output_quality.audit.entry import SKIP_REASONS
from flask_output_quality.cli import commands
from flask_output_quality.offline.cli import main
from flask_output_quality.scoring.checks.names import BUILT_IN_CHECKS
from tests.support.manual import PAGES, README

MANUAL = "\n".join(page.read_text("utf-8") for page in (README, *PAGES))


def shown(pattern):
    found = sorted(set(re.findall(pattern, MANUAL)))
    assert found, "the manual has changed its way of writing these"
    return found


def test_every_public_name_is_shown():
    methods = [name for name in vars(OutputQuality) if not name.startswith("_")]
    missing = [name for name in methods if not re.search(rf"(quality\.|`){name}\b", MANUAL)]
    names = (*flask_output_quality.__all__, *BUILT_IN_CHECKS, *SKIP_REASONS, *INCIDENT_TYPES)
    missing += [name for name in names if not re.search(rf"(`|import .*){name}\b", MANUAL)]
    assert missing == []


def test_what_it_imports():
    for module, names in shown(r"from (flask_output_quality[\w.]*) import (\w+(?:, \w+)*)"):
        for name in names.split(", "):
            assert pkgutil.resolve_name(f"{module}:{name}") is not None


def test_the_methods_of_the_extension():
    called = shown(r"(?<![\w./-])quality\.(\w+)\(") + shown(r"@quality\.(\w+)")
    assert [name for name in called if not hasattr(OutputQuality, name)] == []


@pytest.mark.parametrize(
    ("start", "group"), [("flask output-quality", commands), ("(?<!flask )output-quality", main)]
)
def test_the_commands_and_their_flags(start, group):
    for name, arguments in shown(rf"(?m)(?:^|`|\$\(){start} ([a-z][a-z-]*)([^`|#)\n]*)"):
        command = group.get_command(None, name)
        assert command, name
        flags = {flag for option in command.params for flag in option.opts + option.secondary_opts}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", arguments)) <= flags | {"--help"}, name


def test_the_routes(gateway):
    def plain(path):
        return re.sub(r"<[^>]*>", "<>", path)

    rules = gateway.app.url_map.iter_rules()
    served = [f"{method} {plain(rule.rule)}" for rule in rules for method in rule.methods]
    for method, path in shown(r"`(GET|PUT|POST|DELETE) /?((?:quality|audit|config)[\w/<>.-]*)"):
        assert f"{method} /api/v1/admin/{plain(path)}" in served
