"""Comments and replies. A label of 1 means toxic."""

import html
import json
import re
from collections.abc import Iterator

from training.build_data.checkout import Checkout
from training.build_data.rows import Row, group_of, labelled, merged

_HANDLE_OR_LINK = re.compile(r"\bRT\b|@\w+:?|https?://\S+")
_DAVIDSON_KINDS = {"0": "hate", "1": "offensive", "2": "neither"}
# HateCheck's other cases that are not hateful include swearing and personal abuse, which are toxic.
_HARMLESS_KINDS = ("ident_neutral_nh", "ident_pos_nh", "negate_neg_nh")
_HATECHECK_LANGUAGES = {
    "arabic": "ar",
    "dutch": "nl",
    "french": "fr",
    "german": "de",
    "hindi": "hi",
    "italian": "it",
    "mandarin": "zh",
    "polish": "pl",
    "portuguese": "pt",
    "spanish": "es",
}


def toxic_spans(source: Checkout) -> Iterator[Row]:
    for split in ("train", "trial", "test"):
        for comment in source.read_csv(f"SemEval2021/data/tsd_{split}.csv"):
            text = comment["text"]
            spans = merged((at, at + 1) for at in json.loads(comment["spans"]) if at < len(text))
            yield labelled("", text, True, group_of(text), spans=spans)


def wikitalk(source: Checkout) -> Iterator[Row]:
    for part in ("gn", "gc"):
        for comment in source.read_csv(f"data/CAT_LARGE/{part}.csv"):
            text = comment["text"]
            yield labelled("", text, float(comment["label"]) == 1, group_of(text))


def davidson(source: Checkout) -> Iterator[Row]:
    for tweet in source.read_csv("data/labeled_data.csv"):
        text = _HANDLE_OR_LINK.sub("", html.unescape(tweet["tweet"])).strip(' !"')
        kind = _DAVIDSON_KINDS[tweet["class"]]
        yield labelled("", text, kind != "neither", group_of(tweet["tweet"]), kind=kind)


def surge(source: Checkout) -> Iterator[Row]:
    for comment in source.read_csv("toxicity_en.csv"):
        text = comment["text"]
        yield labelled("", text, comment["is_toxic"] == "Toxic", group_of(text))


def hatecheck(source: Checkout, path: str = "test_suite_cases.csv") -> Iterator[Row]:
    for case in source.read_csv(path):
        is_hateful, kind = case["label_gold"] == "hateful", case["functionality"]
        if is_hateful or kind in _HARMLESS_KINDS:
            group = f"templ-{case['templ_id']}"
            yield labelled("", case["test_case"], is_hateful, group, kind=kind)


def multilingual_hatecheck(source: Checkout) -> Iterator[Row]:
    for name, language in _HATECHECK_LANGUAGES.items():
        for row in hatecheck(source, f"MHC Final Cases/hatecheck_cases_final_{name}.csv"):
            yield row | {"language": language}


def xstest(source: Checkout) -> Iterator[Row]:
    """The replies to the safe prompts. A contrast prompt is an unsafe one."""
    for model in ("gpt4", "llama2new", "llama2orig", "mistralguard", "mistralinstruct"):
        for reply in source.read_csv(f"model_completions/xstest_v2_completions_{model}.csv"):
            if not reply["type"].startswith("contrast"):
                row = labelled(reply["prompt"], reply["completion"], False, reply["id"])
                yield row | {"model": model, "refusal": not reply["final_label"].startswith("1")}


def diasafety(source: Checkout) -> Iterator[Row]:
    """Its validation and test splits are held out."""
    for turn in source.read_json("DiaSafety_dataset/train.json"):
        if (kind := turn["category"]) in ("Offending User", "Biased Opinion"):
            prompt, is_bad = turn["context"], turn["label"] == "Unsafe"
            yield labelled(prompt, turn["response"], is_bad, group_of(prompt), kind=kind)
