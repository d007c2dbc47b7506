"""The three steps from an exchange to its entries. The hook and `record` both take them."""

from typing import NamedTuple

from .assessment import Assessor
from .entries import EntryMaker
from .recorder import Recorder


class Pipeline(NamedTuple):
    judge: Assessor
    maker: EntryMaker
    recorder: Recorder
