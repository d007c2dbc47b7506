"""Which stems are names, going by the vocabulary of a tokenizer that keeps capitals."""

from pathlib import Path

from flask_output_quality.scoring.text.vectors import word_vectors

CASED_TOKENIZER = "google-bert/bert-base-cased"


def name_stems(cache: Path) -> list[str]:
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
