"""Which stems are names, and which are common words of other languages than English."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from flask_output_quality.scoring.text.document import Document
from flask_output_quality.scoring.text.vectors import UNKNOWN, word_vectors
from flask_output_quality.scoring.text.words import tokens_of
from training.scoring_fit.corpus import load, pack_words

from .rows import TRAINING

CASED_TOKENIZER = "google-bert/bert-base-cased"
_COMMON, _FEWEST_TEXTS = 250, 6
# A stem that is less rare than this in English is taken for the English word.
_FOREIGN_RARITY = 0.7


def stem_arrays(data: Path, cache: Path) -> dict[str, np.ndarray]:
    foreign = _foreign_rarities(data)
    return {
        "names": pack_words(_name_stems(cache)),
        "foreign": pack_words(list(foreign)),
        "foreign_rarity": np.array(list(foreign.values()), np.float16),
    }


def _foreign_rarities(data: Path) -> dict[str, float]:
    """By each stem's rank in its language, on the scale of the English ones."""
    rows = load(data, "language/language_confusion")
    texts = [row["response"] for row in rows if not row["label"]]
    talks = load(data, "conversations/mt_bench")
    texts += [message["content"] for talk in talks for message in talk["messages"]]
    # Those are essays and tasks, and ours add what is said to a customer.
    ours = (TRAINING / "cases/sentences/languages.txt").read_text("utf-8")
    texts += [line.partition(" ")[2] for line in ours.splitlines() if line]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        if (language := Document(text).language) != "en":
            counts[language].update(sorted({t for t in tokens_of(text) if t.isalpha()}))
    vectors, rarities = word_vectors(), dict[str, float]()
    for counter in counts.values():
        for rank, (stem, count) in enumerate(counter.most_common(_COMMON), 1):
            english = vectors.rarity[vectors.stem_rows.get(stem, UNKNOWN)]
            if count >= _FEWEST_TEXTS and english > _FOREIGN_RARITY * vectors.rarity[UNKNOWN]:
                rarities[stem] = min(vectors.rarity[rank], rarities.get(stem, english))
    return dict(sorted(rarities.items()))


def _name_stems(cache: Path) -> list[str]:
    """Going by the vocabulary of a tokenizer that keeps capitals."""
    path = cache / "cased_vocabulary.txt"
    if not path.exists():
        from tokenizers import Tokenizer

        path.write_text("\n".join(Tokenizer.from_pretrained(CASED_TOKENIZER).get_vocab()), "utf-8")
    cased = set(path.read_text("utf-8").split("\n"))
    spelling = commonest_spellings()
    return sorted(s for s, word in spelling.items() if word.title() in cased and word not in cased)


def commonest_spellings() -> dict[str, str]:
    """A word for each stem, the commonest stem first."""
    vectors = word_vectors()
    words = {row: word for word, row in vectors.rows.items()}
    return {stem: words[row] for stem, row in sorted(vectors.stem_rows.items(), key=lambda s: s[1])}
