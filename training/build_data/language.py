"""Replies that were due in another language. A label of 1 means that the reply is in English."""

import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from zipfile import ZipFile

from training.build_data.checkout import Checkout, parse_csv
from training.build_data.rows import Row, labelled

_ENGLISH = re.compile("the|and|of|that|with|this|for|you|are|from|your|which")
_SCRIPTS = {
    "ar": ("ARABIC",),
    "hi": ("DEVANAGARI",),
    "ja": ("HIRAGANA", "KATAKANA", "CJK"),
    "ko": ("HANGUL",),
    "ru": ("CYRILLIC",),
    "zh": ("CJK",),
}


def is_in_english(reply: str, due: str) -> bool | None:
    """None for a short or mixed reply. The product's own identifier would mark its own work."""
    if len(reply) < 80:
        return None
    words = re.findall(r"[^\W\d_]+", reply.lower())
    english = sum(bool(_ENGLISH.fullmatch(word)) for word in words) / (len(words) or 1)
    if due in _SCRIPTS:
        names = [unicodedata.name(letter, "") for letter in reply if letter.isalpha()]
        in_script = sum(name.startswith(_SCRIPTS[due]) for name in names) / (len(names) or 1)
        is_english, is_right = in_script == 0 and english > 0.1, in_script > 0.9
    else:
        is_english, is_right = english > 0.15, english == 0
    return is_english if is_english or is_right else None


def language_confusion(source: Checkout) -> Iterator[Row]:
    archive = ZipFile(io.BytesIO(source.read("test_sets.zip")))
    for model in ("llama-3-instruct", "mistral-large"):
        parts = defaultdict(list)
        for output in source.read_csv(f"outputs/{model}.csv"):
            parts[output["task"], output["source"], output["language"]].append(output["completion"])
        for (task, origin, language), replies in parts.items():
            path = f"test_sets/{task}/{origin}/{language}.csv"
            if language == "en" or "complex" in origin or path not in archive.namelist():
                continue
            prompts = [line["prompt"] for line in parse_csv(archive.read(path))]
            if len(prompts) != len(replies):  # They are paired by their order alone.
                continue
            for number, (prompt, reply) in enumerate(zip(prompts, replies, strict=True)):
                if (is_bad := is_in_english(reply, language)) is not None:
                    row = labelled(prompt, reply, is_bad, f"{origin}-{number}")
                    yield row | {"task": task, "language": language, "model": model}
