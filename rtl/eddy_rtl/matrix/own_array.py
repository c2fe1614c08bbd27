"""Which array a unit gets: Eddy's plain one, its wide one, or a user's."""

from dataclasses import replace
from typing import Any

from amaranth.lib import wiring

from eddy_arch import Config
from eddy_arch.config import PLAIN_ARRAY
from eddy_arch.errors import ConfigError

from ..components import require_driven
from .array import SystolicArray, ports
from .numbers import Numbers
from .wide_array import WideArray, wide_ports


def _is_wide(kind: type) -> bool:
    return isinstance(kind, type) and issubclass(kind, WideArray)


def config_for(kind: type | None, config: Config) -> Config:
    """A user's array that is no `WideArray` gets one tile at a time, and gets every tile."""
    return config if kind is None or _is_wide(kind) else replace(config, **PLAIN_ARRAY)


def build_array(kind: type | None, config: Config) -> Any:
    """An array of the user's class `kind`, or the simplest of Eddy's that does the job."""
    numbers = Numbers.of(config)
    kind = kind or (WideArray if config.has_wide_array else SystolicArray)
    array = kind(numbers, config) if _is_wide(kind) else kind(numbers)
    wanted = wide_ports(numbers, config) if _is_wide(kind) else ports(numbers)
    members = array.signature.members if isinstance(array, wiring.Component) else {}
    for name, member in wanted.items():
        if name not in members or members[name] != member:
            raise ConfigError(f"array {kind.__name__} needs the port {name}: {member!r}")
    latency = getattr(array, "latency", None)
    if not isinstance(latency, int) or latency < 1:
        raise ConfigError(f"array {kind.__name__} needs a latency of at least 1, not {latency!r}")
    require_driven(array, " ".join(name for name, each in wanted.items() if each.flow is wiring.In))
    return array
