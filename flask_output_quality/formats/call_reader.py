"""Reads one call. Its request and its reply are recognised apart, since gateways translate."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Literal

from flask_output_quality._util.deadline import Deadline

from . import framing
from .apis import BUILT_IN
from .closing_fields import add_closing_fields
from .compression import as_utf8, decompress
from .conversation_builder import ConversationBuilder
from .exchange import (
    Answer,
    Conversation,
    Demands,
    Exchange,
    Limits,
    RawCall,
    TooLarge,
    ToolCall,
    identifiers_in,
)
from .finish_reasons import FILTER_STATUSES, is_filter_error
from .json_text import parse
from .json_values import JsonObject
from .peek import Peek
from .reference_text import ToolText, reference_text
from .reply_builder import ReplyBuilder
from .synthetic_bodies import BareMessage
from .wire_format import WireFormat

_PEEK_EVENTS = 32


@dataclass(frozen=True, slots=True)
class PathHint:
    """What a path says: the order to try formats in, and perhaps a format and a model."""

    candidates: tuple[WireFormat, ...]
    format: WireFormat | None = None
    model: str | None = None


class CallReader:
    def __init__(
        self,
        call: RawCall,
        route: PathHint,
        deadline: Deadline,
        on_error: Callable[[Exception], None],
        tool_text: ToolText = reference_text,
    ) -> None:
        self._call = call
        self._route = route
        self._deadline = deadline
        self._on_error = on_error
        self._tool_text = tool_text
        self._reply = ReplyBuilder(deadline)
        self._reply_format: WireFormat | None = None
        self._streamed = False
        self._is_filter_error = False

    def whole(self, limits: Limits) -> Exchange | None:
        try:
            return self._whole(limits)
        except TooLarge:
            exchange = CallReader(self._call, self._route, self._deadline, self._on_error).peek()
            if exchange:
                exchange.problem = "too_large"
            return exchange

    def _whole(self, limits: Limits) -> Exchange | None:
        call = self._call
        if not call.has_error_status():
            data = self._plain(call.reply_body, call.reply_encoding, limits.reply_bytes)
            self._read_reply(self._split(data, limits.json_depth))
            if self._is_no_answer():
                return None
        try:
            request = self._request(limits)
        except TooLarge:
            return self._reply_alone("too_large")
        if request is None:
            return self._reply_alone("unrecognised")
        request_format, conversation = self._read_request(request)
        if self._holds_only_an_error():
            return self._failure(request_format, conversation)
        cut_short = not call.ended or (self._streamed and not data.strip())
        if not self._reply_format and not (cut_short and self._shows_a_call(conversation)):
            return None
        conversation.extend(self._reply.retrieved)
        exchange = self._answered(request_format, conversation.build())
        take_forced_calls_as_text(exchange)
        return request_format.revise(exchange, request)

    def _request(self, limits: Limits) -> JsonObject | None:
        call = self._call
        data = self._plain(call.request_body, call.request_encoding, limits.request_bytes)
        request = parse(as_utf8(data), limits.json_depth)
        return request if isinstance(request, dict) and self._first(request, True) else None

    def _reply_alone(self, why: Literal["too_large", "unrecognised"]) -> Exchange | None:
        """Nothing that a client does to its request may keep a model's reply out of the log."""
        peeked = CallReader(self._call, self._route, self._deadline, self._on_error).peek()
        if not self._reply_format or self._holds_only_an_error():
            if peeked and not self._holds_only_an_error():
                peeked.problem = "too_large" if why == "too_large" else "incomplete"
            return peeked
        asked = peeked.conversation if peeked else Conversation()
        exchange = self._answered(self._reply_format, asked)
        exchange.request_unread = why
        return exchange

    def _answered(self, fallback: WireFormat, conversation: Conversation) -> Exchange:
        exchange = self._exchange(fallback, conversation, self._reply.answers())
        if not self._reply_format or not self._reply.is_whole():
            exchange.problem = "incomplete"
        return exchange

    def _is_no_answer(self) -> bool:
        """The caller's own error, or a job in the background that has only been taken."""
        if self._call.status in FILTER_STATUSES:
            return not self._is_filter_error
        return self._reply.is_pending and not self._reply.has_output()

    def peek(self) -> Exchange | None:
        call = self._call
        request = Peek(call.request_body, call.request_encoding)
        conversation = ConversationBuilder()
        if request_format := self._first(outline := request.outline(), of_request=True):
            try:
                request_format, conversation = self._read_request(outline)
            except Exception as error:  # a call that a format fails on still needs its entry
                self._on_error(error)
        conversation.model = conversation.model or outline.get("model")
        conversation.identifiers = identifiers_in(outline)
        may_be_asked = request_format is not None or request.is_partial
        if call.has_error_status():
            return self._failure(request_format, conversation) if may_be_asked else None
        reply = Peek(call.reply_body, call.reply_encoding)
        self._peek_at_reply(reply)
        if self._is_no_answer():
            return None
        if self._holds_only_an_error():
            is_call = may_be_asked or self._reply_format or self._is_filter_error
            return self._failure(request_format, conversation) if is_call else None
        wire_format = self._reply_format
        if not wire_format and may_be_asked and (reply.is_partial or not call.ended):
            likely_format = self._route.format or request_format
            wire_format = likely_format if self._shows_a_call(conversation) else None
        if not wire_format:
            return None
        first = self._reply.answers()[0]
        answer = Answer("", first.finish_reason, first.refusal, ending=first.ending)
        exchange = self._exchange(wire_format, conversation.without_text(), (answer,))
        if reply.is_partial:
            add_closing_fields(exchange, reply)
        return exchange

    def _peek_at_reply(self, reply: Peek) -> None:
        try:
            events = self._split(reply.start, reply.DEPTH)
            self._read_reply(islice(events, _PEEK_EVENTS))
            if reply.is_partial and not self._reply_format and not self._streamed:
                outline = reply.outline()
                self._reply.identify(outline.get("model"))
                self._read_reply(iter([outline]))
            reply.is_partial |= next(events, None) is not None
        except TooLarge:
            reply.is_partial = True
        except Exception as error:
            self._on_error(error)

    def _holds_only_an_error(self) -> bool:
        has_no_output = self._reply.failed and not self._reply.has_output()
        return self._call.has_error_status() or self._is_filter_error or has_no_output

    def _failure(
        self, request_format: WireFormat | None, conversation: ConversationBuilder
    ) -> Exchange | None:
        """With no reply to go by, the request or the path has to show that this is an LLM call."""
        wire_format = self._route.format or request_format or self._reply_format
        is_call = wire_format not in BUILT_IN or self._shows_a_call(conversation)
        if not wire_format or not (is_call or self._reply_format):
            return None
        asked = conversation.without_text()
        # They place the call in its conversation.
        asked.turns = tuple(replace(turn, start=None) for turn in conversation.build().turns)
        exchange = self._exchange(wire_format, asked, (Answer(ending="empty"),))
        exchange.model = asked.model or exchange.model
        if self._call.described and not self._route.format:
            exchange.format, exchange.vendor = BareMessage.name, BareMessage.vendor
        if self._is_filter_error:
            exchange.answers = (Answer("", "content_filter", refusal=True, ending="filtered"),)
            return exchange
        exchange.only_error = exchange.has_error = True
        exchange.problem = "incomplete"
        return exchange

    def _shows_a_call(self, conversation: ConversationBuilder) -> bool:
        return self._route.format is not None or conversation.has_turns

    def _exchange(
        self, fallback: WireFormat, conversation: Conversation, answers: tuple[Answer, ...]
    ) -> Exchange:
        reply, wire_format = self._reply, self._reply_format or fallback
        conversation.model = conversation.model or self._route.model
        return Exchange(
            format=wire_format.name,
            vendor=wire_format.vendor,
            conversation=conversation,
            answers=answers,
            model=reply.model or conversation.model,
            streamed=self._streamed,
            usage=reply.usage,
            service_tier=reply.service_tier,
            response_id=reply.response_id,
            has_error=reply.failed,
        )

    def _plain(self, body: bytes | None, encoding: str, most_bytes: int) -> bytes:
        self._deadline.check()
        if body is None or len(body) > most_bytes:
            raise TooLarge
        if encoding:
            body = decompress(body, encoding, most_bytes, self._deadline)
            if len(body) > most_bytes:
                raise TooLarge
        return body

    def _split(self, data: bytes, most_depth: int) -> Iterator[JsonObject]:
        content_type = self._call.reply_content_type
        events, self._streamed = framing.split(data, content_type, most_depth, self._deadline)
        return events

    def _read_reply(self, events: Iterator[JsonObject]) -> None:
        reply = self._reply
        if not self._streamed:
            start = list(islice(events, 2))
            if len(start) == 1:
                if wire_format := self._first(start[0], of_request=False):
                    self._reply_format = wire_format
                    wire_format.read_reply(start[0], reply)
                    reply.end()
                is_error = self._call.status in FILTER_STATUSES or self._is_error(start[0])
                if is_error and not reply.has_output():
                    self._note_error(start[0])
                return
            self._streamed = bool(start)
            events = chain(start, events)
        for event in events:
            if event is framing.DONE:
                reply.end()
                continue
            if self._is_error(event):
                self._note_error(event)
            self._reply_format = self._reply_format or self._first(event, of_request=False)
            if self._reply_format:
                self._reply_format.read_event(event, reply)

    def _note_error(self, body: JsonObject) -> None:
        self._reply.fail()
        self._is_filter_error |= is_filter_error(body)

    def _is_error(self, body: JsonObject) -> bool:
        if body.get("error") or "error" in (
            body.get("type"),
            body.get("object"),
            body.get("event_type"),
        ):
            return True
        named = self._route.format
        return not self._reply_format and named is not None and named.recognises_error(body)

    def _read_request(self, body: JsonObject) -> tuple[WireFormat, ConversationBuilder]:
        """Where formats that read differently all know the body, the most text found wins."""
        settled = self._reply_format
        if settled and settled is not self._route.format and settled in BUILT_IN:
            settled = None
        if settled and self._recognises(settled, body, of_request=True):
            candidates = [settled]
        else:
            order = sorted(self._route.candidates, key=lambda f: f is not self._reply_format)
            candidates = [f for f in order if self._recognises(f, body, of_request=True)]
        readings = {}
        for candidate in candidates:
            # The built-in formats of the shape `messages` share one way of reading.
            way = type(candidate).read_request if candidate in BUILT_IN else id(candidate)
            if way not in readings:
                conversation = ConversationBuilder(self._deadline, self._tool_text)
                conversation.model = body.get("model")
                conversation.identifiers = identifiers_in(body)
                candidate.read_request(body, conversation)
                conversation.end_request()
                readings[way] = (candidate, conversation)
        return max(readings.values(), key=lambda reading: reading[1].size())

    def _first(self, body: JsonObject, of_request: bool) -> WireFormat | None:
        for candidate in self._route.candidates:
            if self._recognises(candidate, body, of_request):
                return candidate
        return None

    def _recognises(self, candidate: WireFormat, body: JsonObject, of_request: bool) -> bool:
        try:
            if of_request:
                return candidate.recognises_request(body)
            return candidate.recognises_reply(body)
        except Exception as error:
            self._on_error(error)
            return False


# With other tools beside it, the one that ends an agent's run is known only by its name.
_FINAL_TOOL = re.compile(r"final_?(?:result|answer|response|output)|response_?format", re.I)


def take_forced_calls_as_text(exchange: Exchange) -> None:
    demands = exchange.conversation.demands
    if demands.must_call:
        for answer in exchange.answers:
            given = [_readable(call) for call in answer.tool_calls if _is_the_answer(call, demands)]
            answer.text = "\n\n".join(filter(None, [answer.text, *given]))


def _is_the_answer(call: ToolCall, demands: Demands) -> bool:
    choices = demands.allowed_tools or demands.tools or ()
    is_forced = len(choices) == 1 and call.name in choices
    return is_forced or _FINAL_TOOL.match(call.name) is not None


def _readable(call: ToolCall) -> str:
    """The same for every provider: some send the arguments parsed, and some escape each accent."""
    with suppress(ValueError, RecursionError):
        arguments = json.loads(call.arguments)
        return json.dumps(arguments, ensure_ascii=False) if arguments else ""
    return call.arguments
