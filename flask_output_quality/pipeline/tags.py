"""What a tag may be."""

import re
from collections.abc import Mapping
from uuid import UUID

from flask_output_quality.audit.entry import clean_name
from flask_output_quality.settings.kinds import TAG_KEY

MAX_TAGS = 16
MAX_VALUE_LENGTH = 128


def add_tags(tags: dict[str, str], new: object) -> list[str]:
    """Adds those of the new tags that are in order, and says what is wrong with each other one."""
    if not isinstance(new, Mapping):
        return [f"tags must be a mapping of keys to values, not {type(new).__name__}"]
    faults = []
    for key, value in new.items():
        if value is None:
            continue
        if fault := _fault(tags, key, value):
            faults.append(f"the tag {ascii(key)[:80]} {fault}")
        else:
            tags[key] = clean_name(value)
    return faults


def _fault(tags: dict[str, str], key: object, value: object) -> str | None:
    if not isinstance(key, str) or not re.fullmatch(TAG_KEY, key):
        return "needs a key of up to 64 letters, digits, dots, hyphens and underscores"
    if not isinstance(value, str | int | float | UUID):
        return f"needs text or a number as its value, not {type(value).__name__}"
    if not 0 < len(str(value)) <= MAX_VALUE_LENGTH:
        return f"needs a value of 1 to {MAX_VALUE_LENGTH} characters"
    if key not in tags and len(tags) >= MAX_TAGS:
        return f"is one too many: a call may have {MAX_TAGS}"
    return None
