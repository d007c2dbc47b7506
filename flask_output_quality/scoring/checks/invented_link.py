"""The reply gives a web address that is not in what the model was given."""

import re
from itertools import islice
from urllib.parse import unquote

from flask_output_quality.scoring.result import Sample

from .faults import Faults
from .reply_text import opening, without_code_blocks

_MOST_LINKS = 100
# Only the characters of an address, so that one in Chinese or Markdown ends where it should.
_LINK = re.compile(r"(?:https?://|\bwww\.)[A-Za-z0-9][\w\-.~:/?#@!$&+,;=%()]{3,2000}", re.ASCII)
_NOT_PART_OF_THE_PAGE = re.compile(r"^https?://(?:www\.)?|^www\.|#.*|[?&]utm_\w+=[^&#]*")
_OWN_MACHINE = ("localhost", "127.0.0.1", "0.0.0.0")
_GOES_ON = re.compile(r"[\w%-]|\.\w", re.ASCII)
_PLACEHOLDER = re.compile(r"\$?[{<\[]+[\w -]{1,40}[}>\]]+")


def check(sample: Sample) -> Faults:
    if sample.unseen_source or not _has_links(sample.response):
        return None
    # Without reference material, an address is general knowledge, which nothing here can check.
    if not sample.context_given and not _has_links(sample.premise):
        return None
    prose = without_code_blocks(opening(sample.response))
    links = list(islice(_LINK.finditer(prose), _MOST_LINKS))
    if not links:
        return None
    given = unquote(sample.premise.lower().replace("&amp;", "&").replace("\\/", "/"))
    spans = []
    for found in links:
        sample.deadline.check()
        link = _without_punctuation(found[0])
        if not _is_given(unquote(_NOT_PART_OF_THE_PAGE.sub("", link.lower())).rstrip("/"), given):
            spans.append((found.start(), found.start() + len(link)))
    return spans


def _has_links(text: str) -> bool:
    return "://" in text or "www." in text


def _without_punctuation(link: str) -> str:
    """A bracket that the address did not open belongs to the sentence around it."""
    depth = 0
    for position, character in enumerate(link):
        depth += (character == "(") - (character == ")")
        if depth < 0:
            link = link[:position]
            break
    return link.rstrip(".,;:!?_(~")


def _is_given(address: str, given: str) -> bool:
    host, slash, path = address.partition("/")
    if address.startswith(_OWN_MACHINE) or _stands_in(address, given):
        return True
    if not path or not _stands_in(host, given):
        return False
    # The prompt may give a site and a path apart, or an address with a blank to fill in.
    if any(_stands_in(before + slash + path, given) for before in " \n\"'("):
        return True
    last_separator = max(address.rfind("/"), address.rfind("="))
    stem, filling = address[: last_separator + 1], address[last_separator + 1 :]
    at = given.find(stem)
    return at >= 0 and bool(_PLACEHOLDER.match(given, at + len(stem))) and filling in given


def _stands_in(address: str, given: str) -> bool:
    """A page above one that is given counts, but not the first half of a word or of a host."""
    at = given.find(address)
    for _ in range(_MOST_LINKS):
        if at < 0:
            return False
        starts_mid_word = address[:1].isalnum() and bool(at and _GOES_ON.fullmatch(given[at - 1]))
        if not starts_mid_word and not _GOES_ON.match(given, at + len(address)):
            return True
        at = given.find(address, at + 1)
    return False
