"""Google's Gemini API and Vertex AI `generateContent`."""

from typing import Any

from ..builders import ConversationBuilder, ReplyBuilder
from ..values import JsonObject, attached_text, dig, objects, string
from ..wire_format import WireFormat

_REFUSALS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR")


class Gemini(WireFormat):
    name = "gemini"
    vendor = "google"
    path_pattern = r"/(?P<model>[^/:]+):(?:streamG|g)enerateContent$"
    request_keys = ("contents",)

    def recognises_request(self, body: JsonObject) -> bool:
        return any("parts" in content for content in objects(body.get("contents")))

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        system = _either(body, "systemInstruction", "system_instruction")
        conversation.add_system(dig(system, "parts") or system)
        for content in objects(body.get("contents")):
            conversation.add_turn(content.get("role"), content.get("parts"))
            for part in objects(content.get("parts")):
                if result := _either(part, "functionResponse", "function_response"):
                    conversation.add_context(dig(result, "response"))
                elif blob := _either(part, "inlineData", "inline_data"):
                    media_type = _either(blob, "mimeType", "mime_type")
                    conversation.add_context(attached_text(media_type, dig(blob, "data")))

    def recognises_reply(self, body: JsonObject) -> bool:
        return bool(dig(body, "promptFeedback", "blockReason")) or any(
            "finishReason" in candidate or dig(candidate, "content", "parts") is not None
            for candidate in objects(body.get("candidates"))
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        model = string(_either(body, "modelVersion", "model_version")).removeprefix("models/")
        reply.identify(model, _either(body, "responseId", "response_id"))
        if usage := _either(body, "usageMetadata", "usage_metadata"):
            reply.count_tokens(
                _either(usage, "promptTokenCount", "prompt_token_count"),
                _either(usage, "candidatesTokenCount", "candidates_token_count"),
            )
        if blocked := dig(body, "promptFeedback", "blockReason"):
            reply.finish(blocked)
            reply.refuse()
        for position, candidate in enumerate(objects(body.get("candidates"))):
            _read_candidate(candidate, candidate.get("index", position), reply)


def _either(value: object, camel_case: str, snake_case: str) -> Any:
    return value.get(camel_case) or value.get(snake_case) if isinstance(value, dict) else None


def _read_candidate(candidate: JsonObject, index: object, reply: ReplyBuilder) -> None:
    for part in objects(dig(candidate, "content", "parts")):
        if isinstance(part.get("text"), str):
            reply.add_text(part, index)
        elif result := _either(part, "codeExecutionResult", "code_execution_result"):
            reply.add_context(dig(result, "output"))
            reply.add_break(index)
        elif _either(part, "functionCall", "function_call"):
            reply.add_break(index)
    reason = string(_either(candidate, "finishReason", "finish_reason"))
    if reason != "FINISH_REASON_UNSPECIFIED":
        reply.finish(reason, index)
    if reason.removeprefix("IMAGE_") in _REFUSALS:
        reply.refuse(index)
    for chunk in objects(dig(candidate, "groundingMetadata", "groundingChunks")):
        retrieved = chunk.get("retrievedContext")
        reply.add_context(dig(retrieved, "text"), dig(retrieved, "title"))
