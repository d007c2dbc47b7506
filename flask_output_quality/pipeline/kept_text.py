"""The text of an exchange as it is stored, where the operator has asked for that."""

import json
import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

from flask_output_quality.audit.entry import canonical_json
from flask_output_quality.formats.chat_form import chat_demands, chat_messages, chat_tool_call
from flask_output_quality.formats.exchange import Demands, ToolCall, Turn
from flask_output_quality.scoring.result import Evidence, Sample

from .redaction import Redacted, Redactor

#: Characters kept of each of the prompt, the question, the response and the model's other words.
MAX_KEPT = 100_000
_MAX_PASSAGE = 2000
_MAX_NAME = 200
_MAX_TURNS = 500
_EXCERPT = 120


class Asked(NamedTuple):
    """What it takes to ask again, beyond the sample."""

    model: str | None
    #: What the host passed as `context`. It ends the premise.
    context: str | None


def text_to_keep(
    sample: Sample, asked: Asked, evidence: Sequence[Evidence], redactor: Redactor | None
) -> str:
    """JSON, with each piece of evidence and each turn placed anew in the redacted text."""
    limiter = _TextLimiter(sample, redactor)
    tool_calls = [
        {"name": limiter.name(call.name), "arguments": limiter.other_words(call.arguments)}
        for call in sample.tool_calls[:_MAX_TURNS]
    ]
    texts = {
        "prompt": limiter.prompt.text,
        "question": Redacted(sample.question, redactor).text,
        "response": limiter.response.text,
    }
    turns = limiter.turns()
    request = limiter.request(asked.model)
    is_cut = limiter.room < 0 or len(sample.turns) > _MAX_TURNS or request is None
    return canonical_json(
        {
            **{name: text[:MAX_KEPT] for name, text in texts.items()},
            "truncated": is_cut or any(len(text) > MAX_KEPT for text in texts.values()),
            "spans": [limiter.span(piece) for piece in evidence],
            "turns": turns,
            "tool_calls": tool_calls,
            "request": request or {},
            "context_start": limiter.start_of(asked.context) if sample.context_declared else None,
            # Once the text is erased, its digest in the chain cannot confirm a guess at it.
            "salt": secrets.token_hex(16),
        }
    )


def read_kept_text(stored: str) -> dict[str, Any]:
    """For an admin. A turn that lies in the prompt is stored as its place alone."""
    content: dict[str, Any] = {"turns": [], "tool_calls": [], "request": {}, "context_start": None}
    content |= json.loads(stored)
    del content["salt"]
    for turn in content["turns"]:
        if turn["start"] is not None:
            turn["text"] = content["prompt"][turn["start"] : turn.pop("end")]
    return content


def sample_in(content: dict[str, Any], org_id: str) -> Sample:
    """As much of the sample as grounding reads."""
    tools = [tool["function"] for tool in content["request"].get("tools", ())]
    demands = Demands(
        {tool["name"]: tool.get("parameters") for tool in tools} or None,
        tool_descriptions={tool["name"]: tool.get("description", "") for tool in tools},
    )
    turns = tuple(Turn(t["role"], t["text"], t["name"], t["start"]) for t in content["turns"])
    texts = (content["prompt"], content["response"], content["question"])
    return Sample(*texts, turns=turns, demands=demands, org_id=org_id)


def excerpt_of(content: dict[str, Any] | None) -> dict[str, Any] | None:
    """For a list: the start of the question, and the words of the reply that are doubted."""
    if content is None:
        return None
    doubted = [
        {"dimension": span["dimension"], "kind": span["kind"], "text": _start_of(words)}
        for span in content["spans"]
        if (words := content["response"][span["start"] : span["end"] or 0])
    ]
    return {"question": _start_of(content["question"]), "doubted": doubted}


def _start_of(text: str) -> str:
    words = " ".join(text[: 4 * _EXCERPT].split())
    return words if len(words) <= _EXCERPT else f"{words[: _EXCERPT - 1]}…"


def why_no_text(metadata: dict[str, Any]) -> str:
    quality = metadata.get("quality", {})
    if "content_digest" in quality or quality.get("text_status") == "kept":
        return "removed"
    return str(quality.get("text_status", "not_kept" if "output_scores" in metadata else "no_text"))


class _TextLimiter:
    """Whole texts are redacted before anything is cut from them: half a secret may go unnoticed."""

    def __init__(self, sample: Sample, redactor: Redactor | None) -> None:
        self._sample = sample
        self._redactor = redactor
        self.prompt = Redacted(sample.premise, redactor)
        self.response = Redacted(sample.response, redactor)
        self.room = MAX_KEPT

    def name(self, name: str | None) -> str | None:
        return name and Redacted(name, self._redactor).text[:_MAX_NAME]

    def other_words(self, text: str) -> str:
        room = max(0, self.room)
        self.room -= len(text)
        return Redacted(text, self._redactor).text[:room] if room else ""

    def start_of(self, context: str | None) -> int:
        end = len(self._sample.premise)
        return self.prompt.span(end - len(context or ""), end)[0]

    def request(self, model: str | None) -> dict[str, Any] | None:
        """All of an OpenAI chat request but its messages. None if that is too long to keep."""
        demands = chat_demands(self._sample.demands)
        text = json.dumps(demands, ensure_ascii=False)
        if len(text) > MAX_KEPT:
            return None
        # Python reads NaN in a client's JSON, and the log takes none.
        demands = json.loads(text, parse_constant=lambda _: None)
        return {"model": self.name(model), **self._redacted(demands)}

    def _redacted(self, value: Any) -> Any:
        if self._redactor and isinstance(value, dict):
            return {key: self._redacted(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._redacted, value))
        return Redacted(value, self._redactor).text if isinstance(value, str) else value

    def turns(self) -> list[dict[str, Any]]:
        """Where there is no room for all, the latest are kept."""
        kept: list[dict[str, Any]] = []
        for turn in reversed(self._sample.turns[-_MAX_TURNS:]):
            about = {"role": turn.role, "name": self.name(turn.name)}
            if turn.start is None:
                kept.append(about | {"start": None, "text": self.other_words(turn.text)})
            else:
                start, end = self.prompt.span(turn.start, turn.start + len(turn.text))
                kept.append({**about, "start": start, "end": end})
        return kept[::-1]

    def span(self, piece: Evidence) -> dict[str, Any]:
        span: dict[str, Any] = {"dimension": piece.dimension, "kind": piece.kind, "passage": None}
        start, end = self.response.span(piece.start, piece.end)
        span["start"], span["end"] = (start, end) if end <= MAX_KEPT else (None, None)
        if piece.passage_start is not None and piece.passage_end is not None:
            length = len(self._sample.premise)  # a user's scorer may give any numbers
            start, end = (
                max(0, min(at, length)) for at in (piece.passage_start, piece.passage_end)
            )
            start, end = self.prompt.span(start, end)
            span["passage"] = self.prompt.text[start:end][:_MAX_PASSAGE]
            if end <= MAX_KEPT:
                span |= {"passage_start": start, "passage_end": end}
        return span


def case_of(content: dict[str, Any], model: str | None) -> dict[str, Any]:
    """`content` is what `read_kept_text` gives."""
    calls = [ToolCall(call["name"] or "", call["arguments"]) for call in content["tool_calls"]]
    return {
        "request": chat_request(content, model),
        "response": content["response"],
        "tool_calls": [chat_tool_call(call, number) for number, call in enumerate(calls)],
        "question": content["question"],
        "context": _context(content),
        "truncated": content["truncated"],
    }


def chat_request(content: dict[str, Any], model: str | None) -> dict[str, Any]:
    turns = [Turn(turn["role"], turn["text"], turn["name"]) for turn in content["turns"]]
    if context := _context(content):
        turns = turns[:-1] or [Turn("user", content["prompt"][: content["context_start"]].strip())]
        if not any(context in turn.text for turn in turns):
            turns.append(Turn("document", context))
    messages = chat_messages(turns or [Turn("user", content["prompt"])])
    request: dict[str, Any] = content["request"]
    return request | {"model": request.get("model") or model, "messages": messages}


def _context(content: dict[str, Any]) -> str | None:
    start = content["context_start"]
    return None if start is None else content["prompt"][start:] or None
