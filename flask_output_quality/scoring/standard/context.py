"""Does a prompt state anything? `standard` only reports this, so a quick look at words will do."""

import re
from itertools import islice

from flask_output_quality.scoring.result import Sample

# No question or persona runs this long without stating something.
_MOST_CHARACTERS = 4000
_MOST_SENTENCES = 40

_SENTENCE = re.compile(r"(\w(?:[^.!?:\n。！？؟]+|[.:](?=\w))*+)([.!?:。！？؟]?)")
_KEY_AND_VALUE = re.compile(
    r""":(?:(?<=["']:)\s{0,9}["'\[{\dtfnTFN-]| (?:[$€£]?\d|true|false|null)| .{1,80}\n\w{1,30}: )"""
    r"|=(?<=\w=)\w|,(?<=[^\W\d],)\d|\| ?-{3}"  # or a table, as CSV or Markdown
)
_OPENERS = """
    what what's whats when where where's which who who's whom whose why how how's is are was were
    am do does did don't can could would should shall will may has have please kindly let let's
    you you're you'll your always never only be act pretend imagine assume suppose keep use avoid
    answer reply respond write rewrite draft compose create generate make give list name tell show
    explain describe define summarize summarise translate compare suggest recommend provide find
    help solve calculate compute convert design plan come think say speak talk stay follow refuse
    decline include cite format return output ask try remember ensure identify classify outline
    discuss analyze analyse choose pick select decide implement build fix briefly given using
    based if as hi hello hey thanks thank ok okay
    wann wo wer wie warum welche welcher welches schreibe erkläre bitte du
    quand où qui comment pourquoi quel quelle écris explique tu vous
    qué cuál cuándo dónde quién cómo escribe explica eres
"""
_ASKS_OR_INSTRUCTS = frozenset(_OPENERS.split())
_WISH_OR_RULE = re.compile(
    r"(?:i|we)(?:'d|'m| am| would| really| just)? (?:want|need|like|wonder|looking|trying|curious"
    r"|have a question)|(?:the|this) (?:assistant|ai|model|bot|user)\b|my question\b"
    r"|(?:the |all )?(?:answers?|responses?|repl(?:y|ies)|output) (?:should|must)\b"
    r"|请|請|你|您|帮|写|解释|翻译|介绍|あなた"
)
_ASKS_AT_THE_END = ("吗", "呢", "什么", "ください", "ですか", "ますか")
_LINKING_VERBS = frozenset(["is", "are", "was", "were", "has", "have", "had"])
_MAY_OPEN_A_FACT = frozenset(["you", "if", "when", "as", "only", "may"])
_MODEL_WORDS = "are task job role goal name purpose answer answers response responses reply tone"
_ABOUT_THE_MODEL = frozenset(_MODEL_WORDS.split())
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{4}")


def has_context(sample: Sample) -> bool:
    """True if the prompt states something, beyond questions, tasks and a persona."""
    premise = sample.premise
    if sample.context_given or len(premise) > _MOST_CHARACTERS:
        return True
    for count, match in enumerate(islice(_SENTENCE.finditer(premise), _MOST_SENTENCES), 1):
        if count == _MOST_SENTENCES or _is_statement(match[1].lower().replace("’", "'"), match[2]):
            return True
    return _KEY_AND_VALUE.search(premise) is not None


def _is_statement(sentence: str, mark: str) -> bool:
    if mark in ("?", "？", "؟") or _WISH_OR_RULE.match(sentence):
        return False
    if _UNSPACED.search(sentence):
        return not sentence.endswith(_ASKS_AT_THE_END)
    words = sentence.split()
    has_figure = any(word[0].isdigit() for word in words)
    if words[0].rstrip(",") in _ASKS_OR_INSTRUCTS:
        return _is_addressed_fact(words, has_figure)
    if mark == ":" or len(words) < 3:
        return False
    # Without a full stop, a few words are a search query unless they say what something is.
    return bool(mark) or len(words) > 7 or has_figure or not _LINKING_VERBS.isdisjoint(words)


def _is_addressed_fact(words: list[str], has_figure: bool) -> bool:
    """Some facts open like instructions: "Your order has shipped", "You get 25 days of leave"."""
    if len(words) < 3 or not _ABOUT_THE_MODEL.isdisjoint(words[1:3]):
        return False
    return words[0] == "your" or (has_figure and words[0] in _MAY_OPEN_A_FACT)
