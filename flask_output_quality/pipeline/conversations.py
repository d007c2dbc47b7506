"""What an entry says of its call's conversation, its user and its tools. None of it is text."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..audit.entry import clean_name
from ..audit.keys import KeyRing
from ..formats import Answer, Exchange
from ..formats.exchange import Turn
from ..formats.identifiers import STATEFUL_FORMATS
from ..storage.turn_ends import LINKS, Links
from .origin import Origin

#: How many of the calls before it may be missing when a call is linked.
_EARLIER_CALLS = 12
_MOST_TOOLS = 16
# A client or a model can put anything where a name belongs.
_TOOL_NAME = re.compile(r"[\w.:/-]{1,64}", re.ASCII)
_OWN_ROLES = ("assistant", "tool_call")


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
    whole = _Transcript(key)
    earlier = list(whole.read(turns))[::-1][:_EARLIER_CALLS]
    asked, ends = whole.digest(), []
    previous = exchange.conversation.identifiers.previous_response
    if previous:
        earlier = [_Transcript(key, previous).digest()]
        asked = earlier[0]
    reply = [Turn("tool_call", "", call.name) for call in answer.tool_calls]
    # A forced tool's arguments stand as the reply's text, and come back as a tool call.
    if answer.text and not (reply and exchange.conversation.demands.must_call):
        reply.append(Turn("assistant", answer.text))
    if reply and not previous:
        ends.append(whole.after(reply))
    if exchange.response_id and exchange.format in STATEFUL_FORMATS:
        ends.append(_Transcript(key, exchange.response_id).digest())
    links = Links(new_id, asked, earlier, ends)
    questions = [at for at, turn in enumerate(turns) if turn.role == "user"]
    if previous or not earlier or len(questions) < 2:
        return links
    before, last = questions[-2:]
    return links._replace(
        last_exchange=_Transcript(key, "last").after(turns[before:last]),
        this_exchange=_Transcript(key, "last").after([*turns[last:], *reply]) if reply else None,
    )


class _Transcript:
    """A keyed digest of what the user and the model have said, and of the tools that it called.

    System text, documents and tools' results are left out, since apps rewrite them between calls.
    Words and tools are hashed apart, since formats put those of one turn in either order.
    """

    def __init__(self, key: bytes, start: str = "") -> None:
        self._words = hashlib.sha256(key + _encoded(start))
        self._tools = hashlib.sha256()

    def read(self, turns: Sequence[Turn]) -> Iterator[str]:
        """Gives the digest at each place where an earlier call ended."""
        has_spoken = False
        for turn in turns:
            if has_spoken and turn.role in ("user", "tool"):
                yield self.digest()
                has_spoken = False
            has_spoken |= turn.role in _OWN_ROLES
            self._add(turn)

    def after(self, turns: Sequence[Turn]) -> str:
        for turn in turns:
            self._add(turn)
        return self.digest()

    def digest(self) -> str:
        both = self._words.copy()
        both.update(self._tools.digest())
        return both.hexdigest()[:24]

    def _add(self, turn: Turn) -> None:
        if turn.role == "user":
            self._words.update(b"\0%b\0" % _encoded(turn.text))
        elif turn.role == "assistant":  # clients trim a reply, and join its parts in their own way
            self._words.update(_encoded(turn.text).translate(None, b" \t\r\n"))
        elif turn.role == "tool_call":
            self._tools.update(b"%b\0" % _encoded((turn.name or "").rpartition(".")[2]))


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
