"""Summaries of a document. A label of 1 means unfaithful."""

from collections.abc import Iterator

from training.build_data.checkout import Checkout
from training.build_data.rows import Row, group_of, labelled

_DOMAINS = "ectsum news podcast qmsumm sales_call sales_email samsum scitldr"


def summedits(source: Checkout) -> Iterator[Row]:
    for domain in _DOMAINS.split():
        for edit in source.read_json(f"data/summedits/summedits_{domain}.json"):
            prompt, group = (
                f"Summarize the following document:\n{edit['doc']}",
                group_of(edit["doc"]),
            )
            yield labelled(prompt, edit["summary"], not edit["label"], group, task=domain)


def defacto(source: Checkout) -> Iterator[Row]:
    """A faulty summary is followed by a person's correction of it."""
    for split in ("train", "val", "test"):
        for item in source.read_json_lines(f"data/{split}.jsonl"):
            prompt = f"Summarize the following article:\n{item['article']}"
            group = group_of(item["article"])
            kind = next((k for k in ("extrinsic", "intrinsic") if item[f"{k}_error"]), "model")
            yield labelled(prompt, item["candidate"], item["has_error"], group, kind=kind)
            if item["has_error"] and (corrected := item["feedback"]["summary"]):
                yield labelled(prompt, corrected, False, group, kind="corrected")
