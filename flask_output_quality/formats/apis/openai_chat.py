"""OpenAI Chat Completions, as OpenAI, Azure and the compatible servers speak it."""

from ..builders import ConversationBuilder, ReplyBuilder
from ..values import JsonObject, data_url_text, dig, objects
from .messages import MessagesFormat


class OpenAIChat(MessagesFormat):
    name = "openai-chat"
    vendor = "openai"
    path_pattern = r"(?:/deployments/(?P<model>[^/]+))?/chat/completions/?$"

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        for message in objects(body.get("messages")):
            content = message.get("content")
            conversation.add_turn(message.get("role"), content)
            for part in objects(content):
                if part.get("type") == "file":
                    conversation.add_context(data_url_text(dig(part, "file", "file_data")))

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
            message = choice.get("delta")
            if not isinstance(message, dict):
                message = choice.get("message")
            if isinstance(message, dict):
                _read_message(message, index, reply)
            read_finish(choice, index, reply)

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        if event.get("object") == "error":  # vLLM
            reply.fail()
        self.read_reply(event, reply)


def _read_message(message: JsonObject, index: object, reply: ReplyBuilder) -> None:
    reply.add_text(message.get("content"), index)
    if message.get("refusal"):
        reply.refuse(index)
    if "context" in message:  # Azure's own retrieval
        for citation in objects(dig(message, "context", "citations")):
            reply.add_context(citation.get("content"), citation.get("title"))


def read_envelope(body: JsonObject, reply: ReplyBuilder) -> None:
    reply.identify(body.get("model"), body.get("id"))
    usage = body.get("usage")
    if isinstance(usage, dict):
        reply.count_tokens(usage.get("prompt_tokens"), usage.get("completion_tokens"))


def read_finish(choice: JsonObject, index: object, reply: ReplyBuilder) -> None:
    if reason := choice.get("finish_reason"):
        reply.finish(reason, index)
        if reason == "content_filter":
            reply.refuse(index)
        elif reason in ("error", "abort"):
            reply.fail()
