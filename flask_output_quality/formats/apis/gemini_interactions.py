"""Gemini's Interactions API, in which a conversation is a list of steps."""

from flask_output_quality.formats.conversation_builder import ConversationBuilder
from flask_output_quality.formats.json_values import (
    JsonObject,
    attached_text,
    dig,
    objects,
    string,
    text_of,
)
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.usage import interactions_usage
from flask_output_quality.formats.wire_format import WireFormat

from .constraints import read_tool_choice

_ROLES = {"user_input": "user", "model_output": "assistant", "system_input": "system"}
_MEDIA = ("image", "audio", "video", "document")
# What these found is encrypted in the step's signature.
_UNSEEN_RESULTS = (
    *("google_search_result", "url_context_result", "file_search_result", "retrieval_result"),
    "processing_result",
)
_UNLISTED_TOOLS = ("computer_use", "mcp_server", "tool_search")
_UNFINISHED = ("in_progress", "queued", "cancelled")


class GeminiInteractions(WireFormat):
    name = "gemini-interactions"
    vendor = "google"
    path_pattern = r"/v\d\w*(?:/projects/[^/]+/locations/[^/]+)?/interactions/?$"
    request_keys = ("input",)

    def recognises_request(self, body: JsonObject) -> bool:
        is_addressed = "model" in body or "agent" in body
        return is_addressed and isinstance(body.get("input"), str | list | dict)

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        conversation.model = body.get("model") or body.get("agent")
        conversation.add_system(body.get("system_instruction"))
        steps = objects(body["input"])
        if all(step.get("type") in ("text", *_MEDIA) for step in steps):  # one turn's content
            _read_media(steps, conversation)
            conversation.add_prompt(body["input"])
        else:
            for step in steps:
                _read_step(step, conversation)
        if body.get("previous_interaction_id") or body.get("cached_content"):
            conversation.mark_unseen()
        _read_demands(body, conversation)

    def recognises_reply(self, body: JsonObject) -> bool:
        return (
            string(body.get("event_type")).startswith(("interaction.", "step."))
            or body.get("object") == "interaction"
            or ("status" in body and any(s.get("type") for s in objects(body.get("steps"))))
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        for step in objects(body.get("steps")):
            _read_output(step, None, reply)
        _read_outcome(body, reply)

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        kind, interaction = event.get("event_type"), event.get("interaction")
        if kind == "step.start":
            for step in objects(event.get("step")):
                _read_output(step, event.get("index"), reply)
        elif kind == "step.delta":
            for delta in objects(event.get("delta")):
                _read_delta(delta, event.get("index"), reply)
        elif kind == "interaction.created":
            reply.identify(dig(interaction, "model"), dig(interaction, "id"))
        elif kind == "interaction.completed" and isinstance(interaction, dict):
            if reply.has_output():
                _read_outcome(interaction, reply)
            else:
                self.read_reply(interaction, reply)
            reply.end()


def _read_step(step: JsonObject, conversation: ConversationBuilder) -> None:
    kind = string(step.get("type"))
    if role := _ROLES.get(kind) or step.get("role"):
        _read_media(step.get("content"), conversation)
        conversation.add_turn(role, step.get("content"))
        if step.get("added_tools"):
            conversation.allow_unlisted_tools()
    elif kind in _UNSEEN_RESULTS:
        conversation.mark_unseen()
    elif kind.endswith("_call"):
        name = step.get("name") or kind.removesuffix("_call")
        conversation.add_tool_call(name, step.get("arguments"), step.get("id"))
    elif kind.endswith("_result") and "result" in step:
        result = step["result"]
        is_content = any(part.get("type") in ("text", *_MEDIA) for part in objects(result))
        if is_content:
            _read_media(result, conversation)
        conversation.add_tool_result(
            [text_of(result) if is_content else result],
            *(step.get("name"), step.get("call_id")),
            failed=step.get("is_error") is True,
        )


def _read_media(content: object, conversation: ConversationBuilder) -> None:
    for part in objects(content):
        if text := attached_text(part.get("mime_type"), part.get("data")):
            conversation.add_context(text)
        elif part.get("type") in _MEDIA:
            conversation.mark_unseen()


def _read_demands(body: JsonObject, conversation: ConversationBuilder) -> None:
    for tool in objects(body.get("tools")):
        if tool.get("type") in _UNLISTED_TOOLS:
            conversation.allow_unlisted_tools()
        conversation.offer_tool(tool.get("name"), tool.get("parameters"), tool.get("description"))
    read_tool_choice(dig(body, "generation_config", "tool_choice"), conversation)
    if body.get("response_mime_type") == "application/json":
        conversation.demand_json(body.get("response_format"))
    for wanted in objects(body.get("response_format")):
        if wanted.get("mime_type") == "application/json":
            conversation.demand_json(wanted.get("schema"))


def _read_output(step: JsonObject, number: object, reply: ReplyBuilder) -> None:
    kind = string(step.get("type"))
    reply.add_break()
    if kind == "model_output":
        for part in objects(step.get("content")):
            _read_delta(part, number, reply)
    elif kind == "function_call":
        reply.add_tool_call(step.get("name"), step.get("arguments"), number=number)
    elif kind not in _ROLES:
        _read_step(step, reply.retrieved)


def _read_delta(delta: JsonObject, number: object, reply: ReplyBuilder) -> None:
    kind = string(delta.get("type"))
    if kind == "text":
        reply.add_text(string(delta.get("text")))
    elif kind == "arguments_delta":
        reply.add_arguments(delta.get("arguments"), number=number)
    elif kind in _MEDIA:
        reply.add_media()
    elif kind.endswith("_result"):
        _read_step(delta, reply.retrieved)


def _read_outcome(interaction: JsonObject, reply: ReplyBuilder) -> None:
    reply.identify(interaction.get("model") or interaction.get("agent"), interaction.get("id"))
    reply.add_usage(interactions_usage(interaction.get("usage")))
    status = interaction.get("status")
    reply.is_pending = status in ("queued", "in_progress")
    reply.finish_by_meaning(status)
    if status in _UNFINISHED and reply.has_text():
        reply.leave_unfinished()
