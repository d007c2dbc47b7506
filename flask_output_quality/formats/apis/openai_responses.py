"""OpenAI Responses."""

from flask_output_quality.formats.conversation_builder import ConversationBuilder
from flask_output_quality.formats.json_values import JsonObject, as_json, dig, objects, string
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.usage import openai_usage
from flask_output_quality.formats.wire_format import WireFormat

from .blocks import add_search_result, read_blocks, result_values
from .constraints import qualified, read_demands, read_tools

_FINAL_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_UNANSWERED = ("queued", "in_progress")
# Calls of OpenAI's own tools that the client has to carry out, or to allow.
_FOR_THE_CLIENT = (
    *("computer_call", "local_shell_call", "shell_call", "apply_patch_call"),
    "mcp_approval_request",
)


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
                read_blocks(value, conversation)
        conversation.add_prompt(string(body.get("input")))
        for item in objects(body.get("input")):
            if "role" in item and item.get("type") != "additional_tools":
                read_blocks(item.get("content"), conversation)
                conversation.add_turn(item["role"], item.get("content"))
            else:
                read_tool_item(item, conversation)
        if body.get("previous_response_id") or body.get("conversation"):
            conversation.mark_unseen()
        if dig(body, "prompt", "id"):  # a stored prompt may bring tools too
            conversation.mark_unseen()
            conversation.allow_unlisted_tools()
        read_demands(body, conversation)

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


def _read_item(item: JsonObject, reply: ReplyBuilder) -> None:
    kind = string(item.get("type"))
    if kind == "message":
        if item.get("phase") != "commentary":
            _read_message(item, reply)
    elif kind == "function_call":
        reply.add_tool_call(qualified(item, item.get("namespace")), item.get("arguments"))
    elif kind == "custom_tool_call":
        name = qualified(item, item.get("namespace"))
        reply.add_tool_call(name, item.get("input")).takes_text = True
    elif kind == "image_generation_call":
        reply.add_media()
    elif kind != "compaction":  # what it compacts was in this very request
        read_tool_item(item, reply.retrieved)
        if kind in _FOR_THE_CLIENT:
            reply.choice().other_output = "tool_call"
        elif kind.endswith("_output"):  # OpenAI has carried it out itself
            reply.choice().other_output = None


def _read_message(item: JsonObject, reply: ReplyBuilder) -> None:
    reply.add_break()
    reply.add_text(item.get("content"))
    if any(part.get("type") == "refusal" for part in objects(item.get("content"))):
        reply.refuse()


def _read_outcome(response: JsonObject, reply: ReplyBuilder) -> None:
    reply.identify(response.get("model"), response.get("id"))
    reply.add_usage(openai_usage(response.get("usage")))
    reply.service_tier = string(response.get("service_tier")) or None
    status = response.get("status")
    reply.is_pending = status in _UNANSWERED
    reply.finish_by_meaning(dig(response, "incomplete_details", "reason") or status)
    if status == "cancelled" or (status in _UNANSWERED and reply.has_text()):
        reply.leave_unfinished()


_STORED_ELSEWHERE = ("item_reference", "compaction", "image_generation_call")
_TOOL_LISTS = ("additional_tools", "tool_search_output")


def read_tool_item(item: JsonObject, conversation: ConversationBuilder) -> None:
    kind = string(item.get("type"))
    name, call_id = item.get("name"), item.get("call_id")
    if kind in _STORED_ELSEWHERE or item.keys() == {"id"}:
        conversation.mark_unseen()
    elif kind in _TOOL_LISTS:
        read_tools(item.get("tools"), conversation)
    elif kind in ("file_search_call", "web_search_call"):
        _read_search(item, conversation)
    elif kind == "code_interpreter_call":
        if item.get("outputs") is None:  # they are left out unless the request asks for them
            conversation.mark_unseen()
        logs = [output.get("logs") for output in objects(item.get("outputs"))]
        conversation.add_tool_result(logs, "code_interpreter")
    elif kind == "mcp_call":
        conversation.add_tool_call(name, item.get("arguments"))
        error = item.get("error")
        conversation.add_tool_result([item.get("output"), error], name, failed=bool(error))
    elif kind.endswith("_output"):
        output = item.get("output", item.get("result"))
        values = result_values(output, conversation)
        values += [run.get(stream) for run in objects(output) for stream in ("stdout", "stderr")]
        conversation.add_tool_result(values, name, call_id)
    elif kind == "custom_tool_call":
        conversation.add_tool_call(name, as_json({"input": item.get("input")}), call_id)
    elif kind.endswith("_call"):
        arguments = item.get("arguments") or item.get("action") or item.get("operation")
        conversation.add_tool_call(name or kind.removesuffix("_call"), arguments, call_id)


def _read_search(item: JsonObject, conversation: ConversationBuilder) -> None:
    if item.get("results") is None:  # they are left out unless the request asks for them
        conversation.mark_unseen()
    for result in objects(item.get("results")):
        text = result.get("text") or result.get("snippet")
        add_search_result(text, result.get("title"), result.get("url"), conversation)
