"""The whole table: importing a module of handlers adds its calls."""

from .calls import (  # noqa: F401
    allocations,
    copies,
    devices,
    driver,
    graphs,
    kernels,
    nvrtc,
    pools,
    registration,
    streams,
)
from .libraries import cublas, curand  # noqa: F401
from .table import API

__all__ = ["API"]
