"""OpenAI's legacy Completions."""

from dataclasses import replace

from ..builders import ConversationBuilder, ReplyBuilder
from ..exchange import Exchange
from ..values import JsonObject, objects, string
from ..wire_format import WireFormat
from .openai_chat import read_envelope, read_finish


class OpenAICompletions(WireFormat):
    name = "openai-completions"
    vendor = "openai"
    path_pattern = r"(?:/deployments/(?P<model>[^/]+)|/v\d\w*)/completions/?$"
    request_keys = ("prompt",)

    def recognises_request(self, body: JsonObject) -> bool:
        return isinstance(body.get("prompt"), str | list)

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        conversation.add_prompt(body["prompt"])
        conversation.add_system(body.get("suffix"))

    def recognises_reply(self, body: JsonObject) -> bool:
        choices = body.get("choices")
        return isinstance(choices, list) and (
            body.get("object") == "text_completion"
            or any("text" in choice and "finish_reason" in choice for choice in objects(choices))
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        read_envelope(body, reply)
        for position, choice in enumerate(objects(body.get("choices"))):
            index = choice.get("index", position)
            reply.add_text(choice.get("text"), index)
            read_finish(choice, index, reply)

    def revise(self, exchange: Exchange, request: JsonObject) -> Exchange:
        """Pair each answer with its own prompt of a batch, and take an echoed prompt off it."""
        given = request["prompt"]
        prompts = given if isinstance(given, list) else [given]
        if not prompts or len(exchange.answers) % len(prompts):
            return exchange
        answers_each = len(exchange.answers) // len(prompts)
        for position, answer in enumerate(exchange.answers):
            prompt = string(prompts[position // answers_each])
            if request.get("echo") is True:
                text = answer.text.removeprefix(prompt)
                answer.text = "" if text.isspace() else text
            if len(prompts) > 1:
                answer.conversation = replace(exchange.conversation, prompt=prompt, question=prompt)
        return exchange
