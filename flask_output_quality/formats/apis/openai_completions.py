"""OpenAI's legacy Completions."""

from dataclasses import replace

from flask_output_quality.formats.conversation_builder import ConversationBuilder
from flask_output_quality.formats.exchange import Answer, Exchange, Turn
from flask_output_quality.formats.json_values import JsonObject, objects, string
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.wire_format import WireFormat

from .constraints import read_demands
from .messages import read_bare_prompt
from .openai_chat import read_envelope


class OpenAICompletions(WireFormat):
    name = "openai-completions"
    vendor = "openai"
    path_pattern = r"(?:/deployments/(?P<model>[^/]+)|/v\d\w*)/completions/?$"
    request_keys = ("prompt",)

    def recognises_request(self, body: JsonObject) -> bool:
        return isinstance(body.get("prompt"), str | list)

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        read_bare_prompt(body, conversation)
        read_demands(body, conversation)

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
            reply.finish_by_meaning(choice.get("finish_reason"), index)

    def revise(self, exchange: Exchange, request: JsonObject) -> Exchange:
        """Pair each answer with its own prompt of a batch, and take an echoed prompt off it."""
        given = request["prompt"]
        prompts = given if isinstance(given, list) else [given]
        if not prompts or len(exchange.answers) % len(prompts):
            return exchange
        answers_each = len(exchange.answers) // len(prompts)
        for position, answer in enumerate(exchange.answers):
            prompt = string(prompts[position // answers_each])
            if request.get("echo") is True and answer.text.startswith(prompt):
                _cut_echo(answer, len(prompt))
            if len(prompts) > 1:
                turns = (Turn("user", prompt, start=0),)
                answer.conversation = replace(
                    exchange.conversation, prompt=prompt, question=prompt, turns=turns
                )
        return exchange


def _cut_echo(answer: Answer, length: int) -> None:
    text = answer.text[length:]
    answer.text = "" if text.isspace() else text
    answer.cuts = ((0, length), *((max(at - length, 0), cut) for at, cut in answer.cuts))
    if not answer.text and answer.ending == "answered":
        answer.ending = "empty"
