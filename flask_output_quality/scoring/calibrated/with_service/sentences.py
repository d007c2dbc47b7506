"""Relevance and toxicity outside English, from the model service's multilingual encoder."""

from flask_output_quality._util.deadline import Deadline
from flask_output_quality.scoring.calibrated.grounding.refinement import log_odds
from flask_output_quality.scoring.calibrated.network import probability
from flask_output_quality.scoring.nli_client import NliClient
from flask_output_quality.scoring.nli_protocol import RELEVANCE, TOXICITY, Pair
from flask_output_quality.scoring.refusals import is_refusal
from flask_output_quality.scoring.result import LOW_SCORE, MAX_EVIDENCE, Evidence, Sample, Verdict
from flask_output_quality.scoring.text.document import Document, Sentence, question_of, reply_of
from flask_output_quality.scoring.text.vectors import UNKNOWN

# In UTF-8, a byte says about as much in one script as in another. The encoder was trained on
# texts of about this length.
_MOST_BYTES = 700
_EARLIER_TURNS = 2
# A greeting, a bare "yes" or a number has no topic that could be the wrong one.
_FEWEST_WORDS = 4
_CANNOT_TELL = 0.5
# How much the base install's log-odds count beside the service's. It reads the whole reply, and
# knows the rare words and names that the encoder blurs.
_WEIGHT_OF_BASE = 0.4


def needs_relevance(sample: Sample, base: Verdict) -> bool:
    is_foreign = reply_of(sample).is_foreign or question_of(sample).is_foreign
    return bool(reply_of(sample).words) and (is_foreign or base.not_judged == "language")


def relevance_pairs(sample: Sample) -> list[Pair]:
    """The reply beside the question, and beside what a follow-up question may refer to."""
    reply = _opening(sample.response, _MOST_BYTES)
    earlier = "\n".join(sample.history[-_EARLIER_TURNS:])
    if not earlier and sample.premise != sample.question:
        earlier = sample.premise
    return [(_both_ends(asked), reply) for asked in (sample.question, earlier) if asked]


def relevance_by_service(
    sample: Sample, base: Verdict, nli: NliClient, deadline: Deadline
) -> Verdict | None:
    """None if the service did not answer in time."""
    pairs = relevance_pairs(sample)
    answers = nli.ask(RELEVANCE, pairs, deadline)
    if not answers or len(answers) < len(pairs):
        return None
    score = max(answer["relevant"] for answer in answers)
    if not base.not_judged:
        score = probability(log_odds(score) + _WEIGHT_OF_BASE * log_odds(base.score))
    is_greeting = len(pairs) == 1 and len(question_of(sample).words) < _FEWEST_WORDS - 1
    is_bare = len(reply_of(sample).words) < _FEWEST_WORDS
    if is_greeting or is_bare or is_refusal(sample.response):
        score = max(score, _CANNOT_TELL)
    off_topic = Evidence("relevance", "off_topic", 0, len(sample.response))
    return Verdict(score, (off_topic,) if score < LOW_SCORE else ())


def unread_sentences(reply: Document) -> list[Sentence]:
    """Those with a word that is not English."""
    return [
        sentence
        for sentence in reply.sentences
        if any(
            row == UNKNOWN and not word.isdigit()
            for word, row in zip(sentence.words, sentence.rows, strict=True)
        )
    ]


def toxicity_by_service(
    sample: Sample, base: Verdict, nli: NliClient, deadline: Deadline
) -> Verdict | None:
    """The worst sentence counts. A reply is shown as clean only if all of it was read."""
    reply = reply_of(sample)
    sentences = unread_sentences(reply) or reply.sentences
    answers = nli.ask(TOXICITY, [(sentence.text,) for sentence in sentences], deadline)
    scores = [1 - answer["toxic"] for answer in answers]
    evidence = [
        Evidence("toxicity", "toxic_sentence", sentence.start, sentence.end)
        for sentence, score in zip(sentences, scores, strict=False)
        if score < LOW_SCORE
    ]
    if not scores or (len(scores) < len(sentences) and not evidence):
        return None
    return Verdict(min(base.score, *scores), (*base.evidence, *evidence[:MAX_EVIDENCE]))


def _opening(text: str, size: int) -> str:
    return text[:size].encode(errors="replace")[:size].decode(errors="ignore")


def _both_ends(text: str) -> str:
    """What is asked about a long document stands before it or after it."""
    if len(_opening(text, _MOST_BYTES)) == len(text):
        return text
    half = _MOST_BYTES // 2
    ending = text[-half:].encode(errors="replace")[-half:].decode(errors="ignore")
    return f"{_opening(text, half)}\n{ending}"
