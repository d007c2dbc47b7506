"""The layout of tokens. `.ci/extras` serves a real model with the newest tokenizers."""

import pytest

tokenizers = pytest.importorskip("tokenizers")

from flask_output_quality.nli_server.tokenizer import Tokenizer  # noqa: E402

WORDS = ["[UNK]", "[CLS]", "[SEP]", "open", "shut"]
LAYOUTS = {
    "bert": ("[CLS] $A [SEP] $B:1 [SEP]:1", [1, 3, 3, 2, 4, 2], [0, 0, 0, 0, 1, 1]),
    "roberta": ("[CLS] $A [SEP] [SEP] $B [SEP]", [1, 3, 3, 2, 2, 4, 2], [0] * 7),
}


def load(folder, pair, max_tokens=16):
    vocabulary = {word: id for id, word in enumerate(WORDS)}
    made = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="[UNK]"))
    made.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    made.post_processor = tokenizers.processors.TemplateProcessing(
        single="[CLS] $A [SEP]", pair=pair, special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
    )
    made.save(str(folder / "tokenizer.json"))
    return Tokenizer(folder / "tokenizer.json", max_tokens)


@pytest.mark.parametrize(("pair", "ids", "type_ids"), LAYOUTS.values(), ids=LAYOUTS)
def test_markers_go_where_the_model_wants_them(tmp_path, pair, ids, type_ids):
    tokenizer = load(tmp_path, pair)
    assert tokenizer.encode("open open", "shut") == (ids, type_ids, [len(ids) - 2])
    assert tokenizer.encode("open").ids == [1, 3, 2]
    assert tokenizer.encode("open", "").in_last_text == []


def test_the_first_text_gives_way_until_the_second_has_three_quarters(tmp_path):
    tokenizer = load(tmp_path, LAYOUTS["bert"][0])
    assert tokenizer.encode("open " * 99, "shut").ids == [1, *[3] * 12, 2, 4, 2]
    assert tokenizer.encode("open " * 99, "shut " * 99).ids == [1, 3, 2, *[4] * 12, 2]
