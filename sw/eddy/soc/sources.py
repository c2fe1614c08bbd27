"""The C files that an integrator copies: the driver, and the headers that it includes."""

import hashlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from eddy.base.outputs import Outputs
from eddy.base.text import read_text

from .registers import HEADER_NAME, register_header

_EARLIER = {
    "44b58f04c4b2a7d7adfa622b3bb6e55e0299d65f24592c400f994f4fbad486ab",
    "044ebebeabc378a8916da265a4a8aea893b1b1407c8805003e557fa2f31c50fc",
    "19c36d09f07b1f08da7c705b424f211994c9deff8644ca0d529cfbf11fe3b737",
    "268bca7479b44cb29797595f70b02962498a398e42515e849e37c34e3ebe694f",
    "51c3f40bc685e7cda6a1598f1bceda648fa92beb4b7e45ac463925667c2d9e63",
    "7df6eb2333e25f3a5658e10a8ee002a4c248c0d9a0fbafb5625c10461021da14",
    "9c7b6b94aee9704c03faf602c141c1901ca29cf41127d511fa5cfcb64f69d9e7",
}
"""The SHA-256 of earlier versions of these files. A newer Eddy may replace those."""


def driver_files() -> dict[str, bytes]:
    sources = sorted(Path(__file__).with_name("driver").glob("*.[ch]"))
    return {each.name: each.read_bytes() for each in sources} | {
        HEADER_NAME: register_header().encode()
    }


def is_unedited(path: Path) -> bool:
    """Whether it is one of `driver_files`, of any version. Git may have changed its line ends."""
    data = read_text(path).encode()
    return data in driver_files().values() or hashlib.sha256(data).hexdigest() in _EARLIER


def write_driver(folder: Path, more: Mapping[str, bytes] | None = None) -> None:
    """With `more` files beside it, by name. It refuses to replace a file that has been edited."""
    named = {**driver_files(), **(more or {})}

    def may_replace(data: bytes, old: Path) -> bool:
        return read_text(old).encode() == data or is_unedited(old)

    outputs, files = Outputs(), {folder / name: data for name, data in named.items()}
    for path, data in files.items():
        outputs.implied(path, partial(may_replace, data), makes_folder=True)
    outputs.write(files)
