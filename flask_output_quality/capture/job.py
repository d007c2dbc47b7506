"""Scoring one captured call, so that it gets its entries exactly once whoever finishes first."""

import threading
from dataclasses import replace
from functools import partial

from ..audit.entry import new_event_id
from ..context_text import context_text
from ..deadline import BudgetExceeded, Deadline
from ..formats import DEFAULT_PROVIDERS, Answer, Exchange, Limits, RawCall, provider_for
from ..kept_text import Texts
from ..recorder import Origin, Outcome
from ..runtime import Runtime
from ..scoring.result import Scores, join_premise
from .annotations import Annotations


class Job:
    def __init__(
        self, runtime: Runtime, limits: Limits, origin: Origin, annotations: Annotations
    ) -> None:
        self.event_id = new_event_id()
        self.outcomes: list[Outcome] = []
        self._runtime = runtime
        self._limits = limits
        self._origin = origin
        self._annotations = annotations
        self._exchange: Exchange | None = None
        self._results: dict[int, tuple[Scores, Texts] | str] = {}
        self._settling = threading.Lock()
        self._settled = False

    def run(self, call: RawCall, deadline: Deadline) -> None:
        """On the pool."""
        runtime = self._runtime
        unfinished = "error"
        with runtime.guard("scoring"):
            try:
                deadline.check()
                self._exchange = exchange = runtime.formats.read(call, self._limits, deadline)
                if exchange is None:
                    self._settled = True
                    return
                for index, answer in enumerate(exchange.answers):
                    self._score(index, exchange, answer, deadline)
            except BudgetExceeded:
                unfinished = "timeout"
        with runtime.guard("logging"):
            self.settle(call, unfinished)
            self.announce()

    def settle(self, call: RawCall, unfinished: str) -> None:
        """Logs what there is by now; what has no scores yet is skipped as `unfinished`."""
        with self._settling:
            if self._settled:
                return
            self._settled = True
            exchange = self._exchange or self._runtime.formats.glance(call)
            if exchange is None:
                return
            recorder = self._runtime.recorder
            for index, answer in enumerate(exchange.answers):
                event_id = new_event_id() if index else self.event_id
                origin = self._origin_of(exchange, answer, index)
                result = self._results.get(index, unfinished)
                self.outcomes.append(
                    recorder.skipped(event_id, origin, result)
                    if isinstance(result, str)
                    else recorder.scored(event_id, origin, *result)
                )
            recorder.store(self.outcomes)

    def announce(self) -> None:
        self._runtime.recorder.announce(self.outcomes)

    def _score(self, index: int, exchange: Exchange, answer: Answer, deadline: Deadline) -> None:
        if exchange.problem or not answer.text.strip():
            self._results[index] = exchange.problem or "no_text"
            return
        conversation = answer.conversation or exchange.conversation
        context = join_premise(conversation.context, context_text(self._annotations.context))
        question = context_text(self._annotations.question) or conversation.question
        texts = Texts(join_premise(conversation.prompt, context), question, answer.text)
        keep = partial(self._keep, index, texts)
        scorer = self._runtime.scorer(self._runtime.settings.current.profile)
        scores = scorer.score(
            *(conversation.prompt, answer.text, context, question),
            history=conversation.history,
            deadline=deadline,
            on_heuristic=keep,
        )
        deadline.check()
        keep(scores)

    def _keep(self, index: int, texts: Texts, scores: Scores) -> None:
        self._results[index] = (scores, texts)

    def _origin_of(self, exchange: Exchange, answer: Answer, index: int) -> Origin:
        annotations = self._annotations
        model = annotations.model_id or exchange.model
        provider = (
            annotations.provider
            or provider_for(str(model), self._runtime.options.providers or {})
            or provider_for(str(model), DEFAULT_PROVIDERS)
            or exchange.vendor
        )
        details: dict[str, str | int | bool | None] = {
            "format": exchange.format,
            "streamed": exchange.streamed,
            "choice": index if len(exchange.answers) > 1 else None,
            "refusal": answer.refusal,
            "finish_reason": answer.finish_reason,
            "input_tokens": exchange.input_tokens,
            "output_tokens": exchange.output_tokens,
            "response_id": exchange.response_id,
            "request_id": self._origin.details.get("request_id") or exchange.response_id,
        }
        return replace(self._origin, model_id=model, provider=provider, details=details)
