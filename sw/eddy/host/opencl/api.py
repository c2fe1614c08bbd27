"""The whole table. Importing these modules is what fills it."""

from . import absent, building, image_transfers, kernels, launches, transfers
from .entry import API

__all__ = ["API", "absent", "building", "image_transfers", "kernels", "launches", "transfers"]
