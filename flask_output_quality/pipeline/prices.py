"""What a call cost: at the operator's price, or else at the provider's list price."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from flask_output_quality.formats.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_TOKENS_IN_A_PRICE = 1_000_000
# Where the table has another name for a provider than the log.
_TABLE_NAMES = {"azure-openai": "azure", "bedrock": "aws", "vertex": "google", "xai": "x-ai"}


def own_cost(price: Mapping[str, float], usage: Usage) -> float:
    """A price that does not name the cache treats cached tokens like any others."""
    given, output, read, written, _ = _consistent(usage)
    total = (
        (given - read - written) * price["input"]
        + read * price.get("cached_input", price["input"])
        + written * price.get("cache_write", price["input"])
        + output * price["output"]
    )
    return round(total / _TOKENS_IN_A_PRICE, 9)


def list_cost(
    provider: str, model: str, usage: Usage, service_tier: str | None, at: datetime
) -> float | None:
    """In US dollars, from the table that comes with genai-prices. Nothing is fetched."""
    if (listed := _listed(provider, model)) is None:
        return None
    from genai_prices import Usage as Tokens

    given, output, read, written, for_an_hour = _consistent(usage)
    tokens = Tokens(
        input_tokens=given,
        output_tokens=output,
        cache_read_tokens=read or None,
        cache_write_tokens=written or None,
        cache_write_1h_tokens=for_an_hour or None,
    )
    context = {"service_tier": service_tier} if service_tier else None
    price = listed[1].calc_price(
        tokens, listed[0], genai_request_timestamp=at, price_context=context
    )
    return round(float(price.total_price), 9)


@lru_cache(1024)
def _listed(provider: str, model: str) -> "tuple[Provider, ModelInfo] | None":
    """Not the library's own look-up, which remembers every name that a client makes up."""
    from genai_prices.data import providers

    provider = provider.lower()
    for seller in providers:
        if seller.id == _TABLE_NAMES.get(provider, provider):
            # A router puts the maker before the name, and an ARN has the name at its end.
            for name in dict.fromkeys([model.lower(), model.lower().rpartition("/")[2]]):
                if found := seller.find_model(name, all_providers=providers):
                    return seller, found
    return None


def _consistent(usage: Usage) -> tuple[int, int, int, int, int]:
    """No part is more than its whole, whatever a server has claimed."""
    given = usage.input or 0
    read = min(usage.cache_read, given)
    written = min(usage.cache_write, given - read)
    return given, usage.output or 0, read, written, min(usage.cache_write_1h, written)
