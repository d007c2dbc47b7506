"""The tools that a request offers and the JSON that it asks for, in each provider's spelling."""

import re

from flask_output_quality.formats.conversation_builder import ConversationBuilder
from flask_output_quality.formats.exchange import Limits
from flask_output_quality.formats.json_text import parse
from flask_output_quality.formats.json_values import JsonObject, dig, either, objects, string

# Kinds of tool that stand for others, whose names are not in the request.
_STANDS_FOR_OTHERS = re.compile("toolset|tool_search")
_MUST_CALL = ("required", "any", "tool", "function", "custom")


def read_tools(tools: object, conversation: ConversationBuilder, namespace: str = "") -> None:
    for tool in objects(tools):
        kind = string(tool.get("type"))
        if _STANDS_FOR_OTHERS.search(kind):
            conversation.allow_unlisted_tools()
        elif kind == "namespace":
            read_tools(tool.get("tools"), conversation, string(tool.get("name")))
        else:
            spec = tool.get("function") or tool.get("custom") or tool.get("toolSpec") or tool
            if isinstance(spec, dict):
                schema = spec.get("parameters") or spec.get("input_schema")
                schema = schema or dig(spec, "inputSchema", "json")
                for name in dict.fromkeys([string(spec.get("name")), qualified(spec, namespace)]):
                    conversation.offer_tool(name, schema, spec.get("description"))


def qualified(tool: JsonObject, namespace: object) -> str:
    """Two namespaces may each have a tool of one name."""
    return ".".join(filter(None, [string(namespace), string(tool.get("name"))]))


def read_tool_choice(given: object, conversation: ConversationBuilder) -> None:
    """A word, or an object that gives a mode and perhaps the names of tools."""
    choice: JsonObject = given if isinstance(given, dict) else {"type": given}
    if isinstance(choice.get("allowed_tools"), dict):
        choice = choice["allowed_tools"]
    # Bedrock names the mode by its one key, and OpenAI's old `function_call` has just a name.
    only_key = "function" if "name" in choice else next(iter(choice), "")
    mode = string(choice.get("mode") or choice.get("type") or only_key).lower()
    listed = either(choice, "allowedFunctionNames", "allowed_function_names") or choice.get("tools")
    names = [_chosen_name(tool) for tool in (listed if isinstance(listed, list) else [choice])]
    if mode == "none":
        conversation.choose_tools(False, ())
    elif mode:
        conversation.choose_tools(mode in _MUST_CALL, names if names and all(names) else None)


def _chosen_name(tool: object) -> str:
    if not isinstance(tool, dict):
        return string(tool)
    spec = tool.get("function") or tool.get("custom") or tool.get("tool") or tool
    return string(dig(spec, "name"))


def read_json_format(wanted: object, conversation: ConversationBuilder) -> None:
    """An object such as OpenAI's `response_format`."""
    if dig(wanted, "type") not in ("json_object", "json_schema", "json"):
        return
    described = dig(wanted, "json_schema") or dig(wanted, "structure", "jsonSchema")
    # Cohere puts the schema itself where the others put an object that holds it.
    is_cohere = dig(wanted, "type") == "json_object"
    schema = dig(wanted, "schema") or dig(described, "schema") or (described if is_cohere else None)
    _demand_json(schema or dig(wanted, "value"), conversation)


def _demand_json(schema: object, conversation: ConversationBuilder) -> None:
    if isinstance(schema, str):  # Bedrock and vLLM
        schema = parse(schema.encode("utf-8", "replace"), Limits().json_depth)
    conversation.demand_json(schema)


def read_demands(body: JsonObject, conversation: ConversationBuilder) -> None:
    for tools in (body.get("tools"), body.get("functions"), dig(body, "toolConfig", "tools")):
        read_tools(tools, conversation)
    for choice in (
        body.get("function_call"),
        body.get("tool_choice"),
        dig(body, "toolConfig", "toolChoice"),
    ):
        if choice:
            read_tool_choice(choice, conversation)
    # vLLM, NVIDIA NIM, llama.cpp and SGLang.
    for schema in (
        body.get("guided_json"),
        dig(body, "structured_outputs", "json"),
        dig(body, "structured_outputs", "json_object"),
        dig(body, "nvext", "guided_json"),
        body.get("json_schema"),
    ):
        if schema:
            _demand_json(schema, conversation)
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
