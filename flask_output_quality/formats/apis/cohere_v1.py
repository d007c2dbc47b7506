"""Cohere's v1 chat, also as Bedrock's InvokeModel carries it."""

from flask_output_quality.formats.conversation_builder import ConversationBuilder
from flask_output_quality.formats.json_values import JsonObject, dig, objects, string
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.usage import cohere_usage
from flask_output_quality.formats.wire_format import WireFormat

from .constraints import read_json_format
from .messages import read_documents

_EVENTS = ("stream-start", "text-generation", "tool-calls-generation", "stream-end")
# Any app may post a `message`. With one of these, it is meant for a model.
_FOR_A_MODEL = frozenset(["model", "preamble", "chat_history", "max_tokens", "stream"])
# Parameters are declared with Python's names for their types.
_JSON_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}


class CohereChatV1(WireFormat):
    name = "cohere-chat-v1"
    vendor = "cohere"
    # No path: many apps have a /v1/chat of their own.
    request_keys = ("message",)

    def recognises_request(self, body: JsonObject) -> bool:
        return isinstance(body.get("message"), str)

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        conversation.has_turns = not _FOR_A_MODEL.isdisjoint(body)
        conversation.add_system(body.get("preamble"))
        read_documents(body.get("documents"), conversation)
        for turn in objects(body.get("chat_history")):
            if turn.get("message"):
                conversation.add_turn(turn.get("role"), turn["message"])
            for call in objects(turn.get("tool_calls")):
                conversation.add_tool_call(call.get("name"), call.get("parameters"))
            _read_tool_results(turn, conversation)
        conversation.add_prompt(body["message"])
        _read_tool_results(body, conversation)
        if body.get("conversation_id"):
            conversation.mark_unseen()
        for tool in objects(body.get("tools")):
            schema = _schema(tool.get("parameter_definitions"))
            conversation.offer_tool(tool.get("name"), schema, tool.get("description"))
        read_json_format(body.get("response_format"), conversation)

    def recognises_reply(self, body: JsonObject) -> bool:
        return body.get("event_type") in _EVENTS or (
            isinstance(body.get("text"), str)
            and ("generation_id" in body or "response_id" in body or "meta" in body)
            and ("generation_id" in body or "finish_reason" in body)
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        reply.identify(response_id=body.get("response_id") or body.get("generation_id"))
        reply.add_text(string(body.get("text")))
        _read_beside_text(body, reply)
        reply.finish_by_meaning(body.get("finish_reason"))
        if "event_type" in body:  # the first line of a stream, and no more
            reply.leave_unfinished()
        reply.add_usage(cohere_usage(body.get("meta")))

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        kind = event.get("event_type")
        if kind == "text-generation":
            reply.add_text(string(event.get("text")))
        elif kind in ("search-results", "tool-calls-generation"):
            _read_beside_text(event, reply)
        elif kind == "stream-end":
            if isinstance(whole := event.get("response"), dict):
                # It repeats what the stream has said.
                said = {"text": None} if reply.has_text() else {}
                called = {"tool_calls": None} if reply.choice().calls else {}
                self.read_reply(whole | said | called, reply)
            reply.finish_by_meaning(event.get("finish_reason"))
            reply.end()
        if reply.choice().finish_reason == "USER_CANCEL":
            reply.leave_unfinished()


def _read_tool_results(holder: JsonObject, conversation: ConversationBuilder) -> None:
    for result in objects(holder.get("tool_results")):
        conversation.add_tool_result(objects(result.get("outputs")), dig(result, "call", "name"))


def _read_beside_text(body: JsonObject, reply: ReplyBuilder) -> None:
    for call in objects(body.get("tool_calls")):
        reply.add_tool_call(call.get("name"), call.get("parameters"))
    for document in objects(body.get("documents")):  # a connector's, or the request's with an id
        reply.add_context({key: value for key, value in document.items() if key != "id"})


def _schema(definitions: object) -> JsonObject | None:
    if not isinstance(definitions, dict):
        return None
    properties = {}
    for name, definition in definitions.items():
        kind = _JSON_TYPES.get(string(dig(definition, "type")).partition("[")[0].lower())
        properties[name] = {"type": kind} if kind else {}
        if description := string(dig(definition, "description")):
            properties[name]["description"] = description
    required = [name for name, definition in definitions.items() if dig(definition, "required")]
    return {"type": "object", "properties": properties, "required": required}
