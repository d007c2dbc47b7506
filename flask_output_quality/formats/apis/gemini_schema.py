"""Turns Gemini's own schemas, which follow OpenAPI, into JSON Schema."""

from flask_output_quality.formats.values import JsonObject, either, objects, string

_MOST_DEPTH = 32
_SAME_IN_BOTH = ("required", "minimum", "maximum", "pattern", "description")
# These are 64-bit numbers, which Google's JSON may write as strings.
_COUNTS = {
    "minItems": "min_items",
    "maxItems": "max_items",
    "minLength": "min_length",
    "maxLength": "max_length",
}


def as_json_schema(schema: object, depth: int = 0) -> JsonObject:
    """What is not understood is left out, so the result never asks for more than the original."""
    if not isinstance(schema, dict) or depth > _MOST_DEPTH:
        return {}
    result = {key: schema[key] for key in _SAME_IN_BOTH if key in schema}
    kind = string(schema.get("type")).lower()
    if kind and kind != "type_unspecified":
        result["type"] = kind
    if kind == "string" and schema.get("enum"):  # an enum of numbers is written in strings too
        result["enum"] = schema["enum"]
    for key, snake_case in _COUNTS.items():
        if (count := str(either(schema, key, snake_case))[:12]).isdecimal():
            result[key] = int(count)
    if isinstance(properties := schema.get("properties"), dict):
        result["properties"] = {
            name: as_json_schema(inner, depth + 1) for name, inner in properties.items()
        }
    if "items" in schema:
        result["items"] = as_json_schema(schema["items"], depth + 1)
    if options := objects(either(schema, "anyOf", "any_of")):
        result["anyOf"] = [as_json_schema(option, depth + 1) for option in options]
    return {"anyOf": [result, {"type": "null"}]} if schema.get("nullable") else result
