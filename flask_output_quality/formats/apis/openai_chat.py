"""OpenAI Chat Completions, as OpenAI, Azure and the compatible servers speak it."""

from flask_output_quality.formats.choice import PendingCall
from flask_output_quality.formats.json_values import JsonObject, dig, objects, string
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.usage import openai_usage

from .blocks import add_search_result
from .messages import MessagesFormat


class OpenAIChat(MessagesFormat):
    name = "openai-chat"
    vendor = "openai"
    path_pattern = r"(?:/deployments/(?P<model>[^/]+))?/chat/completions/?$"

    def recognises_reply(self, body: JsonObject) -> bool:
        choices = body.get("choices")
        return isinstance(choices, list) and (
            body.get("object") in ("chat.completion", "chat.completion.chunk")
            or any("message" in choice or "delta" in choice for choice in objects(choices))
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        read_envelope(body, reply)
        for position, choice in enumerate(objects(body.get("choices"))):
            index = choice.get("index", position)
            # A server that sends both has the whole text so far in `message`.
            is_piece = isinstance(choice.get("delta"), dict)
            message = choice.get("delta" if is_piece else "message")
            if isinstance(message, dict):
                read_message(message, index, is_piece, reply)
            reply.finish_by_meaning(choice.get("finish_reason"), index)
            if "usage" in choice:  # Moonshot
                reply.add_usage(openai_usage(choice["usage"]))
        if body.get("search_results"):  # Perplexity
            _read_search_results(body["search_results"], reply)
        elif body.get("citations"):  # addresses alone
            reply.retrieved.mark_unseen()


def read_envelope(body: JsonObject, reply: ReplyBuilder) -> None:
    reply.identify(body.get("model"), body.get("id"))
    if usage := body.get("usage") or dig(body, "x_groq", "usage"):
        reply.add_usage(openai_usage(usage))
        reply.service_tier = string(body.get("service_tier")) or None


def read_message(message: JsonObject, index: object, is_piece: bool, reply: ReplyBuilder) -> None:
    reply.add_text(message.get("content"), index)
    if len(message) == ("content" in message):
        return
    if message.get("refusal"):
        reply.refuse(index)
    if message.get("audio") or message.get("images"):
        reply.add_media(index)
    for call in objects(message.get("tool_calls") or message.get("function_call")):
        _read_tool_call(call, index, is_piece, reply)
    for citation in objects(dig(message, "context", "citations")):  # Azure's own retrieval
        add_search_result(
            citation.get("content"), citation.get("title"), citation.get("url"), reply.retrieved
        )
    for annotation in objects(message.get("annotations")):  # OpenAI and OpenRouter
        _read_search_results(annotation.get("url_citation"), reply)
    for tool in objects(message.get("executed_tools")):  # Groq
        reply.add_context(tool.get("output"))
        _read_search_results(dig(tool, "search_results", "results"), reply)
        for result in objects(tool.get("code_results")):
            reply.add_context(result.get("text"))


def _read_search_results(results: object, reply: ReplyBuilder) -> None:
    for result in objects(results):
        text = result.get("content") or result.get("snippet")
        add_search_result(text, result.get("title"), result.get("url"), reply.retrieved)


def _read_tool_call(piece: JsonObject, index: object, is_piece: bool, reply: ReplyBuilder) -> None:
    function = piece.get("function") or piece.get("custom") or piece
    name, call_id = string(dig(function, "name")), string(piece.get("id"))
    arguments = dig(function, "input" if piece.get("custom") else "arguments")
    arguments = piece.get("args", arguments)  # LangChain
    call = reply.numbered_call(piece.get("index"), index) if is_piece else None
    if call is None or _begins_another(call, name, call_id, string(arguments)):
        call = reply.add_tool_call(name, index=index, number=piece.get("index"))
    call.name, call.call_id = call.name or name, call.call_id or call_id
    call.takes_text |= bool(piece.get("custom"))
    call.add_arguments(arguments)


def _begins_another(call: PendingCall, name: str, call_id: str, arguments: str) -> bool:
    """Some servers repeat a call's name in each piece, and some give all calls one number."""
    if not name or not call.name:
        return False
    if call_id and call.call_id:
        return call_id != call.call_id
    is_closed = bool(call.pieces) and call.pieces[-1].endswith("}")
    return name != call.name or (is_closed and arguments.startswith("{"))
