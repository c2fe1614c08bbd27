"""The whole table. Importing these modules is what fills it."""

from . import clears, draws, queries, swapchains, transfers
from .entry import API

__all__ = ["API", "clears", "draws", "queries", "swapchains", "transfers"]
