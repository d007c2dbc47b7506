"""Text as words, and words as comparable tokens."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby

from .keywords import spaced, split_words

#: The case-folded words and numbers of a text of at most a few thousand characters. A script
#: without spaces gives overlapping pairs of characters.
words_of = split_words

_LONGEST_STEM, _MOST_STEMS_KEPT = 40, 21_000
_HAN = re.compile("[\u3400-\u9fff]")
# Wi-Fi is WiFi, and take-out is takeout.
_LOOSE_HYPHEN = re.compile(r"-(?:(?<=\b[a-z]-)|(?<=\b(?:wi|co|re)-)|(?=(?:out|up|off|away)\b))")
_INITIALS = re.compile(r"\.(?<=\b[a-z]\.)(?=[a-z]\b)")
# What writers put in or leave out at will: accents, Hebrew and Arabic vowels, Hindi's nukta.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u093c]")
_FOREIGN_AFFIX = re.compile(
    "^[وبفك]?ال(?=...)"  # Arabic's article
    "|(?<=[а-я]{3})(?:[аяыи]ми|[ое]го|[ое]му|[аяоеыи][мхвт]|[аеиоуыьэюя]{1,2})$"  # Russian
    "|(?<=..)[\u0901\u0902\u093e-\u094c]{1,2}$"  # Hindi's final vowels
    "|(?<=[가-힣]{2})(?:에서|으로|[은는이가을를의에와과도로])$"  # Korean particles
)

_SAME_AS = {
    "not": "cannot never neither nor none nothing nobody without no "
    "dont doesnt didnt isnt cant wont nicht kein keine keinen nie pas jamais nunca nao niet geen "
    "не нет 不 没 未 नहीं لا ليس لم لن",
    "#1": "one first single",
    "be": "is are was were been being am",
    "have": "has had having",
    "do": "does did done doing",
    "say": "said",
    "make": "made",
    "take": "took taken",
    "give": "gave given",
    "go": "went gone goes going",
    "build": "built",
    "write": "wrote written",
    "hold": "held",
    "buy": "bought",
    "sell": "sold",
    "pay": "paid",
    "send": "sent",
    "win": "won",
    "lose": "lost",
    "rise": "rose risen",
    "fall": "fell fallen",
    "grow": "grew grown",
    "begin": "began begun",
    "die": "died dies dying dead death",
    "child": "children",
    "man": "men",
    "woman": "women",
    "use": "used uses using",
    "#2": "second",
    "note": "notes noted noting",
    "try": "tries tried",
}
_BASE_FORMS = {form: base for base, forms in _SAME_AS.items() for form in forms.split()}
_ENDING = re.compile(r"(?<=\w{3})(?:ingly|edly|ings?|ed|(?<!e)ly|(?<![sui])s)$")


def ends_of(text: str, characters: int) -> str:
    """So many characters of a long text's beginning, and as many of its end."""
    return text if len(text) <= 2 * characters else f"{text[:characters]}\n{text[-characters:]}"


def _plainly_written(word: str) -> str:
    """Without optional marks, and with the digits of any script as 0 to 9."""
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word)) or word
    characters = unicodedata.normalize("NFC", bare)
    return "".join(str(unicodedata.decimal(char, char)) for char in characters)


def find_stem(word: str) -> str:
    if word.endswith("n't"):
        return "not"
    word = word[:_LONGEST_STEM]
    if not word.isascii():
        word = _plainly_written(word)
    word = _BASE_FORMS.get(word, word)
    if not word.isascii():
        return _FOREIGN_AFFIX.sub("", word)
    if len(word) < 4 or word == "note" or not word.isalpha():  # "note" is not "not"
        return word
    stem = _ENDING.sub("", word)
    if len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] not in "sfz":
        stem = stem[:-1]
    if len(stem) > 3 and stem[-1] in "ey":
        stem = stem[:-1] + ("i" if stem[-1] == "y" else "")
    # "theme" must not become "them".
    return stem + "e" if stem in _FUNCTION_WORDS and word not in _FUNCTION_WORDS else stem


def stems_of(words: str) -> frozenset[str]:
    return frozenset(map(find_stem, words.split()))


_FUNCTION_WORD_LIST = """
    a an the this that these those there here it its he him his she her hers they them their theirs
    i me my mine we us our ours you your yours who whom whose which what when where why how
    be have do will would shall should can could may might must not
    and or but if so as than then because while although though however whereas whether yet
    of in on at to for from by with about into onto upon within through during between among per
    via out up off also too very just quite really such some any each other another either both
    itself themselves yourself himself herself own well even still thus therefore etc yes oh rather
    der das den dem des ein eine einen und ist sind um im zu von mit es
    le la les un une de du et est sont au el los las una y en del il di e o
    的 了 是 在 和 は が を に の で と です ます и в на с по что это
    का की के को में से पर है हैं और في من على إلى عن هو هي
"""
_FUNCTION_WORDS = frozenset(_FUNCTION_WORD_LIST.split())
FUNCTION_TOKENS = stems_of(_FUNCTION_WORD_LIST) | {",", ";", ":"}


class _Stems(dict[str, str]):
    """Twice as quick as `lru_cache`, in half of its memory."""

    def __missing__(self, word: str) -> str:
        if len(self) >= _MOST_STEMS_KEPT:
            self.clear()
        found = self[word] = find_stem(word)
        return found


stem = _Stems().__getitem__


def tokens_of(text: str) -> list[str]:
    """The stems of a sentence's words, with the marks , ; : between its clauses."""
    return list(map(stem, _prepared(text).split()))


def tokens_of_each(texts: Iterable[str]) -> Iterator[list[str]]:
    """Many short texts are read at once, since each pass has a fixed cost."""
    for _, alike in groupby(texts, str.isascii):
        lines = _prepared("\n".join([text.replace("\n", " ") for text in alike]))
        yield from [list(map(stem, line.split())) for line in lines.split("\n")]


def _prepared(text: str) -> str:
    text = text.lower()
    if not text.isascii():  # each Han character has a meaning of its own
        text = _HAN.sub(r" \g<0> ", text).replace("、", ",").replace("،", ",").replace("؛", ";")
    if "-" in text:
        text = _LOOSE_HYPHEN.sub("", text)
    return spaced(_INITIALS.sub("", text), with_marks=True)
