"""Ollama's own chat and generate APIs."""

from ..builders import ConversationBuilder, ReplyBuilder
from ..values import JsonObject, dig, objects, string
from .messages import MessagesFormat


class Ollama(MessagesFormat):
    name = "ollama"
    vendor = "ollama"
    path_pattern = r"/api/(?:chat|generate)/?$"
    request_keys = ("messages", "prompt")

    def recognises_request(self, body: JsonObject) -> bool:
        return isinstance(body.get("prompt"), str) or super().recognises_request(body)

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        conversation.add_system(body.get("system"))
        for message in objects(body.get("messages")):
            conversation.add_turn(message.get("role"), message.get("content"))
        conversation.add_prompt(body.get("prompt"))
        conversation.add_system(body.get("suffix"))

    def recognises_reply(self, body: JsonObject) -> bool:
        return isinstance(body.get("done"), bool) and (
            isinstance(body.get("message"), dict) or isinstance(body.get("response"), str)
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        self.read_event(body, reply)
        if not body.get("done"):  # the first line of a stream, and no more
            reply.fail()

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        reply.identify(event.get("model"))
        reply.add_text(string(dig(event, "message", "content") or event.get("response")))
        if event.get("done") is True:
            reply.finish(event.get("done_reason"))
            reply.count_tokens(event.get("prompt_eval_count"), event.get("eval_count"))
            reply.end()
