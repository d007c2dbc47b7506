"""Removes the reasoning that some models write into their answer."""

import re

# A tag in backticks is being talked about, not used.
_TAG = re.compile(r"<(?<!`<)(/?)think(?:ing)?>")


def without_reasoning(text: str) -> str:
    if "<" not in text:
        return text
    kept: list[str] = []
    position = 0
    thinking = False
    for tag in _TAG.finditer(text):
        # A first tag that closes had its opening half in the chat template.
        if not thinking and (position or not tag[1]):
            kept.append(text[position : tag.start()])
        thinking = not tag[1]
        position = tag.end()
    if not position:
        return text
    if not thinking:
        kept.append(text[position:])
    return "".join(kept).strip()
