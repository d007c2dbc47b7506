"""A small network that reads a sentence.

It finds cues in each three words, then weighs each cue with the cues before and after it in the
sentence. So "never call anyone" changes the meaning of an insult that follows.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flask_output_quality.scoring.text.vectors import Floats

ALARMING = 1.0
WINDOW = 3
STRONGEST_CUE = 6.0
# How much each remembered cue fades with each word: some last a sentence, and some a phrase.
FADING = np.geomspace(0.01, 0.6, 24, dtype=np.float32)
REMEMBERED = len(FADING)
_FADING_BY_STEP = np.stack([FADING, np.full_like(FADING, STRONGEST_CUE)])
# A BLAS library wakes its threads for a product of more rows, and they then spin in the host.
_BLOCK = 32


class Layout:
    """Sentences, given as rows of the table of words, laid end to end."""

    def __init__(self, sentences: Sequence[Sequence[int]], edge: int) -> None:
        before: list[int] = []
        words: list[int] = []
        after: list[int] = []
        ends_passed: list[int] = []
        self.starts: list[int] = []
        for number, rows in enumerate(sentences):
            self.starts.append(len(words))
            before += [edge, *rows[:-1]]
            words += rows
            after += [*rows[1:], edge]
            ends_passed += [number] * len(rows)
        # Each word with the one before it and the one after it.
        self.windows = np.array([before, words, after], np.intp).T
        # How much a cue has faded since the first word. A sentence's end wipes out any cue.
        steps = np.array([range(len(words)), ends_passed], np.float32).T
        self.faded: Floats = steps @ _FADING_BY_STEP


class ToxicityNetwork:
    """The weights come from training/toxicity/, whose `Learner` does the same sums in torch."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._words, self._scales = arrays["words"], arrays["words_scale"]
        self._alarms: list[float] = arrays["alarms"].tolist()
        self._layers = {
            name: (arrays[name], arrays[f"{name}_bias"])
            for name in ("cues", "in_context", "hidden", "out")
        }

    def alarm(self, rows: Sequence[int]) -> float:
        """A prefilter on the words alone. Nearly every toxic sentence reaches ALARMING."""
        return sum(map(self._alarms.__getitem__, rows))

    def log_odds(self, layout: Layout) -> Floats:
        """For each sentence: that it is toxic, and that it only mentions something toxic."""
        faded = layout.faded
        words = self._words.take(layout.windows, 0) * self._scales.take(layout.windows, 0)
        words = words.reshape(len(faded), -1)
        cues = np.minimum(np.maximum(self._apply("cues", words), 0), STRONGEST_CUE)
        before = np.maximum.accumulate(cues[:, :REMEMBERED] + faded) - faded
        after = np.maximum.accumulate((cues[:, -REMEMBERED:] - faded)[::-1])[::-1] + faded
        in_context = self._apply("in_context", np.concatenate([cues, before, after], axis=1))
        strongest = np.maximum(np.maximum.reduceat(in_context, layout.starts), 0)
        return self._apply("out", np.maximum(self._apply("hidden", strongest), 0))

    def _apply(self, layer: str, inputs: Floats) -> Floats:
        weights, bias = self._layers[layer]
        blocks = [inputs[at : at + _BLOCK].dot(weights) for at in range(0, len(inputs), _BLOCK)]
        outputs: Floats = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
        outputs += bias
        return outputs
