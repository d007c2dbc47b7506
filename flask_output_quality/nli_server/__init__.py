"""A DeBERTa NLI service. Only `engine` and `deberta` import torch (the `nli` extra)."""

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
PRECISIONS = ("auto", "bfloat16", "float32")


class UnusableModel(Exception):
    """The model cannot be loaded, or is not an NLI model."""
