"""A whole call of ours against one pass of a neural detector: in time, and not in accuracy."""

import os
from functools import partial

from .host import HEADERS, PATH, checked_app
from .table import medians, print_row
from .traffic import as_bodies

#: LettuceDetect-base is this model with a small head.
ENCODER = "answerdotai/ModernBERT-base"
CALLS = 10


def against_modernbert(traffic):
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(os.cpu_count())
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    model = transformers.AutoModel.from_pretrained(ENCODER)

    def encode(exchanges):
        with torch.inference_mode():
            for prompt, reply in exchanges:
                model(**tokenizer(prompt, reply, return_tensors="pt"))

    def send(client):
        for body in as_bodies(traffic.rag[:CALLS]):
            client.post(PATH, data=body, headers=HEADERS)

    encode(traffic.exchanges[-1:])  # only to warm up
    with checked_app("calibrated") as app:
        (ours,) = medians(5, partial(send, app.test_client()))
    (theirs,) = medians(1, partial(encode, traffic.exchanges[:CALLS]))
    what = "A RAG call, against one pass of ModernBERT-base"
    print_row(what, ours / CALLS, theirs / CALLS, faster=True)
