"""The three steps from an exchange to its entries. The hook and `record` both take them."""

from typing import NamedTuple

from .entries import EntryMaker
from .judge import Judge
from .recorder import Recorder


class Pipeline(NamedTuple):
    judge: Judge
    maker: EntryMaker
    recorder: Recorder
