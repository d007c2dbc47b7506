"""Google's Gemini API and Vertex AI `generateContent`."""

import re
from itertools import pairwise
from typing import Any

from flask_output_quality.formats.conversation_builder import ConversationBuilder
from flask_output_quality.formats.json_values import (
    JsonObject,
    attached_text,
    dig,
    either,
    objects,
    string,
)
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.usage import gemini_usage
from flask_output_quality.formats.wire_format import WireFormat

from .blocks import add_search_result
from .constraints import read_tool_choice

_SEARCHES = ("GOOGLE_SEARCH", "URL_CONTEXT")


class Gemini(WireFormat):
    name = "gemini"
    vendor = "google"
    path_pattern = r"/(?P<model>[^/:]+):(?:streamG|g)enerateContent$"
    request_keys = ("contents",)

    def recognises_request(self, body: JsonObject) -> bool:
        return any("parts" in content for content in objects(body.get("contents")))

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        system = either(body, "systemInstruction", "system_instruction")
        conversation.add_system(dig(system, "parts") or system)
        for content in objects(body.get("contents")):
            role, parts = content.get("role"), objects(content.get("parts"))
            if role == "model":
                conversation.add_turn(role, parts)
            for part in parts:
                _read_part(part, conversation)
            if role != "model":  # documents and tool results come before the words about them
                conversation.add_turn("user" if role in ("function", "tool") else role, parts)
        if either(body, "cachedContent", "cached_content"):
            conversation.mark_unseen()
        _read_demands(body, conversation)

    def recognises_reply(self, body: JsonObject) -> bool:
        return bool(dig(body, "promptFeedback", "blockReason")) or any(
            "finishReason" in candidate or dig(candidate, "content", "parts") is not None
            for candidate in objects(body.get("candidates"))
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        model = string(either(body, "modelVersion", "model_version")).removeprefix("models/")
        reply.identify(model, either(body, "responseId", "response_id"))
        if usage := either(body, "usageMetadata", "usage_metadata"):
            reply.add_usage(gemini_usage(usage))
        if blocked := dig(body, "promptFeedback", "blockReason"):
            reply.finish(blocked)
            reply.block()
        for position, candidate in enumerate(objects(body.get("candidates"))):
            _read_candidate(candidate, candidate.get("index", position), reply)


def _read_part(part: JsonObject, conversation: ConversationBuilder) -> None:
    """A part that is not text."""
    if call := either(part, "functionCall", "function_call"):
        conversation.add_tool_call(dig(call, "name"), dig(call, "args"))
    elif result := either(part, "functionResponse", "function_response"):
        conversation.add_tool_result([dig(result, "response")], dig(result, "name"))
        if dig(result, "parts"):  # images and PDFs
            conversation.mark_unseen()
    elif result := either(part, "toolResponse", "tool_response"):
        tool = string(either(result, "toolType", "tool_type"))
        if tool.startswith(_SEARCHES):  # what was found is encrypted in the part's signature
            conversation.mark_unseen()
        response = dig(result, "response")
        if isinstance(response, dict):
            response = {key: v for key, v in response.items() if key != "search_suggestions"}
        conversation.add_tool_result([response], tool)
    elif result := either(part, "codeExecutionResult", "code_execution_result"):
        conversation.add_tool_result([dig(result, "output")], "code_execution")
    elif blob := either(part, "inlineData", "inline_data"):
        if text := attached_text(either(blob, "mimeType", "mime_type"), dig(blob, "data")):
            conversation.add_context(text)
        else:
            conversation.mark_unseen()
    elif either(part, "fileData", "file_data"):
        conversation.mark_unseen()


def _read_demands(body: JsonObject, conversation: ConversationBuilder) -> None:
    for tool in objects(body.get("tools")):
        for function in objects(either(tool, "functionDeclarations", "function_declarations")):
            schema = either(function, "parametersJsonSchema", "parameters_json_schema")
            schema = schema or as_json_schema(function.get("parameters")) or None
            conversation.offer_tool(function.get("name"), schema, function.get("description"))
        if not tool.keys().isdisjoint(["computerUse", "computer_use", "mcpServers", "mcp_servers"]):
            conversation.allow_unlisted_tools()
    tool_config = either(body, "toolConfig", "tool_config")
    choice = either(tool_config, "functionCallingConfig", "function_calling_config")
    read_tool_choice(choice, conversation)
    config = either(body, "generationConfig", "generation_config")
    if either(config, "responseMimeType", "response_mime_type") == "application/json":
        schema = either(config, "responseJsonSchema", "response_json_schema")
        own_schema = as_json_schema(either(config, "responseSchema", "response_schema"))
        conversation.demand_json(schema or own_schema or None)


def _read_candidate(candidate: JsonObject, index: object, reply: ReplyBuilder) -> None:
    for part in objects(dig(candidate, "content", "parts")):
        if isinstance(part.get("text"), str):
            reply.add_text(part, index)
        elif call := either(part, "functionCall", "function_call"):
            _read_function_call(call, index, reply)
        elif either(part, "inlineData", "inline_data"):
            reply.add_media(index)
        elif not part.keys() <= {"thought", "thoughtSignature", "thought_signature"}:
            _read_part(part, reply.retrieved)
            reply.add_break(index)
    reason = either(candidate, "finishReason", "finish_reason")
    if reason != "FINISH_REASON_UNSPECIFIED":
        reply.finish_by_meaning(reason, index)
    _read_grounding(either(candidate, "groundingMetadata", "grounding_metadata"), reply)
    if either(candidate, "urlContextMetadata", "url_context_metadata"):
        reply.retrieved.mark_unseen()


def _read_function_call(call: object, index: object, reply: ReplyBuilder) -> None:
    reply.add_break(index)
    if name := dig(call, "name"):
        reply.add_tool_call(name, dig(call, "args") or {}, index)
    if pending := reply.numbered_call(None, index):
        for partial in objects(dig(call, "partialArgs")):
            add_partial_argument(pending.parsed, partial)


def _read_grounding(metadata: object, reply: ReplyBuilder) -> None:
    if either(metadata, "webSearchQueries", "web_search_queries"):
        reply.retrieved.mark_unseen()
    for chunk in objects(either(metadata, "groundingChunks", "grounding_chunks")):
        found = either(chunk, "retrievedContext", "retrieved_context") or chunk.get("maps")
        sources = either(found, "placeAnswerSources", "place_answer_sources")
        reviews = objects(either(sources, "reviewSnippets", "review_snippets"))
        texts = [dig(found, "text"), *(review.get("review") for review in reviews)]
        text = "\n".join(filter(None, map(string, texts)))
        add_search_result(text, dig(found, "title"), dig(found, "uri"), reply.retrieved)


_MOST_DEPTH = 32
_SAME_IN_BOTH = ("required", "minimum", "maximum", "pattern", "description")
# These are 64-bit numbers, which Google's JSON may write as strings.
_COUNTS = {
    "minItems": "min_items",
    "maxItems": "max_items",
    "minLength": "min_length",
    "maxLength": "max_length",
}


def as_json_schema(schema: object, depth: int = 0) -> JsonObject:
    """What is not understood is left out, so the result never asks for more than the original."""
    if not isinstance(schema, dict) or depth > _MOST_DEPTH:
        return {}
    result = {key: schema[key] for key in _SAME_IN_BOTH if key in schema}
    kind = string(schema.get("type")).lower()
    if kind and kind != "type_unspecified":
        result["type"] = kind
    if kind == "string" and schema.get("enum"):  # an enum of numbers is written in strings too
        result["enum"] = schema["enum"]
    for key, snake_case in _COUNTS.items():
        if (count := str(either(schema, key, snake_case))[:12]).isdecimal():
            result[key] = int(count)
    if isinstance(properties := schema.get("properties"), dict):
        result["properties"] = {
            name: as_json_schema(inner, depth + 1) for name, inner in properties.items()
        }
    if "items" in schema:
        result["items"] = as_json_schema(schema["items"], depth + 1)
    if options := objects(either(schema, "anyOf", "any_of")):
        result["anyOf"] = [as_json_schema(option, depth + 1) for option in options]
    return {"anyOf": [result, {"type": "null"}]} if schema.get("nullable") else result


_STEP = re.compile(r"\[(\d{1,9})\]|\[['\"]([^\]]*)['\"]\]|\.([^.\[]+)")
_MOST_STEPS = 32


def add_partial_argument(arguments: object, partial: JsonObject) -> None:
    """Puts the value at its path, such as `$.stops[0].city`. A string may come in pieces."""
    found = _STEP.findall(string(partial.get("jsonPath"))[:1024])[:_MOST_STEPS]
    steps = [int(number) if number else quoted or plain for number, quoted, plain in found]
    if not steps:
        return
    holder: Any = arguments
    for step, following in pairwise(steps):
        if not _make_room(holder, step):
            return
        if holder[step] is None:
            holder[step] = [] if isinstance(following, int) else {}
        holder = holder[step]
    last = steps[-1]
    if not _make_room(holder, last):
        return
    if "stringValue" in partial:
        holder[last] = string(holder[last]) + string(partial["stringValue"])
    elif "numberValue" in partial or "boolValue" in partial:
        holder[last] = partial.get("numberValue", partial.get("boolValue"))


def _make_room(holder: object, step: int | str) -> bool:
    if isinstance(holder, dict) and isinstance(step, str):
        holder.setdefault(step, None)
        return True
    if isinstance(holder, list) and isinstance(step, int):
        if step == len(holder):
            holder.append(None)
        return step < len(holder)
    return False
