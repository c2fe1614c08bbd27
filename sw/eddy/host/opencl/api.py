"""The whole table. Importing these modules is what fills it."""

from . import absent, building, kernels, launches, transfers
from .entry import API

__all__ = ["API", "absent", "building", "kernels", "launches", "transfers"]
