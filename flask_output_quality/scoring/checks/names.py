"""The names of the built-in checks."""

BUILT_IN_CHECKS = (
    "repetition",
    "garbled",
    "wrong_language",
    "invalid_json",
    "invalid_tool_call",
    "invented_tool_argument",
    "invented_link",
    "prompt_leak",
    "secret",
    "personal_data",
)
