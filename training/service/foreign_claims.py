"""What the multilingual model's head and second stage learn from.

No labelled set in another language may be fitted on. It learns from English prose,
and pairs made by rule show the head what other languages look like.
"""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from flask_output_quality.scoring.calibrated.grounding.refinement import hypothesis_of, worth_asking
from flask_output_quality.scoring.calibrated.grounding.verdicts import ClaimScore
from training.scoring_fit.corpus import fold_of, sentences_of

from . import sentence_data
from .claim_data import Claim, Reader, Reply, is_one_in, read_reply

# Sound claims are many and alike, so one in this many is read, and weighs as much as all of them.
THINNING = 6
REPLIES_A_LANGUAGE = 20


def read_as_foreign(row: dict, claim_scores: list[ClaimScore], reader: Reader) -> Iterator[Reply]:
    """Where people marked spans, each claim comes as a reply of its own."""
    # Records are in English wherever they come from, and MTRAG's claims would add few labels.
    if row["set"] == "mtrag" or row.get("task") == "Data2txt":
        return
    if "spans" not in row:
        yield read_reply(row, claim_scores, reader)
        return
    for claim_score in worth_asking(claim_scores):
        start, end = claim_score.measured.match.span()
        is_bad = any(first < end and start < last for first, last in row["spans"])
        if is_bad or is_one_in(THINNING, hypothesis_of(claim_score)):
            own_row = row | {"label": is_bad, "weight": 1 if is_bad else THINNING}
            yield read_reply(own_row, [claim_score], reader)


def made_claims(data: Path, reader: Reader) -> Iterator[tuple[int, Claim]]:
    """Each with its fold. A chat reply's opening supports its own sentences, but not the next."""
    rng = random.Random(0)
    for chat in sentence_data.chats(data, slice(REPLIES_A_LANGUAGE)):
        sentences = [text for text in sentences_of(chat.sample.response) if len(text) > 20][:4]
        if len(sentences) < 3 or "```" in chat.sample.response:
            continue
        *opening, following = sentences
        for is_bad, claim in enumerate((rng.choice(opening), following)):
            outputs = reader.outputs(" ".join(opening), claim)
            marked = np.full(len(outputs["offsets"]), bool(is_bad))
            yield fold_of(chat.group), Claim(None, outputs, marked)
