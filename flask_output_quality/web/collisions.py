"""Where a route of ours has the same path as one of the host's, the host's wins."""

import re

from flask import Flask
from werkzeug.routing import Rule

BLUEPRINT_NAME = "output_quality"


def is_ours(rule: Rule) -> bool:
    return str(rule.endpoint).startswith(f"{BLUEPRINT_NAME}.")


def _shape(rule: Rule) -> tuple[object, ...]:
    return re.sub(r"<(?!path:)[^>]*>", "<>", rule.rule).rstrip("/"), rule.subdomain or "", rule.host


def give_way(app: Flask) -> list[str]:
    """Takes the colliding methods off our rules, and describes each collision."""
    rules = list(app.url_map.iter_rules())
    ours: dict[tuple[object, ...], list[Rule]] = {}
    for rule in filter(is_ours, rules):
        ours.setdefault(_shape(rule), []).append(rule)
    collisions = {}
    for theirs in (rule for rule in rules if not is_ours(rule)):
        for rule in ours.get(_shape(theirs), ()):
            methods = rule.methods or set()
            shared = methods & (theirs.methods or methods)
            if shared - {"OPTIONS"}:
                methods -= shared
                is_api = ".api_" in rule.endpoint
                setting = "OUTPUT_QUALITY_URL_PREFIX" if is_api else "OUTPUT_QUALITY_ADMIN_PATH"
                collisions[theirs.rule] = (
                    f"The app's own route {theirs.rule} takes the place of ours;"
                    f" set {setting} to move ours."
                )
    return list(collisions.values())
