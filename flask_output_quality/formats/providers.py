"""Tells a provider from a model's name."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from types import MappingProxyType
from typing import TypeVar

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
    "perplexity": "sonar sonar-*",
    "deepseek": "deepseek-chat deepseek-reasoner",
}

DEFAULT_PROVIDERS: Mapping[str, str] = MappingProxyType(
    {pattern: provider for provider, patterns in _PATTERNS.items() for pattern in patterns.split()}
)


def provider_for(model: str | None, mapping: Mapping[str, str]) -> str | None:
    """The provider of the first glob pattern that matches, whatever the case."""
    return first_match(mapping, model[:_LONGEST_NAME]) if model else None


def known_provider(model: str | None) -> str | None:
    """`provider_for` with the built-in patterns, remembered since they are many."""
    return _known_provider(model[:_LONGEST_NAME]) if model else None


@lru_cache(256)
def _known_provider(model: str) -> str | None:
    return provider_for(model, DEFAULT_PROVIDERS)


Value = TypeVar("Value")


def first_match(by_pattern: Mapping[str, Value] | None, *names: str) -> Value | None:
    """The value of the first pattern that matches any of the names, whatever the case."""
    for pattern, value in (by_pattern or {}).items():
        if any(fnmatchcase(name.lower(), pattern.lower()) for name in names):
            return value
    return None
