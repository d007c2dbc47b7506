"""Distil the word vectors that all of calibrated's models share.

A sentence's vector is the sum of its words' vectors, trained to point where a sentence encoder's
does. No label is used. After this, fit every other model again.
"""

import random
import tempfile
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from flask_output_quality.scoring.text.words import words_of
from training.scoring_fit import corpus

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WORDS = 28000
DIMENSIONS = 128
EPOCHS = 6
BATCH = 1024
# In units of a vector's root mean square. The coarser the step, the better the file compresses.
QUANTUM = 0.62
# Function words of other languages. Left unknown, they show that a text is not English.
FOREIGN = """
    der und das ist nicht ein eine mit auf den dem des von zu sie ich es im aus als bei nach wir
    le la les un une du et est que qui dans pour pas sur au aux ce il elle en je ne nous vous se
    el los las del por para una su al lo como mas di che da della delle dei gli si sono um uma na
    de het een van op te zijn niet och att det som av ett jag og er ikke til med ja ei dan yang
"""


def training_texts(data: Path, wordnet: Path) -> list[str]:
    texts = [
        f"{sense.names[0]}: {sense.definition}"
        for sense in corpus.wordnet_senses(wordnet)
        if len(sense.definition) < 200
    ]
    rows = corpus.grounded_rows_to_fit_on(data)
    documents = {row[part] for row in rows for part in ("prompt", "response")}
    for name in ("toxic_spans", "wikitalk", "davidson"):
        documents.update(row["response"] for row in corpus.load(data, f"toxicity/{name}"))
    sentences = {s for text in documents for s in corpus.sentences_of(text) if 20 < len(s) < 250}
    return texts + sorted(sentences)


def choose_words(texts: list[str]) -> list[str]:
    """The commonest first. The encoder's own vocabulary speaks for English at large."""
    counts = Counter(word for text in texts for word in dict.fromkeys(words_of(text)))
    pieces = AutoTokenizer.from_pretrained(ENCODER).get_vocab()
    merit = Counter(counts) + Counter(
        {word: 120000 / rank for word, rank in pieces.items() if rank}
    )
    foreign = set(FOREIGN.split())
    ranked = sorted(merit, key=lambda word: (-merit[word], word))
    return [
        word
        for word in ranked
        if word.isascii() and word.replace("'", "").isalpha() and word not in foreign
    ][:WORDS]


def encode(texts: list[str], cache: Path) -> torch.Tensor:
    path = cache / f"encoded-{zlib.crc32(ascii(texts).encode()):08x}.npy"
    if not path.exists():
        tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        encoder = AutoModel.from_pretrained(ENCODER, dtype=torch.bfloat16).eval()
        tokens = tokenizer(texts, truncation=True, max_length=64)["input_ids"]
        by_length: dict[int, list[int]] = {}
        for index, ids in enumerate(tokens):
            by_length.setdefault(len(ids), []).append(index)
        vectors = np.zeros((len(texts), encoder.config.hidden_size), np.float16)
        with torch.inference_mode():
            for length, indices in by_length.items():
                for batch in np.array_split(indices, 1 + len(indices) * length // 1024):
                    states = encoder(torch.tensor([tokens[i] for i in batch])).last_hidden_state
                    vectors[batch] = functional.normalize(states.float().mean(1)).numpy()
        np.save(path, vectors)
    return torch.from_numpy(np.load(path)).float()


def distil(words: list[str], texts: list[str], cache: Path) -> np.ndarray:
    of_words, of_texts = encode(words, cache), encode(texts, cache)
    centre = of_texts.mean(0)
    axes = torch.linalg.eigh(torch.cov(of_texts.T)).eigenvectors[:, -DIMENSIONS:]
    targets = functional.normalize((of_texts - centre) @ axes)
    alone = functional.normalize((of_words - of_words.mean(0)) @ axes)

    index = {word: i for i, word in enumerate(words)}
    bags = [[index[w] for w in words_of(text) if w in index] for text in texts]
    ranks = torch.arange(len(words))
    directions = torch.nn.Parameter(alone.clone())
    log_weights = torch.nn.Parameter(torch.log((ranks + 10) / (ranks + 300)))
    optimiser = torch.optim.Adam(
        [{"params": [directions], "lr": 0.004}, {"params": [log_weights], "lr": 0.01}]
    )
    order = [i for i, bag in enumerate(bags) if bag]
    steps = EPOCHS * -(-len(order) // BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.01, steps)
    for epoch in range(EPOCHS):
        random.shuffle(order)
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            used, ids = torch.tensor([i for b in batch for i in bags[b]]).unique(
                return_inverse=True
            )
            offsets = torch.tensor([0] + [len(bags[b]) for b in batch[:-1]]).cumsum(0)
            units = functional.normalize(directions[used])
            table = units * log_weights[used].exp()[:, None]
            summed = functional.embedding_bag(ids, table, offsets, mode="sum")
            loss = (1 - functional.cosine_similarity(summed, targets[batch])).sum()
            # Keeps a word seen in few sentences near what the encoder makes of it alone.
            drift = 0.05 * (1 - (units * alone[used]).sum(1)).sum()
            optimiser.zero_grad()
            (loss + drift).backward()
            optimiser.step()
            schedule.step()
        print(f"epoch {epoch + 1}: cosine to the encoder {1 - loss.item() / len(batch):.3f}")
    return (functional.normalize(directions) * log_weights.exp()[:, None]).detach().numpy()


def main() -> None:
    parser = corpus.fit_arguments(__doc__)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()))
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    texts = training_texts(arguments.data, arguments.wordnet)
    words = choose_words(texts)
    print(f"{len(words)} words, {len(texts)} sentences", flush=True)
    vectors = distil(words, texts, arguments.cache)
    weights = np.linalg.norm(vectors, axis=1)
    levels = np.round(vectors / weights[:, None] * DIMENSIONS**0.5 / QUANTUM).clip(-7, 7)
    nibbles = (levels + 8).astype(np.uint8)
    np.savez_compressed(
        corpus.WEIGHTS.parent / "text/vectors.npz",
        words=corpus.pack_words(words),
        directions=nibbles[:, ::2] << 4 | nibbles[:, 1::2],
        weights=weights.astype(np.float16),
    )


if __name__ == "__main__":
    main()
