"""Loads the models that the service was asked for, and says which tasks they answer."""

from pathlib import Path

from flask_output_quality.scoring.nli_protocol import (
    CLAIMS,
    MULTILINGUAL_CLAIMS,
    RELEVANCE,
    TOXICITY,
)

from . import MULTILINGUAL_MODEL, SENTENCE_MODEL
from .app import Offer
from .engine import NliEngine
from .onnx_model import OnnxModel
from .sentence_encoder import SentenceEncoder, SentenceJudge
from .store import exported


def load_models(
    model: str, multilingual: bool, precision: str, exports: Path | None, threads: int | None
) -> tuple[NliEngine, list[Offer]]:
    def load_nli(name: str) -> NliEngine:
        return NliEngine(name, precision=precision, exports=exports, threads=threads)

    engine = load_nli(model)
    offers = [Offer(CLAIMS, engine.model, engine.check_claim)]
    if engine.model == MULTILINGUAL_MODEL:
        offers.append(Offer(MULTILINGUAL_CLAIMS, engine.model, engine.check_claim))
    elif multilingual:
        check_claim = load_nli(MULTILINGUAL_MODEL).check_claim
        offers.append(Offer(MULTILINGUAL_CLAIMS, MULTILINGUAL_MODEL, check_claim))
    if multilingual:
        folder = exported(SENTENCE_MODEL, precision, exports, is_nli=False)
        judge = SentenceJudge(SentenceEncoder(OnnxModel(folder, threads)))
        offers.append(Offer(RELEVANCE, SENTENCE_MODEL, judge.relevance))
        offers.append(Offer(TOXICITY, SENTENCE_MODEL, judge.toxicity))
    for task, _, answer in offers:
        answer(*["A model's first call is slow, so it is made here."] * len(task.takes))
    return engine, offers
