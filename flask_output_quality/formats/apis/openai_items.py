"""The items of OpenAI Responses that are not messages: tool calls and what came of them."""

from flask_output_quality.formats.conversation_builder import ConversationBuilder
from flask_output_quality.formats.values import JsonObject, as_json, objects, string

from .blocks import add_search_result, result_values
from .demands import read_tools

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
