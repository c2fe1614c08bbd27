"""What a QEMU command line needs to have the card: the proxy, and RAM that it can share."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from eddy.base.errors import Error

_DEFAULT_RAM = "128M"
"""QEMU's own, for a PC."""


def shared_ram(command: Sequence[str]) -> list[str]:
    """The options that put the RAM of `-m` into a memfd. None are needed if it is there already."""
    own = [each.get("memory-backend") for each in _options(command, "machine", "M")]
    own += [each.get("memdev") for each in _options(command, "numa")]
    objects = {each.get("id"): each for each in _options(command, "object", first="qom-type")}
    for name in filter(None, own):
        backend = objects.get(name, {})
        is_private = backend.get("share", "on").lower() in ("off", "no", "n", "false")
        if backend.get("qom-type") != "memory-backend-memfd" or is_private:
            raise Error(
                f"DMA cannot reach the RAM in {name!r}: make it a memory-backend-memfd with "
                "share=on, or leave it out and give only -m"
            )
    if any(own):
        return []
    sizes = [each["size"] for each in _options(command, "m", first="size") if "size" in each]
    size = sizes[-1] if sizes else _DEFAULT_RAM
    if not re.fullmatch(r"\d+(\.\d+)?[BKMGT]?", size, re.IGNORECASE):
        raise Error(f"-m must give a size such as 512M or 2G, not {size!r}")
    unit = "M" if size[-1].isdigit() else ""
    backend_option = f"memory-backend-memfd,id=eddy-ram,size={size}{unit},share=on"
    return ["-object", backend_option, "-machine", "memory-backend=eddy-ram"]


def proxy_device(descriptor: int, slot: int | None) -> list[str]:
    """On the root bus. QEMU chooses the slot, unless it is given."""
    address = "" if slot is None else f",addr={slot:x}"
    return ["-device", f"x-pci-proxy-dev,id=eddy,fd={descriptor}{address}"]


def _options(command: Sequence[str], *names: str, first: str = "type") -> Iterator[dict[str, str]]:
    """The values of each `-name a,b=c`, where `a` is that of the key `first`."""
    for option, text in pairwise(command):
        if option.startswith("-") and option.lstrip("-") in names:
            yield _values(text, first)


def _values(text: str, first: str) -> dict[str, str]:
    if text.startswith("{"):
        with suppress(ValueError):  # QEMU will say what is wrong with it.
            return {key: str(value) for key, value in json.loads(text).items()}
    parts = [part.partition("=") for part in text.split(",")]
    values = {key: value for key, equals, value in parts if equals}
    return values if parts[0][1] else {first: parts[0][0]} | values
