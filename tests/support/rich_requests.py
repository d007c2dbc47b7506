"""One conversation with a document, a tool, an image and reasoning, in each format that can."""

import base64

from tests.support import wire

SYSTEM, GREETING, OFFER, QUESTION = "Be brief.", "Hello.", "How can I help?", "When does it open?"
DOCUMENT = "The café opens at 7."
RESULT = {"day": "Monday", "open": True, "note": "Two\nlines"}
CONTEXT = f"{DOCUMENT}\n\nday: Monday\nopen: true\nnote: Two\nlines"
ANSWER = "Let me look.\n\nIt opens at 7."

_HIDDEN = "never scored 99.50"
_RESULT_TEXT = '{"day": "Monday", "open": true, "note": "Two\\nlines"}'
_FILE = base64.b64encode(DOCUMENT.encode()).decode()
_FILE_URL = f"data:text/plain;base64,{_FILE}"
_IMAGE = base64.b64encode(_HIDDEN.encode()).decode()
_IMAGE_URL = f"data:image/png;base64,{_IMAGE}"
_CALLS = [{"id": "c1", "type": "function", "function": {"name": "hours", "arguments": _HIDDEN}}]
_TOOL_USE = {"type": "tool_use", "id": "c1", "input": {"text": _HIDDEN}}


def _turn(role, *content, **more):
    only_text = len(content) == 1 and isinstance(content[0], str)
    return {"role": role, "content": content[0] if only_text else list(content), **more}


def _text(text, kind="text"):
    return {"type": kind, "text": text}


def _parts(role, *parts):
    return {"role": role, "parts": list(parts)}


RICH_REQUESTS = {
    "openai-chat": {
        "messages": [
            _turn("developer", SYSTEM),
            _turn("user", GREETING),
            _turn("assistant", f"<think>{_HIDDEN}</think>{OFFER}", reasoning_content=_HIDDEN),
            _turn(
                "user",
                {"type": "file", "file": {"file_data": _FILE_URL}},
                {"type": "image_url", "image_url": {"url": _IMAGE_URL}},
                _text(QUESTION),
            ),
            {"role": "assistant", "content": None, "tool_calls": _CALLS},
            _turn("tool", _RESULT_TEXT),
        ]
    },
    "openai-responses": {
        "instructions": SYSTEM,
        "input": [
            _turn("user", GREETING),
            _turn("assistant", _text(OFFER, "output_text"), type="message"),
            _turn(
                "user",
                {"type": "input_file", "file_data": _FILE_URL},
                {"type": "input_image", "image_url": _IMAGE_URL},
                _text(QUESTION, "input_text"),
            ),
            {"type": "reasoning", "content": [_text(_HIDDEN, "reasoning_text")]},
            {"type": "function_call", "arguments": _HIDDEN},
            {"type": "function_call_output", "output": _RESULT_TEXT},
        ],
    },
    "anthropic-messages": {
        "system": [_text(SYSTEM)],
        "messages": [
            _turn("user", GREETING),
            _turn("assistant", {"type": "thinking", "thinking": _HIDDEN}, _text(OFFER)),
            _turn(
                "user",
                {"type": "document", "source": {"type": "text", "data": DOCUMENT}},
                {"type": "image", "source": {"type": "base64", "data": _IMAGE}},
                _text(QUESTION),
            ),
            _turn("assistant", _TOOL_USE),
            _turn("user", {"type": "tool_result", "content": [_text(_RESULT_TEXT)]}),
        ],
    },
    "gemini": {
        "system_instruction": {"parts": [{"text": SYSTEM}]},
        "contents": [
            {"parts": [{"text": GREETING}]},
            _parts("model", {"text": _HIDDEN, "thought": True}, {"text": OFFER}),
            _parts(
                "user",
                {"inlineData": {"mime_type": "text/plain", "data": _FILE}},
                {"inlineData": {"mimeType": "image/png", "data": _IMAGE}},
                {"text": QUESTION},
            ),
            _parts("model", {"functionCall": {"args": {"text": _HIDDEN}}}),
            _parts("user", {"functionResponse": {"response": {"output": RESULT}}}),
        ],
    },
    "bedrock-converse": {
        "system": [{"text": SYSTEM}, {"cachePoint": {"type": "default"}}],
        "messages": [
            _turn("user", {"text": GREETING}),
            _turn("assistant", {"reasoningContent": {"text": _HIDDEN}}, {"text": OFFER}),
            _turn(
                "user",
                {"document": {"format": "txt", "name": "notes", "source": {"bytes": _FILE}}},
                {"document": {"format": "pdf", "name": "scan", "source": {"bytes": _IMAGE}}},
                {"guardContent": {"text": {"text": QUESTION}}},
            ),
            _turn("assistant", {"toolUse": _TOOL_USE}),
            _turn("user", {"toolResult": {"content": [{"json": RESULT}]}}),
        ],
    },
    "ollama": {
        "messages": [
            _turn("system", SYSTEM),
            _turn("user", GREETING),
            _turn("assistant", OFFER, thinking=_HIDDEN),
            _turn("user", QUESTION, images=[_IMAGE]),
            _turn("assistant", "", tool_calls=_CALLS),
            _turn("tool", DOCUMENT),
            _turn("tool", _RESULT_TEXT),
        ]
    },
    "cohere-chat": {
        "documents": [{"id": "d1", "data": {"text": DOCUMENT}}],
        "messages": [
            _turn("system", SYSTEM),
            _turn("user", GREETING),
            _turn("assistant", OFFER),
            _turn("user", _text(QUESTION)),
            {"role": "assistant", "tool_plan": _HIDDEN, "tool_calls": _CALLS},
            _turn("tool", {"type": "document", "document": {"data": RESULT}}),
        ],
    },
}

_FIRST, _SECOND = ANSWER.split("\n\n")
_THINKING = {"type": "thinking", "thinking": _HIDDEN}

RICH_REPLIES = {
    "openai-chat": wire.chat_reply(ANSWER, reasoning_content=_HIDDEN, tool_calls=_CALLS),
    "openai-responses": {
        **wire.responses_reply(""),
        "output": [
            {"type": "reasoning", "content": [_text(_HIDDEN, "reasoning_text")]},
            _turn("assistant", _text(_HIDDEN, "output_text"), type="message", phase="commentary"),
            _turn("assistant", _text(_FIRST, "output_text"), type="message"),
            {"type": "function_call", "arguments": _HIDDEN},
            _turn("assistant", _text(_SECOND, "output_text"), type="message"),
        ],
    },
    "anthropic-messages": {
        **wire.anthropic_reply(""),
        "content": [
            *(_THINKING, _text(_FIRST), _TOOL_USE),
            *(_text(_SECOND[:5]), _text(_SECOND[5:]), _TOOL_USE),
        ],
    },
    "gemini": {
        "candidates": [
            {
                "content": _parts(
                    "model",
                    *({"text": _HIDDEN, "thought": True}, {"text": _FIRST}),
                    *({"functionCall": {"args": {"text": _HIDDEN}}}, {"text": _SECOND}),
                )
            }
        ]
    },
    "bedrock-converse": {
        "output": {
            "message": _turn(
                "assistant",
                *({"reasoningContent": {"text": _HIDDEN}}, {"text": _FIRST}),
                *({"toolUse": _TOOL_USE}, {"citationsContent": {"content": [{"text": _SECOND}]}}),
            )
        }
    },
    "ollama": {"done": True, "message": _turn("assistant", ANSWER, thinking=_HIDDEN)},
    "cohere-chat": {
        "finish_reason": "COMPLETE",
        "message": _turn("assistant", _THINKING, _text(ANSWER), tool_plan=_HIDDEN),
    },
}
