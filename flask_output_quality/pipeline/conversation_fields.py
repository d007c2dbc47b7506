"""What an entry says of its call's conversation, its user and its tools. None of it is text."""

import hashlib
import re
from collections import deque
from collections.abc import Sequence
from typing import Any

from flask_output_quality.audit.entry import clean_name
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.formats import Answer, Exchange
from flask_output_quality.formats.exchange import STATEFUL_FORMATS, Turn
from flask_output_quality.storage.log.conversation_links import LINKS, Links

from .origin import Origin

#: How many of the calls before it may be missing when a call is linked.
_EARLIER_CALLS = 6
_DIGITS = 24
_MOST_TOOLS = 16
# A client or a model can put anything where a name belongs.
_TOOL_NAME = re.compile(r"[\w.:/-]{1,64}", re.ASCII)


def about_the_conversation(
    exchange: Exchange, index: int, origin: Origin, keys: KeyRing
) -> dict[str, Any]:
    answer, named = exchange.answers[index], exchange.conversation.identifiers
    turns = (answer.conversation or exchange.conversation).turns
    given, user_id = origin.conversation_id or named.conversation, origin.user_id or named.user
    user = keys.user_digest(user_id) if user_id else None
    used = next((t.name for t in reversed(turns) if t.role in ("tool", "tool_call")), None)
    called = [call.name for call in answer.tool_calls[:_MOST_TOOLS]]
    about = {
        "conversation_id": clean_name(given) if given else None,
        "user_digest": user,
        "route": origin.route and clean_name(origin.route),
        "last_tool": used if used and _TOOL_NAME.fullmatch(used) else None,
        "tool_calls": list(filter(_TOOL_NAME.fullmatch, called)) or None,
    }
    if given:
        return about
    new_id = origin.event_id.replace("evt_", "conv_")
    if not turns and not named.previous_response and exchange.format not in STATEFUL_FORMATS:
        return about | {"conversation_id": new_id}
    key = keys.turns_key(clean_name(origin.org_id), user)
    return about | {LINKS: _links(exchange, turns, answer, key, new_id)}


def _links(
    exchange: Exchange, turns: Sequence[Turn], answer: Answer, key: bytes, new_id: str
) -> Links:
    named = []
    if exchange.response_id and exchange.format in STATEFUL_FORMATS:
        named.append(_digest(key, "id", exchange.response_id))
    if previous := exchange.conversation.identifiers.previous_response:
        asked = _digest(key, "id", previous)
        return Links(new_id, asked, [asked], named)
    transcript = _Transcript(key, turns)
    earlier = [transcript.digest(*mark) for mark in reversed(transcript.marks)]
    asked = transcript.digest() if earlier else ""
    # A forced tool's arguments stand as the reply's text, and come back as a tool call.
    is_forced = answer.tool_calls and exchange.conversation.demands.must_call
    if not is_forced:
        transcript.add_words(answer.text)
    transcript.tools += [call.name for call in answer.tool_calls]
    ends = [transcript.digest(), *named] if answer.text or answer.tool_calls else named
    if not (earlier and transcript.last_exchange):
        return Links(new_id, asked, earlier, ends)
    is_final = answer.text and not answer.tool_calls
    this_exchange = _digest(key, "exchange", *transcript.exchange) if is_final else None
    last_exchange = _digest(key, "exchange", *transcript.last_exchange)
    return Links(new_id, asked, earlier, ends, last_exchange, this_exchange)


class _Transcript:
    """A keyed digest of what the user and the model have said, and of the tools that it called.

    System text, documents and tools' results are left out, since apps rewrite them between calls.
    Tools are kept apart from words, since formats put those of one turn in either order.
    """

    def __init__(self, key: bytes, turns: Sequence[Turn]) -> None:
        self._words = words = hashlib.sha256(key)
        self.tools: list[str] = []
        #: The words and the number of tools at each place where an earlier call ended.
        self.marks: deque[tuple[Any, int]] = deque(maxlen=_EARLIER_CALLS)
        #: The latest question with what was answered to it, and the one before.
        self.exchange: list[bytes] = []
        self.last_exchange: list[bytes] = []
        has_spoken = False
        for turn in turns:
            role = turn.role
            if role == "assistant":
                self.add_words(turn.text)
                has_spoken = True
            elif role == "tool_call":
                self.tools.append(turn.name or "")
                has_spoken = True
            elif has_spoken and role in ("user", "tool"):
                self.marks.append((words.copy(), len(self.tools)))
                has_spoken = False
            if role == "user":
                question = b"\0%b\0" % _encoded(turn.text)
                words.update(question)
                self.last_exchange, self.exchange = self.exchange, [question]

    def add_words(self, text: str) -> None:
        """The model's. Clients trim a reply, and join its parts in their own way."""
        words = _encoded(text).translate(None, b" \t\r\n")
        self._words.update(words)
        self.exchange.append(words)

    def digest(self, words: Any = None, tools: int | None = None) -> str:
        """At a mark, which it uses up, or else of all so far."""
        words = words or self._words.copy()
        if names := self.tools[:tools]:
            # A name may have a namespace in the reply that it lacks when it is sent back.
            words.update(_encoded(f"\0{len(names)} {names[-1].rpartition('.')[2]}"))
        return str(words.hexdigest()[:_DIGITS])


def _digest(key: bytes, kind: str, *pieces: str | bytes) -> str:
    whole = b"".join(_encoded(one) if isinstance(one, str) else one for one in (kind, *pieces))
    return hashlib.sha256(key + whole).hexdigest()[:_DIGITS]


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
