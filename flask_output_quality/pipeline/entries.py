"""Makes the audit entry of one judged choice."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple

from flask_output_quality._util.shield import Shield
from flask_output_quality._util.times import to_text
from flask_output_quality.audit.entry import (
    FAILED,
    RESPONSE,
    Draft,
    clean_name,
    is_sampled,
    new_event_id,
)
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.formats import FILTER_STATUSES, Answer, Exchange, known_provider
from flask_output_quality.formats.usage import Usage
from flask_output_quality.scoring import Evidence, Scores
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.settings.table import Options
from flask_output_quality.storage.log.log_store import Pending

from .assessment import ChoiceResult
from .conversation_fields import about_the_conversation
from .kept_text import Asked, text_to_keep
from .model_catalogue import KnownModel, ModelCatalogue
from .origin import Origin
from .prices import list_cost, own_cost
from .redaction import Redactor

_EVIDENCE_FIELDS = fields(Evidence)


class NewEntry(NamedTuple):
    pending: Pending
    assessment: ChoiceResult
    #: The judged scores that are under their thresholds.
    flagged: list[str]
    trace_context: Any

    @property
    def draft(self) -> Draft:
        return self.pending.draft


class EntryMaker:
    def __init__(
        self,
        options: Options,
        settings: LiveSettings,
        keys: KeyRing,
        shield: Shield,
        redactor: Callable[[], Redactor | None],
    ) -> None:
        self._options = options
        self._settings = settings
        self._keys = keys
        self._shield = shield
        self._redactor = redactor
        self._models = ModelCatalogue(options)

    def make(
        self, exchange: Exchange, index: int, origin: Origin, assessment: ChoiceResult
    ) -> NewEntry:
        """This may run the host's redactor, and so belongs within the time budget."""
        event_id = new_event_id() if index else origin.event_id
        org_id = clean_name(origin.org_id)
        wire_name = self._wire_name(exchange, origin, org_id)
        model = self._models.look_up(wire_name)
        quality = {
            "profile": self._settings.current.profile,
            "wire_model": None if model.name == wire_name else wire_name,
            "sampled_out": origin.sampled_out or None,
            "outcome": _outcome(exchange, index, origin, assessment),
            **_about_the_call(exchange, index, origin),
            **about_the_conversation(exchange, index, origin, self._keys),
            **self._about_usage(exchange, origin, wire_name, model),
            **self._about_tags(origin),
            **_about_the_assessment(assessment, exchange.answers[index]),
        }
        sample, scores = assessment.sample, assessment.reply_scores
        flagged = self._flagged(org_id, scores)
        asked = Asked(exchange.conversation.model, origin.context)
        content, quality["text_status"] = self._keep_text(assessment, asked, flagged, event_id)
        quality = {key: value for key, value in quality.items() if value is not None}

        metadata: dict[str, Any] = {"quality": quality}
        if sample and scores:
            quality["reply_digest"] = self._keys.reply_digest(event_id, sample.response)
            metadata["output_scores"] = scores.output_scores()
        elif exchange.only_error:
            quality |= {"status": origin.status}
        else:
            metadata["scoring_skipped"] = assessment.skipped
        draft = Draft(
            event_id,
            FAILED if exchange.only_error else RESPONSE,
            to_text(origin.timestamp),
            org_id,
            clean_name(model.name),
            clean_name(origin.provider or model.provider or exchange.vendor),
            metadata,
        )
        return NewEntry(Pending(draft, content), assessment, flagged, origin.trace_context)

    def _wire_name(self, exchange: Exchange, origin: Origin, org_id: str) -> str:
        if origin.model_id is not None:
            return clean_name(origin.model_id)
        name, seen = clean_name(exchange.model), self._models.seen_by(org_id)
        if exchange.only_error or origin.status in FILTER_STATUSES:
            return seen.name_of_failure(name)
        seen.note_answer(clean_name(exchange.conversation.model), name)
        return name

    def _about_usage(
        self, exchange: Exchange, origin: Origin, wire_name: str, model: KnownModel
    ) -> dict[str, Any]:
        usage = exchange.usage
        if origin.input_tokens is not None:
            usage = usage._replace(input=origin.input_tokens)
        if origin.output_tokens is not None:
            usage = usage._replace(output=origin.output_tokens)
        cost = None
        if usage.input is not None and usage.output is not None:
            with self._shield("pricing"):
                cost = _cost(exchange, origin, wire_name, model, usage)
        return {
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "cached_input_tokens": usage.cache_read or None,
            "cache_write_tokens": usage.cache_write or None,
            "cost": cost,
        }

    def _about_tags(self, origin: Origin) -> dict[str, Any]:
        tags = dict(origin.tags)
        reported = {key: tags[key] for key in self._options.tags if key in tags}
        return {"tags": tags or None, "reported_tags": reported or None}

    def _flagged(self, org_id: str, scores: Scores | None) -> list[str]:
        if scores is None:
            return []
        thresholds = self._settings.for_org(org_id).thresholds()
        return [metric for metric, score in scores.judged().items() if score < thresholds[metric]]

    def _keep_text(
        self, assessment: ChoiceResult, asked: Asked, flagged: list[str], event_id: str
    ) -> tuple[str | None, str | None]:
        """The text to keep, if any, and what the entry is to say of it."""
        wanted, sample, scores = self._options.store_content, assessment.sample, assessment.scores
        if wanted == "none" or not (sample and scores):
            return None, None
        # A leaked secret is the last thing that should cause its own keeping.
        failed = [name for name, passed in scores.checks.items() if not passed]
        is_suspect = bool(flagged) or (bool(failed) and "secret" not in failed)
        if assessment.skipped and not is_suspect:
            return None, None
        is_drawn = "secret" not in failed and is_sampled(event_id, self._options.store_sample)
        if wanted == "flagged" and not (is_suspect or is_drawn):
            return None, "not_flagged"
        with self._shield("the redactor"):
            kept = text_to_keep(sample, asked, scores.evidence, self._redactor())
            return kept, "kept"
        return None, "redactor_failed"


def _outcome(exchange: Exchange, index: int, origin: Origin, assessment: ChoiceResult) -> str:
    if exchange.only_error:
        return "failed"
    if exchange.problem == "incomplete":
        return "abandoned" if origin.client_left and not exchange.has_error else "failed"
    ending = exchange.answers[index].ending
    declined_in_words = (scores := assessment.reply_scores) and scores.refusal
    return "refused" if ending == "answered" and declined_in_words else ending


def _cost(
    exchange: Exchange, origin: Origin, wire_name: str, model: KnownModel, usage: Usage
) -> float | None:
    if model.price is not None:
        return own_cost(model.price, usage)
    if exchange.vendor == "ollama":
        return None
    # Any server may speak OpenAI's API, and open weights cost what their host asks.
    by_format = None if exchange.vendor == "openai" else exchange.vendor
    for provider in (origin.provider or model.provider, known_provider(wire_name), by_format):
        if provider:
            cost = list_cost(
                str(provider), wire_name, usage, exchange.service_tier, origin.timestamp
            )
            if cost is not None:
                return cost
    return None


def _about_the_call(exchange: Exchange, index: int, origin: Origin) -> dict[str, Any]:
    answer = exchange.answers[index]
    return {
        "format": exchange.format,
        "streamed": exchange.streamed or origin.streamed,
        "choice": index if len(exchange.answers) > 1 else None,
        "refusal": answer.refusal,
        "finish_reason": _cleaned(answer.finish_reason),
        "request_unread": exchange.request_unread,
        "response_id": _cleaned(exchange.response_id),
        "request_id": _cleaned(origin.request_id or exchange.response_id),
        "latency_ms": origin.latency_ms,
        "first_chunk_ms": origin.first_chunk_ms,
    }


def _about_the_assessment(assessment: ChoiceResult, answer: Answer) -> dict[str, Any]:
    if (scores := assessment.scores) is None:
        return {}
    about: dict[str, Any] = {
        "checks": dict(scores.checks),
        "evidence": [_evidence(piece, answer) for piece in scores.evidence],
    }
    if not assessment.skipped:
        about |= {
            "profile": scores.profile,
            "profile_version": scores.profile_version,
            "has_context": scores.has_context,
            "refusal": scores.refusal,
            "not_judged": dict(scores.not_judged),
            "judged_by": dict(scores.judged_by) or None,
        }
    return about


def _evidence(piece: Evidence, answer: Answer) -> dict[str, Any]:
    """With offsets into the reply as it was sent, reasoning and all, to fit the host's record."""
    described = {field.name: getattr(piece, field.name) for field in _EVIDENCE_FIELDS}
    if piece.end:
        described["start"], described["end"] = answer.span_as_sent(piece.start, piece.end)
    return {name: value for name, value in described.items() if value not in (None, ())}


def _cleaned(name: object) -> str | None:
    return clean_name(name) if name else None
