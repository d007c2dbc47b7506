"""What a call cost: at the operator's price, or else at the provider's list price."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Context, Decimal, localcontext
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from flask_output_quality.formats.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, TieredPrices

_TOKENS_IN_A_PRICE = 1_000_000
# Where the table has another name for a provider than the log.
_TABLE_NAMES = {"azure-openai": "azure", "bedrock": "aws", "vertex": "google", "xai": "x-ai"}
_TABLE_KEYS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached_input": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
    "a_thousand_calls": "requests_kcount",
}
# The host may have lowered the precision of its thread.
_EXACT = Context(prec=28)


def own_cost(price: Mapping[str, float], usage: Usage) -> float:
    return round(float(_total(price, usage) / _TOKENS_IN_A_PRICE), 9)


def list_cost(
    provider: str, model: str, usage: Usage, service_tier: str | None, at: datetime
) -> float | None:
    """In US dollars, from the table that comes with genai-prices. Nothing is fetched.

    The library's own sum checks the table each time, which takes a tenth of a whole call's time.
    """
    if (listed := _listed(provider, model)) is None:
        return None
    found, is_the_sellers_own = listed
    context = {"service_tier": service_tier} if service_tier and is_the_sellers_own else None
    given = vars(found.get_prices(at, context))
    price: dict[str, Any] = {"input": 0, "output": 0}
    for name, key in _TABLE_KEYS.items():
        if (rate := given.get(key)) is not None:
            price[name] = rate if isinstance(rate, Decimal) else _in_tier(rate, usage.input or 0)
    with localcontext(_EXACT):
        total = _total(price, usage) + price.get("a_thousand_calls", 0) * 1000
        return round(float(total / _TOKENS_IN_A_PRICE), 9)


def _total(price: Mapping[str, Any], usage: Usage) -> Any:
    """A price that does not name the cache treats cached tokens like any others."""
    # No part is more than its whole, whatever a server has claimed.
    given = usage.input or 0
    read = min(usage.cache_read, given)
    written = min(usage.cache_write, given - read)
    to_write = price.get("cache_write", price["input"])
    return (
        (given - read - written) * price["input"]
        + read * price.get("cached_input", price["input"])
        + written * to_write
        + min(usage.cache_write_1h, written) * (price.get("cache_write_1h", to_write) - to_write)
        + (usage.output or 0) * price["output"]
    )


def _in_tier(rates: "TieredPrices", input_tokens: int) -> Any:
    return next((t.price for t in reversed(rates.tiers) if input_tokens > t.start), rates.base)


@lru_cache(1024)
def _listed(provider: str, model: str) -> "tuple[ModelInfo, bool] | None":
    """Not the library's own look-up, which remembers every name that a client makes up."""
    from genai_prices.data import providers

    provider = provider.lower()
    for seller in providers:
        if seller.id == _TABLE_NAMES.get(provider, provider):
            # A router puts the maker before the name, and an ARN has the name at its end.
            for name in dict.fromkeys([model.lower(), model.lower().rpartition("/")[2]]):
                if found := seller.find_model(name, all_providers=providers):
                    return found, any(found is own for own in seller.models)
    return None
