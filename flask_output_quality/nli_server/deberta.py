"""A forward pass for DeBERTa-v3 classifiers that gives transformers' logits with less work.

The position tables are projected once, not for every batch. They are laid out by distance, so a
strided view replaces two gathers. The last layer computes only the token that is classified.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def is_deberta_v3(config: Any) -> bool:
    return bool(
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and getattr(config, "position_buckets", 0) > 0
        and getattr(config, "conv_kernel_size", 0) <= 0
    )


class FastDeberta:
    """Takes over a float32 `DebertaV2ForSequenceClassification`, and casts its encoder."""

    @torch.no_grad()
    def __init__(self, model: Any, max_tokens: int, dtype: torch.dtype) -> None:
        self._model, self._dtype = model, dtype
        encoder = model.deberta.encoder
        positions = encoder.get_rel_embedding()
        # Row r is for a query that lies r - (max_tokens - 1) places after its key.
        distances = encoder.get_rel_pos(torch.empty(1, max_tokens, 1))[0]
        buckets = torch.cat([distances[0, 1:].flip(0), distances[:, 0]]) + encoder.position_buckets
        by_distance = positions[buckets.clamp(0, len(positions) - 1).to(positions.device)]
        self._layers = [_Layer(layer, by_distance, dtype) for layer in encoder.layer]

    def __call__(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> Tensor:
        hidden = self._model.deberta.embeddings(input_ids, token_type_ids).to(self._dtype)
        padding = None
        if not attention_mask.all():
            padding = attention_mask.to(self._dtype).log()[:, None, :]  # 0, or minus infinity
        for layer in self._layers[:-1]:
            hidden = layer(hidden, hidden, padding)
        first = self._layers[-1](hidden[:, :1], hidden, padding)
        logits: Tensor = self._model.classifier(self._model.pooler(first.float()))
        return logits


class _Layer:
    def __init__(self, layer: Any, by_distance: Tensor, dtype: torch.dtype) -> None:
        attention = layer.attention.self
        self._heads = attention.num_attention_heads
        self._scale = 1 / math.sqrt(3 * attention.attention_head_size)
        self._position_keys, self._position_queries = (
            (self._split(table[None])[:, 0] * self._scale).to(dtype)
            for table in (
                attention.key_proj(by_distance.flip(0)),
                attention.query_proj(by_distance),
            )
        )
        self._layer = layer.to(dtype)

    def __call__(self, asking: Tensor, hidden: Tensor, padding: Tensor | None) -> Tensor:
        """The layer's output for `asking`, which is the first tokens of `hidden`."""
        attention = self._layer.attention.self
        queries = self._split(attention.query_proj(asking))
        keys = self._split(attention.key_proj(hidden))
        values = self._split(attention.value_proj(hidden))
        bias = _relative(queries, self._position_keys, keys.size(2))
        bias = bias + _relative(keys, self._position_queries, queries.size(2)).transpose(2, 3)
        if padding is not None:
            bias += padding
        context = functional.scaled_dot_product_attention(
            queries, keys, values, attn_mask=bias, scale=self._scale
        )
        attended = self._layer.attention.output(context.permute(1, 2, 0, 3).flatten(2), asking)
        output: Tensor = self._layer.output(self._layer.intermediate(attended), attended)
        return output

    def _split(self, states: Tensor) -> Tensor:
        """(batch, token, hidden) to (head, batch, token, width): a head's table serves a batch."""
        return states.view(*states.shape[:2], self._heads, -1).permute(2, 0, 1, 3).contiguous()


def _relative(states: Tensor, table: Tensor, others: int) -> Tensor:
    """For token i and other token j, states[i] dotted with table[middle + j - i]."""
    heads, batch, tokens, _ = states.shape
    middle = table.size(1) // 2
    window = table[:, middle - tokens + 1 : middle + others]
    scores = torch.bmm(states.flatten(1, 2), window.transpose(1, 2))
    width = scores.size(2)
    return scores.as_strided(
        (heads, batch, tokens, others),
        (batch * tokens * width, tokens * width, width - 1, 1),
        tokens - 1,
    )
