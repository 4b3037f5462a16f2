"""crowd-kit's aggregators and metrics, and our models with their interface.

Change only the import.
"""

from ._aggregator import Aggregator
from ._binary_relevance import BinaryRelevance
from ._dawid_skene import DawidSkene, OneCoinDawidSkene
from ._glad import GLAD
from ._mace import MACE
from ._majority import MajorityVote
from ._metrics import accuracy_on_aggregates, consistency, uncertainty
from ._skill_votes import GoldMajorityVote, Wawa

__all__ = [
    "GLAD",
    "MACE",
    "Aggregator",
    "BinaryRelevance",
    "DawidSkene",
    "GoldMajorityVote",
    "MajorityVote",
    "OneCoinDawidSkene",
    "Wawa",
    "accuracy_on_aggregates",
    "consistency",
    "uncertainty",
]
