"""OpenAI Responses."""

from ..builders import ConversationBuilder, ReplyBuilder
from ..values import JsonObject, data_url_text, dig, objects, string, text_of
from ..wire_format import WireFormat

_FINAL_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_UNANSWERED = ("queued", "in_progress")


class OpenAIResponses(WireFormat):
    name = "openai-responses"
    vendor = "openai"
    path_pattern = r"/(?:v\d\w*|openai)/responses/?$"
    request_keys = ("input", "prompt")

    def recognises_request(self, body: JsonObject) -> bool:
        return isinstance(body.get("input"), str | list) or bool(dig(body, "prompt", "id"))

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        conversation.add_system(body.get("instructions"))
        if variables := dig(body, "prompt", "variables"):
            for value in variables.values() if isinstance(variables, dict) else ():
                conversation.add_system(value)
        conversation.add_prompt(string(body.get("input")))
        for item in objects(body.get("input")):
            if "role" in item:
                conversation.add_turn(item["role"], item.get("content"))
            for value in _reference_material(item):
                conversation.add_context(value)

    def recognises_reply(self, body: JsonObject) -> bool:
        return body.get("object") == "response" or string(body.get("type")).startswith("response.")

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        for item in objects(body.get("output")):
            _read_item(item, reply)
        _read_outcome(body, reply)

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        # The text comes up to four times. Deltas do not say whether they are commentary, so it
        # is taken from the final response, else from the finished items, else from the deltas.
        kind = event.get("type")
        response = event.get("response")
        if kind == "response.output_text.delta":
            reply.provisional.append(string(event.get("delta")))
        elif kind == "response.output_item.done" and isinstance(event.get("item"), dict):
            reply.provisional.clear()
            _read_item(event["item"], reply)
        elif kind == "error":
            reply.fail()
        elif isinstance(response, dict):
            reply.identify(response.get("model"), response.get("id"))
            if kind in _FINAL_EVENTS:
                if response.get("output"):
                    reply.start_again()
                reply.add_text(reply.provisional)
                reply.provisional.clear()
                self.read_reply(response, reply)
                reply.end()
        if kind == "response.failed":
            reply.fail()


def _reference_material(item: JsonObject) -> list[object]:
    kind = string(item.get("type"))
    if kind == "file_search_call":
        return [result.get("text") for result in objects(item.get("results"))]
    if kind.endswith("_call_output") or kind == "mcp_call":
        return [text_of(item.get("output"))]
    if kind == "code_interpreter_call":
        return [output.get("logs") for output in objects(item.get("outputs"))]
    return [data_url_text(p["file_data"]) for p in objects(item.get("content")) if "file_data" in p]


def _read_item(item: JsonObject, reply: ReplyBuilder) -> None:
    if item.get("type") != "message":
        for value in _reference_material(item):
            reply.add_context(value)
    elif item.get("phase") != "commentary":
        reply.add_break()
        reply.add_text(item.get("content"))
        if any(part.get("type") == "refusal" for part in objects(item.get("content"))):
            reply.refuse()


def _read_outcome(response: JsonObject, reply: ReplyBuilder) -> None:
    reply.identify(response.get("model"), response.get("id"))
    usage = response.get("usage")
    reply.count_tokens(dig(usage, "input_tokens"), dig(usage, "output_tokens"))
    status = response.get("status")
    reason = dig(response, "incomplete_details", "reason")
    reply.finish(reason or status)
    if reason == "content_filter":
        reply.refuse()
    if status in ("failed", "cancelled") or (status in _UNANSWERED and reply.has_text()):
        reply.fail()
