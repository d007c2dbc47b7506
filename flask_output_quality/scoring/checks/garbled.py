"""The text is damaged: broken characters, a wrong encoding, the model's own markers, or noise."""

import re
import unicodedata

from flask_output_quality.scoring.result import MAX_EVIDENCE, Sample

from .faults import Faults, Span
from .reply_text import opening, without_any_code
from .stray_script import stray_words

# The replacement character, half an emoji, and controls other than white space and colour codes.
_BROKEN = r"[\ufffd\ud800-\udfff\x00-\x08\x0e-\x1a\x1c-\x1f]+"
_TEMPLATE_MARKER = (
    r"<[|\uff5c][\w\u2581]{2,30}[|\uff5c]>|\[/?INST\]|<</?SYS>>|<(?:start|end)_of_turn>"
    r"|<(?:unk|pad|eos|bos|unused\d+)>"
)
# A provider's marks for citations, which its own app would have drawn as links.
_CITATION_MARKER = (
    r"\ue200[^\ue200\ue201]{0,200}\ue201|[\ue200-\ue206]|\bcite ?turn\d+[a-z]+\d+"
    r"|【\d[\d:]*†[^】]{0,80}】"
    r"|:?contentReference\[oaicite:\d+\]|\[oaicite:\d+\]"
    r"|\[cite(?:_start|: ?\d[\d, ]*)\]|</?co: ?\d[^>]{0,40}>|<grok:render\b"
)
# What Latin-1 or Windows-1252 makes of the later bytes of a UTF-8 character.
_LATER_BYTE = f"[\x80-\xbf{bytes(range(0x80, 0xA0)).decode('cp1252', 'ignore')}]"
_MISREAD = f"(?:[\xc2-\xdf]{_LATER_BYTE}|[\xe0-\xef]{_LATER_BYTE}{{2}})"
# Most single ones could be an accented letter before a quotation mark.
_MOJIBAKE = (
    f"{_MISREAD}{{2,}}|(?<![A-Z])[\xc2\xc3]{_LATER_BYTE}|\xe2[\u20ac\x80]{_LATER_BYTE}?"
    f"|\xf0[\u0178\x9f]{_LATER_BYTE}{{1,2}}"
)
_DAMAGE = re.compile(f"{_BROKEN}|{_TEMPLATE_MARKER}|{_CITATION_MARKER}|{_MOJIBAKE}")
# Faster to search for, and most replies have none of these.
_COULD_BE_DAMAGE = re.compile(
    r"[<\[\x00-\x08\x0e-\x1f\xc2-\xf0\ufffd\ud800-\udfff\ue200-\ue206†]|cite"
)

# A model that samples at random joins pieces of words from many scripts.
_LATIN_JOINED_TO_OTHER = re.compile(r"[a-z]{2}([^\W\d\x00-\u036f\u1e00-\u1fff])")
_SCRIPTS_IN_NOISE = 3
_NOISE_WINDOW = 600
# Japanese and Korean mix these with each other, and Greek letters are the symbols of formulas.
_ONE_SCRIPT = {"HIRAGANA": "CJK", "KATAKANA": "CJK", "IDEOGRAPHIC": "CJK", "GREEK": "CJK"}


def check(sample: Sample) -> Faults:
    if not sample.response:
        return None
    prose = without_any_code(opening(sample.response))
    spans = _damage(prose, sample.premise) if _COULD_BE_DAMAGE.search(prose) else []
    return spans or ([] if prose.isascii() else _noise(prose) or stray_words(prose, sample))


def _damage(text: str, premise: str) -> list[Span]:
    """Damage that the prompt has too is quoted, not made."""
    first_seen: dict[str, Span] = {}
    for found in _DAMAGE.finditer(text):
        first_seen.setdefault(found[0], found.span())
        if len(first_seen) == MAX_EVIDENCE:
            break
    return [span for damage, span in first_seen.items() if damage not in premise]


def _noise(text: str) -> list[Span]:
    last_seen: dict[str, int] = {}
    for found in _LATIN_JOINED_TO_OTHER.finditer(text):
        script = unicodedata.name(found[1], "").partition(" ")[0]
        last_seen[_ONE_SCRIPT.get(script, script)] = found.start()
        near = [at for at in last_seen.values() if found.start() - at < _NOISE_WINDOW]
        if len(near) >= _SCRIPTS_IN_NOISE:
            return [(min(near), found.end())]
    return []
