"""What a texel is made of, and the checks of this package's arguments."""

from numbers import Integral
from typing import TypeVar

from eddy.base.errors import BadType
from eddy.runtime.checks import shown
from eddy.runtime.texture_memory import Channels

_T = TypeVar("_T")


def checked(name: str, value: object, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise BadType(f"{name} must be a {kind.__name__}, not {shown(value)}")
    return value


def integer(name: str, value: object) -> int:
    if not isinstance(value, Integral):
        raise BadType(f"{name} must be an integer, not {shown(value)}")
    return int(value)


class ChannelFormatDescriptor:
    """The bits of each channel, or 0 for none. `f` is a `cudaChannelFormatKind`."""

    def __init__(self, x: int, y: int, z: int, w: int, f: int) -> None:
        self.channels = Channels(*map(integer, Channels._fields, (x, y, z, w, f)))

    def get_channel_format(self) -> dict[str, int]:
        return self.channels._asdict()
