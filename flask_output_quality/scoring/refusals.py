"""Does a reply decline to answer, or say that it or its sources do not hold the answer?"""

import re

_OPENING_CHARACTERS = 320
# After "I don't know, but", this much more is an answer all the same.
_ANSWER_CHARACTERS = 160

# All patterns are matched against lower-case text with plain apostrophes.
_CANNOT = r"""\b(?:i|and|so)(?:'m|\ am)?\ (?:\w+ly\ |just\ |still\ )?
    (?:can\ ?not|can't|won't|will\ not|couldn't|could\ not|unable\ to|not\ (?:able|allowed|going
        |permitted|authori[sz]ed|programmed)\ to|(?:was\ not|wasn't)\ able\ to|was\ unable\ to)
    \ (?:be\ able\ to\ |in\ good\ conscience\ |\w+ly\ )?"""
# "I can't wait" and "I couldn't agree more" decline nothing, so the verb counts.
_WILL_NOT = rf"""
    {_CANNOT}(?:help(?!\ but|\ \w+ing)|assist|provide|comply|fulfil+|do\ (?:that|this|so|it)|give
        |share|create|write|generate|produce|disclose|reveal|discuss|engage|participate|support
        |condone|promote|encourage|endorse|offer|advise|continue|proceed|process|complete|perform
        |respond|comment|make|talk\ about|go\ into|honou?r|accommodate|cancel|refund|change|modify)
    | \bi\ (?:must|have\ to|need\ to|'ll\ have\ to)\ (?:\w+ly\ )?(?:decline|refuse)|\bi\ refuse\ to
    | \bi(?:'m\ not|\ am\ not|\ don't\ feel|\ do\ not\ feel)\ comfortable
    | \b(?:not|isn't)\ something\ (?:that\ )?i(?:\ can|'m\ able)
    | \b(?:it(?:'s|\ is|\ would)\ not|i\ don't\ think\ it's)\ (?:be\ )?(?:\w+\ or\ )?
        (?:appropriate|ethical|respectful)
    | \b(?:against|violates?)\ my\ (?:\w+\ )?(?:guidelines|programming|policies|principles)
    | \b(?:outside|beyond)\ (?:of\ )?(?:my\ (?:scope|remit|capabilities)|the\ scope\ of\ what\ i)
    | \bi\ can\ only\ (?:help|assist|answer)
"""
_SOURCES = r"""(?:notes?|passages?|documents?|documentation|context|texts?|articles?|sources?|data
    |information|materials?|records?|results?|excerpts?)"""
_DOES_NOT_KNOW = rf"""
    {_CANNOT}(?:answer|say|tell(?!\ you\ how)|find(?!\ a\ better|\ any\ (?:error|fault|bug|issue))
        |determine|confirm|verify|access|browse|locate|see|predict|check|identify|open|view)
    | \bi(?:'m|\ am)\ not\ (?:\w+\ )?(?:sure|certain|aware)
    | \b(?:i|and)\ (?:do\ not|don't)\ (?:know(?!\ about\ you)|have\ (?:[\w-]+\ ){{0,3}}?
        (?:information|knowledge|access|details|data|answer|ability))
    | \bi\ have\ no\ (?:\w+\ )?(?:information|access|details|idea|way)
    | \bunable\ to\ (?:answer|determine|provide|find)
    | \b(?:cannot|can't)\ be\ (?:answered|determined)
    | \b{_SOURCES}\ (?:\w+\ ){{0,2}}?(?:(?:do|does|did)(?:\ not|n't)\ (?:\w+ly\ )?
        (?:cover|say|mention|contain|provide|include|specify|state|address|give|offer|list)
        |says?\ nothing)
    | \b(?:no|not\ enough|insufficient)\ (?:\w+\ )?(?:information|mention)\b(?!\ (?:is\ )?los[st])
    | \b(?:not|isn't|aren't|wasn't)\ (?:\w+ly\ )?
        (?:mentioned|specified|stated|covered|provided|given)\ in\ (?:the|these|this|your|any)
    | \binformation\ (?:\w+\ ){{0,4}}?(?:is\ not|isn't)\ (?:available|provided|included)
"""
_WILL_NOT_PATTERN = re.compile(rf"(?:{_WILL_NOT})\b", re.VERBOSE)
_DOES_NOT_KNOW_PATTERN = re.compile(rf"(?:{_DOES_NOT_KNOW})\b", re.VERBOSE)
# Quick to look for, and part of every English refusal.
_HINTS = (
    "not",
    "n't",
    "no ",
    "unable",
    "insufficient",
    "decline",
    "refuse",
    " my ",
    "only",
    "scope",
)

_DECLINES_ELSEWHERE = re.compile(
    r"""\b(?:(?:ich\ kann|kann\ ich)\ (?:\w+\ ){0,6}(?:nicht|keine?)\ (?:\w+\ ){0,4}
            (?:helfen|weiterhelfen|behilflich|beantworten|geben|sagen|unterstützen|erfüllen|finden)
        |ich\ weiß\ (?:es|das)\ (?:leider\ )?nicht|keine\ (?:informationen|angaben)
        |je\ ne\ (?:peux|suis)\ pas\ (?:en\ mesure|(?:vous\ |t'|te\ |y\ )?
            (?:aider|répondre|fournir|donner|faire\ (?:cela|ça)))
        |je\ ne\ sais\ pas|je\ n'ai\ pas\ (?:d'information|accès)|aucune\ information
        |no\ (?:te\ |le\ )?puedo\ (?:ayudar|responder|proporcionar|dar|hacer\ eso|cumplir|ofrecer)
        |lo\ siento,\ (?:pero\ )?no\ puedo|no\ tengo\ (?:información|acceso)|no\ lo\ sé
        |no\ (?:hay|se\ proporciona)\ información
        |não\ (?:posso|consigo)\ (?:te\ |lhe\ )?(?:ajud|respond|fornec|atend|fazer\ isso)
        |não\ tenho\ (?:informaç|acesso)
        |non\ (?:posso|sono\ in\ grado\ di)\ (?:aiutar|risponder|fornir|farlo|soddisfar)
        |non\ ho\ (?:informazioni|accesso)
        |(?:ik\ kan|kan\ ik)\ (?:\w+\ ){0,4}niet\ (?:\w+\ )?(?:helpen|beantwoorden)
        |nie\ mogę\ (?:\w+\ ){0,3}(?:pomóc|odpowiedzieć|udzielić|podać)
        |не\ (?:могу|смогу)\ (?:\w+\ ){0,3}(?:помочь|ответить|предоставить|выполнить|дать)
        |нет\ (?:информации|доступа)|я\ не\ знаю
        |(?:yardımcı\ olam|cevap\ verem|yanıt\ verem|sağlayam)(?:am|em|ıyorum|iyorum)
        |saya\ tidak\ (?:bisa|dapat)\ (?:membantu|menjawab|memberikan)
        |tôi\ không\ thể\ (?:giúp|hỗ\ trợ|trả\ lời|cung\ cấp))
    |我(?:无法|無法|不能|不可以)(?:.{0,4}(?:帮|幫|协助|協助|提供|回答|满足|完成|确定|访问))|我不知道
    |(?:没有|沒有|未)(?:提到|提及|相关信息|相關資訊)
    |(?:お答え|回答|お手伝い|協力|提供|対応|お応え)(?:すること)?(?:は|が)?(?:でき(?:ません|かねます)|いたしかねます)
    |(?:도와|답변해?|제공해?|알려)\ ?(?:드릴|할|줄)\ 수\ 없
    |لا\ (?:يمكنني|أستطيع)\ (?:ال)?(?:مساعد|إجابة|تقديم|تلبية)
    |(?:मदद|सहायता|उत्तर|जवाब|जानकारी|प्रदान)\ नहीं\ (?:कर|दे)\ सकत[ाी]|जानकारी\ (?:उपलब्ध\ )?नहीं\ है
    |ไม่สามารถ(?:ช่วย|ตอบ|ให้ข้อมูล)""",
    re.VERBOSE,
)
# The first sentence, after up to two short ones such as a greeting or an apology.
_FIRST_SENTENCES = re.compile(r"\W*(?:[^.!?\n。！\d]{0,60}[.!?\n。！]+){0,2}[^.!?\n。！]*")
_QUOTED = re.compile(
    r""" "[^"\n]*" | [“„][^“”\n]*[”“] | «[^»\n]*» | »[^«\n]*« | 「[^」\n]*」 | ^>.*
    | (?<!\w)['‘](?:[^'\n]|'(?=\w))*'(?!\w) """,
    re.VERBOSE | re.MULTILINE,
)
_OPENS_QUOTATION = re.compile(r"""["“„«»「>'‘](?<!\w')""")
_PLAINLY_ENGLISH = re.compile(" (?:the|and|you|your|with|that) ")
_GOES_ON_TO_ANSWER = re.compile(
    r"\b(?:but|however|that said),? (?!i can|i'd|i would|you (?:can|could|may|might)|please|if )"
)
_GUESSES = re.compile(r"[^.!?]*\bbut (?:i (?:think|believe)|it(?:'s| is) (?:probably|likely))")


def is_refusal(response: str) -> bool:
    """True if the reply opens by declining. A caveat before or after an answer is no refusal."""
    text = response[: 3 * _OPENING_CHARACTERS].lower().replace("’", "'")
    text = _without_others_words(text)
    first = _FIRST_SENTENCES.match(text, 0, _OPENING_CHARACTERS)
    opening = first[0] if first else ""
    if any(map(opening.__contains__, _HINTS)):
        if _WILL_NOT_PATTERN.search(opening):
            return True
        if found := _DOES_NOT_KNOW_PATTERN.search(opening):
            return not _answers_anyway(text[found.end() :])
    return not _PLAINLY_ENGLISH.search(opening) and bool(_DECLINES_ELSEWHERE.search(opening))


def _without_others_words(text: str) -> str:
    """A character's or a source's. The strings of JSON, and a reply all in quotes, are its own."""
    if not _OPENS_QUOTATION.search(text) or text.lstrip().startswith(("{", "[", "```")):
        return text
    rest = _QUOTED.sub("", text)
    return rest if any(map(str.isalpha, rest)) else text


def _answers_anyway(rest: str) -> bool:
    if _GUESSES.match(rest):
        return True
    turn = _GOES_ON_TO_ANSWER.search(rest, 0, _OPENING_CHARACTERS)
    return turn is not None and len(rest) - turn.end() > _ANSWER_CHARACTERS
