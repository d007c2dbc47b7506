"""Our sum over the table of genai-prices, with the library's own as the reference."""

import genai_prices
import pytest
from genai_prices.data import providers

from flask_output_quality._util.times import utc_now
from flask_output_quality.formats.usage import Usage
from flask_output_quality.pipeline.prices import list_cost


@pytest.mark.parametrize(
    ("usage", "tier"),
    [(Usage(901, 183), None), (Usage(1_234_567, 4321, 5003, 701, 37), "flex")],
)
def test_every_listed_model_costs_what_the_library_says(usage, tier):
    now = utc_now()
    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read or None,
        cache_write_tokens=usage.cache_write or None,
        cache_write_1h_tokens=usage.cache_write_1h or None,
    )
    asked = {"genai_request_timestamp": now, "price_context": tier and {"service_tier": tier}}
    ours, theirs = {}, {}
    for seller in providers:
        for model in seller.models[:100]:
            if found := seller.find_model(model.id.lower(), all_providers=providers):
                price = found.calc_price(tokens, seller, **asked)
                theirs[seller.id, model.id] = round(float(price.total_price), 9)
                ours[seller.id, model.id] = list_cost(seller.id, model.id, usage, tier, now)
    assert len(ours) > 500
    assert ours == theirs
