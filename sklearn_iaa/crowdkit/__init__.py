"""crowd-kit's aggregators, and ours with their interface. Change only the import."""

from ._aggregator import Aggregator
from ._dawid_skene import DawidSkene, OneCoinDawidSkene
from ._majority import MajorityVote

__all__ = ["Aggregator", "DawidSkene", "MajorityVote", "OneCoinDawidSkene"]
