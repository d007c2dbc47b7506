"""The request shape that most chat APIs share, read once for all of their dialects."""

from flask_output_quality.formats.conversation_builder import (
    ASSISTANT_ROLES,
    TOOL_ROLES,
    ConversationBuilder,
)
from flask_output_quality.formats.json_values import JsonObject, dig, objects, string
from flask_output_quality.formats.wire_format import WireFormat

from .blocks import read_blocks, result_values
from .constraints import read_demands


class MessagesFormat(WireFormat):
    """A format whose request has `messages`, each with a role."""

    request_keys: tuple[str, ...] = ("messages",)

    def recognises_request(self, body: JsonObject) -> bool:
        messages = body.get("messages")
        return isinstance(messages, list) and any(
            isinstance(message, dict) and "role" in message for message in messages
        )

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        conversation.model = body.get("modelId", conversation.model)
        conversation.add_system(_unguarded(body.get("system")))
        read_documents(body.get("documents"), conversation)
        messages = objects(body.get("messages"))
        for message in messages:
            _read_message(message, conversation)
        if not messages:
            read_bare_prompt(body, conversation)
        # A prompt that Bedrock stores, and OpenAI's search, whose results it does not return.
        if body.get("promptVariables") or body.get("web_search_options") is not None:
            conversation.mark_unseen()
        read_demands(body, conversation)


def read_documents(documents: object, conversation: ConversationBuilder) -> None:
    """As Cohere and vLLM take them."""
    for document in documents if isinstance(documents, list) else ():
        conversation.add_context(dig(document, "data") or document)


def read_bare_prompt(body: JsonObject, conversation: ConversationBuilder) -> None:
    prompt = body.get("prompt")
    conversation.add_prompt(prompt)
    conversation.add_system(body.get("suffix"))
    is_token_ids = isinstance(prompt, list) and not all(isinstance(p, str) for p in prompt)
    # Ollama's `context` is an earlier conversation, as token ids.
    if is_token_ids or body.get("images") or body.get("context"):
        conversation.mark_unseen()


def _read_message(message: JsonObject, conversation: ConversationBuilder) -> None:
    role, content = string(message.get("role")).lower(), message.get("content")
    if message.get("images") or message.get("audio"):
        conversation.mark_unseen()
    if role in TOOL_ROLES:
        _read_tool_result(message, content, conversation)
    elif not isinstance(content, (list, dict)):
        conversation.add_turn(role, content)
    elif role in ASSISTANT_ROLES:
        conversation.add_turn(role, _unguarded(content))
        read_blocks(content, conversation)
    else:  # documents and tool results come before the words about them
        read_blocks(content, conversation)
        conversation.add_turn(role, _unguarded(content))
    if calls := message.get("tool_calls") or message.get("function_call"):
        for call in objects(calls):
            function = call.get("function") or call.get("custom") or call
            arguments = dig(function, "arguments") or dig(function, "input")
            conversation.add_tool_call(dig(function, "name"), arguments, call.get("id"))


def _read_tool_result(
    message: JsonObject, content: object, conversation: ConversationBuilder
) -> None:
    conversation.has_turns = True
    values: list[object] = (
        [content] if isinstance(content, str) else result_values(content, conversation)
    )
    if isinstance(content, dict) and not any(values):
        values = [content]
    name = message.get("name") or message.get("tool_name")
    conversation.add_tool_result(values, name, message.get("tool_call_id"))


def _unguarded(content: object) -> object:
    """The blocks, with text that is marked for a Bedrock guardrail as plain text."""
    if not isinstance(content, list):
        return content
    return [dig(block, "guardContent", "text") or block for block in content]
