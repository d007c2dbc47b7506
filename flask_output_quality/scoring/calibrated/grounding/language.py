"""Is the reply in the language of its source? If not, their words cannot be compared."""

from collections import Counter
from collections.abc import Sequence

from flask_output_quality.scoring.text.document import Sentence
from flask_output_quality.scoring.text.identify import ENGLISH, is_plain_english

from .retrieval import Match
from .source import Source

_PASSAGES_READ = 8
# With this share of its words in the source, a reply is in its language, whatever it seems.
_MOST_WORDS = 0.5


def shares_language(language: str, matches: Sequence[Match], source: Source) -> bool:
    words = [word in match.index.stated for match in matches for word in match.words]
    if sum(words) >= _MOST_WORDS * len(words):
        return True
    # Instructions are often in another language than the material.
    material = [text for part, text in source.texts if part.role in ("tool", "document", "user")]
    texts = material or [text for _, text in source.texts]
    passages = list({p.text or p.start: p for text in texts[-5:] for p in text.passages}.values())
    passages = passages[len(passages) // 3 :]  # and they mostly come first
    sizes: Counter[str] = Counter()
    for passage in passages[:: max(1, len(passages) // _PASSAGES_READ)]:
        # Keys and status codes are taken to be English.
        is_english = not passage.text or is_plain_english(passage.text)
        sizes[ENGLISH if is_english else Sentence(passage.text).language] += len(passage.tokens)
    return 2 * sizes[language] >= sizes.total() or (language == ENGLISH and not sizes)
