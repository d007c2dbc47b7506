"""Which languages does a prompt name, and which does it ask for? The names come from Babel."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import islice

from babel import Locale, localedata

from .identify import ENGLISH

_WIDELY_ASKED_FOR = """
    ar bg bn ca cs da de el en es fa fi fr he hi hr hu id it ja ko ms nl no pl pt ro ru sk sv sw ta
    th tr uk ur vi zh
"""
_OTHER_NAMES = {"zh": ("mandarin", "汉语", "漢語"), "fa": ("farsi",), "hi": ("हिंदी",)}
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u065f\u093c]")
_SENTENCE_ENDS = re.compile(r"[.!?。！？।؟]|(?<![:：])\n")
_REACH = 120
_MOST_MENTIONS = 50
_WORD_AFTER_IN = re.compile(r"in (?=(\w+))")
_WORD_AFTER_USE = re.compile(r"us(?:e|ing) (\w+)")


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold()))
    return unicodedata.normalize("NFC", bare)


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(_folded(source), re.VERBOSE)


_TO_WRITE = r"""(?:
    \b(?:answer|repl[yi]|respon|write|compose|draft|speak|talk|continue
        |summari|output|generate|create|make|turn|put|(?<!the\ )use\b|please
        |antwort|beantwort|schreib|sprich|répond|écri|rédig|parle|contest|escri|escrev
        |habla|fale|rispond|scriv|antwoord|schrijf|odpow|napisz|yanıt|cevap|yaz|jawab|tulis
        |trả\ lời|viết|ответ|отвеч|напиш|пиши|відповід)
    |回答|回复|回覆|写|寫|答え|書い|답|작성|أجب|اكتب|उत्तर|जवाब|लिख|ตอบ|เขียน
)"""
_WRITING = _pattern(_TO_WRITE)
# "Explain it in German" is a demand, and "Explain the use of cases in German" is not.
_EXPLAIN_IN = _pattern(r"\b(?:expl[ai]|erklär|describ|tell)\w*\ (?:\w+\ )?(?:in|auf|en|em)\ $")
_IN = r"(?:\b(?:in|use|using|auf|en|em|na|po|на|dalam|bằng)\ (?:het\ |bahasa\ )?|по-)"
_WRITE_IN = _pattern(rf"(?:{_TO_WRITE}\w*\ (?:\w+\ )?{_IN}|用|ب(?:اللغة\ )?ال|เป็นภาษา)$")
_ENDS_WITH_IN = _pattern(rf"{_IN}$")
# What follows the name if it is the language that is meant, and not "French cooking".
_LANGUAGE_MEANT = _pattern(
    r"""[a-zа-я]{0,2}(?:\ ?(?:$|[,:;)])|\ (?:only|please|about|on|of|for|and|that|which|with|how
        |why|what|\w+ing\ (?:the|an?|how|why|for)|language|языке)\b)"""
)
_AFTERWARDS_IN = _pattern(r"で|으?로|\ में|\w{0,2}\ (?:olarak|yanıt|cevap|yaz)")
_BAN = _pattern(
    r"\b(?:not|never|if|nicht|pas|no|не|i\ (?:write|speak|talk))\b[^,;]*$|n't[^,;]*$|不"
)
# A condition, a choice or a question about words: the reply may be in either language.
_EITHER_LANGUAGE = _pattern(
    r"""(?<!even\ )\b(?:if|when|unless|wenn|si|если|say|says|means?|the\ words?|verbs?|phrases?
        |tenses?|grammar|learn\w*|how\ to|how\ do)\b|如果|場合|\b(?:in|auf|en)\ +(?:\w+\ )?or\b"""
)
_TRANSLATING = _pattern(
    r"""transl|tradu|übersetz|vertaal|tłumacz|перев[ео]д|çevir|terjemah|\bdịch|翻译|翻譯|訳|번역|ترجم
    |अनुवाद|แปล"""
)
# A standing order that holds only for some questions, or for some part of the answer.
_LIMITED = _pattern(
    r"""^[^\w]*(?:for|on|in\ case|should|otherwise|then|bei|für|pour|para|per|для)\b
        (?!\ (?:all|every))
    |(?<!even\ )\b(?:if|when|whenever|falls|sofern|quand|lorsque|cuando|quando|caso|когда)\b
    |\b(?:names?|terms?|titles?|comments?|keywords?|code|prompts?)\b
    |\b(?:can|may)\b(?!\ only)|\b(?:questions?|asked)\ about\b
    |場合|とき|たら|なら|について|경우|때|如果|若|当|當"""
)
_WHATEVER = _pattern(
    r"""(?:\b(?:even|regardless|no\ matter)\b|[无無不][论論管]|即[使便]|哪怕)[^,，]*
    |[,，]不[要得能][^,，]*"""
)
# Chinese has too many ways to limit an order to list them, and few to give one outright.
_OUTRIGHT = _pattern(
    r"""(?:[^\w]|[\d_a-z]|[请請你您都也要应應该該需须須只仅僅能均的来來地且并並]|必|务|務|始[终終]|一律|一直|永[远遠]
    |[总總]是|全[程部]|所有|任何|一切|每次|[统統]一|默认|使?用[户戶]?|[问問][题題]|[内內]容|[进進]行
    |回[答复覆]|作答|[输輸]出|交流|[对對][话話]|[与與和]|[语語]言|注意|要求)*+"""
)
_CHINESE = "zh"


def asks_for_translation(text: str) -> bool:
    return _TRANSLATING.search(_folded(text)) is not None


def names(text: str, language: str, written_in: str) -> bool:
    """Does the text have the language's name, in the text's language, English or its own?"""
    folded = _folded(text)
    return any(
        name in folded
        for locale in (written_in, ENGLISH, language)
        for name in _names_of(language, locale)
    )


def demanded(text: str, written_in: str, *, always: bool = False) -> set[str]:
    """The languages in which the text plainly tells its reader to answer, now or `always`."""
    folded = _folded(text)
    if written_in == ENGLISH:  # the usual case, where one search is quicker than one for each name
        after_in = _WORD_AFTER_IN.findall(folded) + _WORD_AFTER_USE.findall(folded)
        if _usual_names(ENGLISH).keys().isdisjoint(after_in):
            return set()
    return {
        language
        for name, language in _usual_names(written_in).items()
        if name in folded
        for before, after in _around(folded, name)
        if (_is_standing(before, after, written_in) if always else _is_demand(before, after))
    }


def _around(text: str, name: str) -> Iterator[tuple[str, str]]:
    """What stands before and after the name, within each sentence that has it."""
    for found in islice(re.finditer(re.escape(name), text), _MOST_MENTIONS):
        before = text[max(0, found.start() - _REACH) : found.start()]
        after = text[found.end() : found.end() + _REACH]
        yield _SENTENCE_ENDS.split(before)[-1], _SENTENCE_ENDS.split(after)[0]


def _is_standing(before: str, after: str, written_in: str) -> bool:
    before, after = _WHATEVER.sub("", before), _WHATEVER.sub("", after)
    if written_in == _CHINESE and not _OUTRIGHT.fullmatch(before.rpartition("\n")[2] + after):
        return False
    return not _LIMITED.search(f"{before} {after}") and _is_demand(before, after)


def _is_demand(before: str, after: str) -> bool:
    sentence = f"{before} {after}"
    if not _WRITING.search(sentence) and not _EXPLAIN_IN.search(before):
        return False
    if _BAN.search(before) or _EITHER_LANGUAGE.search(sentence) or _TRANSLATING.search(sentence):
        return False
    if _WRITE_IN.search(before) or _AFTERWARDS_IN.match(after):
        return True
    return bool(_ENDS_WITH_IN.search(before) and _LANGUAGE_MEANT.match(after))


@cache
def _usual_names(locale: str) -> dict[str, str]:
    return {
        name: language
        for language in _WIDELY_ASKED_FOR.split()
        for each in (locale, ENGLISH)
        for name in _names_of(language, each)
    }


@cache
def _names_of(language: str, locale: str) -> tuple[str, ...]:
    """Without the article or ending that changes within a sentence."""
    name = Locale(locale).languages.get(language, "") if localedata.exists(locale) else ""
    stem = re.sub("^ال|(?<=ск)ии$|(?<=цк)ии$|(?<=[sc]k)i$", "", _folded(name))
    # Chinese has two words for "language".
    forms = {stem, re.sub("语$", "文", stem), re.sub("语$", "語", stem)}
    return (*sorted(filter(None, forms)), *map(_folded, _OTHER_NAMES.get(language, ())))
