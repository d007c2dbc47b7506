"""One choice of a reply, while its pieces come in."""

from dataclasses import dataclass, field
from typing import Literal

from .exchange import Answer, Ending, ToolCall
from .finish_reasons import Meaning
from .json_values import JsonObject, as_json
from .reasoning import without_reasoning

_BREAK = "\n\n"
_ENDINGS: dict[Meaning, Ending] = {
    "paused": "tool_call",
    "truncated": "truncated",
    "filtered": "filtered",
    "refused": "refused",
    "abnormal": "failed",
}


@dataclass(slots=True)
class PendingCall:
    """A tool call, whose arguments come parsed or as pieces of text."""

    name: str
    call_id: str = ""
    parsed: JsonObject | list[object] | None = None
    pieces: list[str] = field(default_factory=list)
    # The tool takes free text in place of JSON.
    takes_text: bool = False

    def add_arguments(self, arguments: object) -> None:
        if isinstance(arguments, dict | list):
            self.parsed = arguments
        elif piece := as_json(arguments):
            self.pieces.append(piece)

    def tool_call(self) -> ToolCall:
        text = _joined(self.pieces)
        if self.takes_text:
            return ToolCall(self.name, as_json({"input": text}))
        return ToolCall(self.name, text or as_json(self.parsed) or "{}")


@dataclass(slots=True)
class Choice:
    pieces: list[str] = field(default_factory=list)
    finish_reason: str | None = None
    meaning: Meaning = "normal"
    withheld: Literal["refused", "filtered"] | None = None
    calls: list[PendingCall] = field(default_factory=list)
    # By the number that a stream's later events give them.
    numbered_calls: dict[int, PendingCall] = field(default_factory=dict)
    # It holds something that is neither text nor a call of a named tool.
    other_output: Literal["answered", "tool_call"] | None = None

    def add_break(self) -> None:
        if self.pieces and not self._ends_in_break():
            self.pieces += ["", _BREAK]  # no text is ever empty, so the pair marks it as ours

    def answer(self) -> Answer:
        if self.withheld:
            return Answer("", self.finish_reason, True, ending=self.withheld)
        pieces = self.pieces[:-2] if self._ends_in_break() else self.pieces
        text, cuts = without_reasoning(_joined(pieces))
        text = "" if text.isspace() else text
        return Answer(
            text,
            self.finish_reason,
            tool_calls=tuple(call.tool_call() for call in self.made_calls()),
            ending=self.ending(bool(text)),
            cuts=cuts,
        )

    def made_calls(self) -> list[PendingCall]:
        """Some servers send a blank call with every plain answer."""
        return [
            call
            for call in self.calls
            if call.name or call.parsed or "".join(call.pieces).strip() not in ("", "{}", "null")
        ]

    def ending(self, has_text: bool) -> Ending:
        if ending := _ENDINGS.get(self.meaning):
            return ending
        if self.made_calls():
            return "tool_call"
        return self.other_output or ("answered" if has_text else "empty")

    def _ends_in_break(self) -> bool:
        return self.pieces[-2:] == ["", _BREAK]


def _joined(pieces: list[str]) -> str:
    text = "".join(pieces)
    if len(pieces) > 1 and not text.isascii():
        # A server that counts in UTF-16 can end a chunk between the halves of an emoji.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return text
