"""Tells a provider from a model's name."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from types import MappingProxyType

_LONGEST_NAME = 256

# Only names that one provider serves. Open weights (Llama, Qwen, gpt-oss) run anywhere.
_PATTERNS = {
    "bedrock": "arn:aws*:bedrock:* amazon.* *.amazon.* anthropic.* *.anthropic.* meta.* *.meta.*"
    " cohere.* mistral.* *.mistral.* ai21.*",
    "openai": "gpt-[0-9]* chatgpt-* o[1-9] o[1-9]-* ft:gpt-* openai/gpt-[0-9]*",
    "anthropic": "claude-* anthropic/*",
    "google": "gemini-* google/gemini-*",
    "cohere": "command command-a-* command-r*-20[0-9][0-9]",
    "mistral": "mistral-*-latest codestral-* ministral-*-latest magistral-*",
    "xai": "grok-*",
    "deepseek": "deepseek-chat deepseek-reasoner",
}

DEFAULT_PROVIDERS: Mapping[str, str] = MappingProxyType(
    {pattern: provider for provider, patterns in _PATTERNS.items() for pattern in patterns.split()}
)


def provider_for(model: str | None, mapping: Mapping[str, str]) -> str | None:
    """The provider of the first glob pattern that matches, whatever the case."""
    if not model:
        return None
    name = model[:_LONGEST_NAME].lower()
    return next((to for glob, to in mapping.items() if fnmatchcase(name, glob.lower())), None)
