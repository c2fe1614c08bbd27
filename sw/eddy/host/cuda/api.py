"""The whole table: importing a module of handlers adds its calls."""

from .calls import (  # noqa: F401
    allocations,
    array_copies,
    array_memory,
    copies,
    devices,
    driver,
    driver_textures,
    graphs,
    kernels,
    nvrtc,
    pools,
    registration,
    streams,
    textures,
)
from .libraries import cublas, curand  # noqa: F401
from .table import API

__all__ = ["API"]
