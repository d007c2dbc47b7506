"""Amazon Bedrock's InvokeModel, for the models that take a bare prompt.

Its bodies are each model's own. Those of Claude, Nova, Command R and the models that speak OpenAI
chat are read by their own formats, and this one gives them the model's name from the path.
"""

from flask_output_quality.formats.conversation_builder import ConversationBuilder
from flask_output_quality.formats.json_values import JsonObject, objects, string
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.usage import bedrock_usage, invoke_usage
from flask_output_quality.formats.wire_format import WireFormat

from .bedrock import is_aws_error
from .bedrock_guardrail import read_invoked_guardrail
from .messages import read_bare_prompt

# Titan, Mistral, Command and DeepSeek list their choices. Llama and old Claude give one, bare.
_LISTS = ("results", "outputs", "generations", "choices")
_TEXTS = ("outputText", "generation", "completion", "text")
_REASONS = ("completionReason", "stop_reason", "finish_reason")


class BedrockInvoke(WireFormat):
    name = "bedrock-invoke"
    vendor = "bedrock"
    # The same route serves embeddings and images, which only the model's name gives away.
    path_pattern = (
        r"/model/(?!.*(?:embed|rerank|image|canvas|reel|stability))"
        r"(?P<model>.+)/invoke(?:-with-response-stream)?$"
    )
    request_keys = ("prompt", "inputText")

    def recognises_request(self, body: JsonObject) -> bool:
        return isinstance(body.get("prompt") or body.get("inputText"), str)

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        conversation.model = body.get("modelId", conversation.model)
        conversation.add_prompt(body.get("inputText"))
        read_bare_prompt(body, conversation)

    def recognises_reply(self, body: JsonObject) -> bool:
        if "event_type" in body or "generation_id" in body or "response_id" in body:  # Command R
            return False
        return any(
            _text(choice) is not None
            and ("is_finished" in choice or not choice.keys().isdisjoint(_REASONS))
            # A bare `text` and reason could be anybody's.
            and (choice is not body or "text" not in body or "is_finished" in body)
            for choice in _choices(body)
        )

    def recognises_error(self, body: JsonObject) -> bool:
        return is_aws_error(body)

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        reply.identify(response_id=body.get("id"))
        for position, choice in enumerate(_choices(body)):
            index = choice.get("index", position)
            reply.add_text(_text(choice), index)
            reply.finish_by_meaning(next(filter(None, map(choice.get, _REASONS)), None), index)
            reply.add_usage(invoke_usage(choice))
        reply.add_usage(invoke_usage(body))
        metrics = body.get("amazon-bedrock-invocationMetrics")  # a stream's last event
        reply.add_usage(bedrock_usage(metrics))
        read_invoked_guardrail(body, reply)
        if is_aws_error(body):
            reply.fail()
        elif metrics:
            reply.end()


def _choices(body: JsonObject) -> list[JsonObject]:
    return next((objects(body[key]) for key in _LISTS if key in body), [body])


def _text(choice: JsonObject) -> str | None:
    return next((string(choice[key]) for key in _TEXTS if key in choice), None)
