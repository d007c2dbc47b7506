"""Turns a text, or a pair, into a model's tokens.

transformers still needs tokenizers 0.x, while a server without it gets 1.x. So this uses only
what both have: the ids of a text, and of a sample from which it learns where the markers go.
"""

import json
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import tokenizers

from flask_output_quality.scoring.nli_protocol import MAX_TEXT_CHARS


class Encoding(NamedTuple):
    ids: list[int]
    type_ids: list[int]
    #: The positions of the last text's own tokens.
    in_last_text: list[int]


class Tokenizer:
    def __init__(self, path: Path, max_tokens: int) -> None:
        settings = json.loads(path.read_bytes()) | {"padding": None, "truncation": None}
        loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(settings))
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
        self._max_tokens = max_tokens
        self._layouts = {1: self._layout("", "a"), 2: self._layout(("", ""), ("a", "a"))}

    def plain(self, text: str) -> Any:
        """The library's encoding of a text, with no markers."""
        # JSON can carry lone surrogates, which the library refuses.
        readable = text[:MAX_TEXT_CHARS].encode(errors="replace").decode()
        return self._tokenizer.encode(readable, add_special_tokens=False)

    def encode(self, text: str, second: str | None = None) -> Encoding:
        """The end of `text` is cut to fit, and `second` only past three quarters of the window."""
        rest = [] if second is None else [self.plain(second).ids[: self._max_tokens * 3 // 4]]
        layout = self._layouts[1 + len(rest)]
        markers = sum(marker is not None for marker, _ in layout)
        room = self._max_tokens - markers - sum(map(len, rest))
        texts = iter([self.plain(text).ids[:room], *rest])
        ids: list[int] = []
        type_ids, in_last_text = [], []
        for marker, type_id in layout:
            part = next(texts) if marker is None else [marker]
            if marker is None:
                in_last_text = list(range(len(ids), len(ids) + len(part)))
            ids += part
            type_ids += [type_id] * len(part)
        return Encoding(ids, type_ids, in_last_text)

    def _layout(self, empty: object, sample: object) -> list[tuple[int | None, int]]:
        """Each marker's id, or None for a text, with its type."""
        markers, filled = self._tokenizer.encode_batch([empty, sample])
        layout: list[tuple[int | None, int]] = []
        tokens = zip(filled.ids, filled.type_ids, strict=True)
        for is_marker, run in groupby(tokens, lambda token: token[0] in markers.ids):
            found = list(run)
            layout += found if is_marker else [(None, found[0][1])]
        return layout
