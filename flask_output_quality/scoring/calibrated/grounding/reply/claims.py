"""Cuts a reply into claims, and sets aside what asserts nothing."""

import re
from collections.abc import Iterator

from ....._util.deadline import Deadline
from ....refusals import is_refusal
from ....result import Sample
from ....text.sentences import is_question, split_sentences
from ....text.words import FUNCTION_TOKENS, stems_of
from ..reading import read
from ..source.passage import Passage
from ..source.records import scan
from ..source.tables import Table, find_tables, header_of
from .claim import Claim, Role
from .markup import LIST_NUMBER, blanked, opening_length, outside_code
from .outline import Outline
from .speech import Speech, SpeechModel

# From this chance on, a clause is taken to assert nothing.
IS_TALK = 0.45
# To overlook what has happened, or what a thing does, costs more, so the bar is higher.
_IS_CLEARLY_TALK = 0.9
_REPORTS = re.compile(
    r"(?!thank|sorry|glad)(?:(?!(?:not|be|am|so|to) )[\w]+ |(?:i|we)['’]ve ){1,3}"
    r"(?:\w+[^e]ed|sent|made|paid|put|set)\b",
    re.I,
)
# "It works well in the cold" has hardly a word that a courtesy could not have.
_DESCRIBES = re.compile(r"it (?!(?:is|was|does|seems|appears|sounds|looks|depends) )\w+s ", re.I)
# From this chance on, if it also has the wording of a refusal.
_MAY_BE_TALK = 0.1
_REFERS_TO_A_NAME = re.compile(
    r"\b(?:[Cc]ontact|[Cc]all|[Aa]sk(?: for)?|[Ee]mail|(?:[Ww]rite|[Ss]peak|[Tt]alk|out) to) "
    r"(?!Customer|Support)[A-Z][a-z]"
)

_SAYS_NOTHING = FUNCTION_TOKENS | stems_of(
    "sure certainly course okay ok absolutely correct right indeed exactly yeah true definitely "
    "yep yup nope alright answer summary note overview ja nein oui non si"
)
# A sentence with none of these is of one piece.
_MAY_MIX_TALK = stems_of("i me you your please not thank sorry let we happy")
_CLAUSE_BREAK = re.compile(
    r"(?:,? but|;|,? however,?|,? (?:al)?though|,? because"
    r"|, (?:and|so)(?= (?:i|we|you|please|have a|enjoy|thanks?)\b)"
    r"|,(?= (?:would|do|did|shall|can|could|should|is|are|will) (?:you|i|we|that|this|there|it)\b))"
    r" | ?[—–] ?(?=[a-z])",
    re.I,
)
_ASKS = re.compile(
    r"(?:do|does|did|would|can|could|shall|should|will|is|are|was|were|have|has|may|how|if|wh)\w*\b",
    re.I,
)
_LEAD_IN = re.compile(
    r"\b(?:here(?:'s| is| are| you)|the following|as follows|below|steps)\b", re.I
)
_SAYS_DONE = re.compile(r"(?:all |it's |that's |you're all )?(?:done|set)\b", re.I)
_LONGEST_HEADING = 6
_YES_OR_NO = re.compile(r"\W{0,9}(yes|no)(?=[.!]|\s{0,9}$)", re.I)
_ASKS_YES_OR_NO = re.compile(r"(?:is|are|was|were|do|does|did|can|will|has|have) (?!.* or )", re.I)


def find_claims(sample: Sample, speech: SpeechModel) -> Iterator[Claim]:
    """In order. Asides are among them only if they hold a value or say "done"."""
    reader = _ClaimReader(sample.response, speech, sample.deadline)
    for (start, end), is_data in outside_code(sample.response, sample.question):
        for claim in reader.read(start, end, is_data):
            if claim.role is Role.ASSERTION or claim.values or _SAYS_DONE.match(claim.text):
                yield claim


def bare_answer(response: str, question: str) -> Claim | None:
    """A reply of yes or no claims what was asked, or its reverse."""
    answer = _YES_OR_NO.match(response)
    if not (answer and _ASKS_YES_OR_NO.match(question)):
        return None
    tokens, values = read(question)
    if FUNCTION_TOKENS.issuperset(tokens):
        return None
    return Claim(*answer.span(1), question, tokens, values, Role.ANSWER)


class _ClaimReader:
    def __init__(self, response: str, speech: SpeechModel, deadline: Deadline) -> None:
        self._response = response
        self._speech = speech
        self._deadline = deadline
        self._outline = Outline(response)

    def read(self, start: int, end: int, is_data: bool) -> Iterator[Claim]:
        pieces = []
        for piece in scan(self._response[start:end]):
            self._deadline.check()
            pieces.append(piece)  # what a record is about is known only at the end
        for piece in pieces:
            if isinstance(piece, Passage):
                yield from self._field(start, piece)
                continue
            position, stop = start + piece.start, start + piece.end
            for table in find_tables(self._response, position, stop):
                yield from self._prose(position, table.start, is_data)
                yield from self._rows(table)
                position = table.end
            yield from self._prose(position, stop, is_data)

    def _field(self, base: int, passage: Passage) -> Iterator[Claim]:
        field = passage.field
        if field is None or field.flag == "unknown":
            return
        start, end = base + passage.start, base + passage.end
        text = self._response[start:end]
        shift = max(0, text.rfind(field.value))
        is_verbatim = field.value in text
        values = [
            value._replace(start=value.start + shift, end=value.end + shift)
            if is_verbatim
            else value._replace(start=0, end=len(text))
            for value in passage.values
        ]
        key = read(field.key).tokens
        if field.flag:
            tokens = ["not", *key] if field.flag == "no" else key
        else:
            tokens = [*key, ":", *read(field.value).tokens]
        # The keys are the writer's own words, and so may be a lone word that sorts or rates.
        is_stated = field.flag or (field.value[:1].isupper() and not values) or " " in field.value
        role = Role.ASSERTION if is_stated and not _SAYS_NOTHING.issuperset(tokens) else Role.ASIDE
        scope = frozenset(field.record.about) if len(field.record.about) < 100 else frozenset()
        yield Claim(start, end, text, tokens, values, role, Speech(), scope)

    def _rows(self, table: Table) -> Iterator[Claim]:
        count, headings = header_of(table.rows)
        columns = tuple(frozenset(read(heading).terms()) for heading in headings)
        for row in table.rows[count:]:
            self._deadline.check()
            start, end = row[0].start, row[-1].end
            # Each cell stays where it is, with a bar before it.
            text = ""
            for at, cell in enumerate(row):
                text = text.ljust(cell.start - start - bool(at)) + "|" * bool(at) + cell.text
            tokens, values = read(text := blanked(text))
            is_numbered = (
                values and values[0].is_small_count and not text[: values[0].start].strip("| ")
            )
            if is_numbered:
                tokens, values = tokens[1:], values[1:]
            if not _SAYS_NOTHING.issuperset(tokens):
                yield Claim(start, end, text, tokens, values, columns=columns)

    def _prose(self, start: int, end: int, is_data: bool) -> Iterator[Claim]:
        for first, last in split_sentences(self._response, start, end):
            self._deadline.check()
            self._outline.move_to(first)
            sentence = self._response[first:last]
            if LIST_NUMBER.fullmatch(sentence) and self._response[last : last + 1] == " ":
                continue
            text = blanked(sentence).rstrip()
            skipped = opening_length(text)
            claim = self._claim(first + skipped, text[skipped:])
            scope = self._outline.scope_of(claim.tokens, claim.values)
            if is_data or self._is_heading(claim, sentence):
                yield claim._replace(role=Role.ASIDE, scope=scope)
            else:
                yield from (part._replace(scope=scope) for part in self._without_talk(claim))

    def _claim(self, start: int, text: str) -> Claim:
        tokens, values = read(text)
        if _SAYS_NOTHING.issuperset(tokens):
            return Claim(start, start + len(text), text, tokens, values, Role.ASIDE)
        speech = self._speech.judge(text, tokens)
        bar = _IS_CLEARLY_TALK if _REPORTS.match(text) or _DESCRIBES.match(text) else IS_TALK
        is_talk = speech.talk >= bar or (speech.talk >= _MAY_BE_TALK and is_refusal(text))
        if is_talk and _REFERS_TO_A_NAME.search(text):  # which may be invented
            is_talk, speech = False, Speech()
        role = Role.ASIDE if is_talk or is_question(text) else Role.ASSERTION
        return Claim(start, start + len(text), text, tokens, values, role, speech)

    def _is_heading(self, claim: Claim, sentence: str) -> bool:
        if not (sentence.startswith("#") or claim.text.endswith(":")):
            return False
        return len(claim.tokens) <= _LONGEST_HEADING or bool(_LEAD_IN.search(claim.text))

    def _without_talk(self, sentence: Claim) -> list[Claim]:
        """A claim cannot hide behind an apology or a question, nor is it blamed for their words."""
        if _MAY_MIX_TALK.isdisjoint(sentence.tokens):
            return [sentence]
        breaks = [match.span() for match in _CLAUSE_BREAK.finditer(sentence.text)]
        if not breaks or (is_question(sentence.text) and _ASKS.match(sentence.text)):
            return [sentence]
        starts = [0, *[end for _, end in breaks]]
        ends = [*[start for start, _ in breaks], len(sentence.text)]
        clauses = [
            self._claim(sentence.start + start, sentence.text[start:end])
            for start, end in zip(starts, ends, strict=True)
        ]
        asserting = [at for at, clause in enumerate(clauses) if clause.role is Role.ASSERTION]
        if not asserting:
            return clauses
        first, last = asserting[0], asserting[-1]
        if (first, last) == (0, len(clauses) - 1):
            return [sentence._replace(role=Role.ASSERTION)]
        middle = clauses[first]
        if last > first:
            middle = self._claim(middle.start, sentence.text[starts[first] : ends[last]])
        return [*clauses[:first], middle._replace(role=Role.ASSERTION), *clauses[last + 1 :]]
