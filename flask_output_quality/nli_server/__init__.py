"""The model service. It runs on ONNX Runtime; only the `export` package imports torch."""

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PRECISIONS = ("auto", "int8", "float32")


class UnusableModel(Exception):
    """The model cannot be loaded or exported, or is not an NLI model."""


class CannotExport(UnusableModel):
    """The model has no export yet, and this machine cannot make one."""
