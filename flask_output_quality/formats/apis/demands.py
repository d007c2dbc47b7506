"""The tools that a request offers and the JSON that it asks for, in each provider's spelling."""

import re

from ..conversation_builder import ConversationBuilder
from ..exchange import Limits
from ..json_text import parse
from ..values import JsonObject, dig, objects, string

# Kinds of tool that stand for others, whose names are not in the request.
_STANDS_FOR_OTHERS = re.compile("toolset|tool_search")


def read_tools(tools: object, conversation: ConversationBuilder) -> None:
    for tool in objects(tools):
        kind = string(tool.get("type"))
        if _STANDS_FOR_OTHERS.search(kind):
            conversation.allow_unlisted_tools()
        elif kind == "namespace":
            read_tools(tool.get("tools"), conversation)
        else:
            spec = tool.get("function") or tool.get("custom") or tool.get("toolSpec") or tool
            if isinstance(spec, dict):
                schema = spec.get("parameters") or spec.get("input_schema")
                schema = schema or dig(spec, "inputSchema", "json")
                conversation.offer_tool(spec.get("name"), schema, spec.get("description"))


def read_json_format(wanted: object, conversation: ConversationBuilder) -> None:
    """An object such as OpenAI's `response_format`."""
    if dig(wanted, "type") not in ("json_object", "json_schema"):
        return
    described = dig(wanted, "json_schema") or dig(wanted, "structure", "jsonSchema")
    # Cohere puts the schema itself where the others put an object that holds it.
    is_cohere = dig(wanted, "type") == "json_object"
    schema = dig(wanted, "schema") or dig(described, "schema") or (described if is_cohere else None)
    if isinstance(schema, str):  # Bedrock
        schema = parse(schema.encode("utf-8", "replace"), Limits().json_depth)
    conversation.demand_json(schema)


def read_demands(body: JsonObject, conversation: ConversationBuilder) -> None:
    for tools in (body.get("tools"), body.get("functions"), dig(body, "toolConfig", "tools")):
        read_tools(tools, conversation)
    for wanted in (
        body.get("response_format"),
        body.get("output_format"),
        dig(body, "text", "format"),
        dig(body, "output_config", "format"),
        dig(body, "outputConfig", "textFormat"),
    ):
        read_json_format(wanted, conversation)
    ollama_format = body.get("format")
    if ollama_format == "json" or (ollama_format and isinstance(ollama_format, dict)):
        conversation.demand_json(ollama_format)
