"""The library that a CUDA program links with. It has every API of `api`."""

from pathlib import Path

from eddy.host import library

from .api import API


def archive() -> Path:
    return library.archive(API, [Path(__file__).with_name("launch.c")], "libcudart.a")
