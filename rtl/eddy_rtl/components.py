"""The parts of the design that a user can replace."""

import importlib.util
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amaranth import Shape
from amaranth.lib import wiring

from eddy_arch.errors import ConfigError


@dataclass(frozen=True, kw_only=True)
class Components:
    """Classes to build in place of Eddy's own. `None` keeps Eddy's.

    `scheduler` has the constructor and ports of `core.schedulers.RoundRobin`, and overrides
    `Config.scheduler`. So do `replacement`, with those of `memory.replacement.Fifo`, and
    `prefetcher`, with those of `memory.prefetchers.NextLine`, for their fields. `alu` has those of
    `execute.alu.Alu`. `array` has those of `matrix.array.SystolicArray`, and gives its own
    `latency`. `units` are built beside those of `core.units`, and follow its protocol.
    """

    scheduler: type | None = None
    replacement: type | None = None
    prefetcher: type | None = None
    alu: type | None = None
    array: type | None = None
    units: Sequence[Any] = ()


OWN_COMPONENTS = Components()


def construct(part: str, kind: type, **arguments: int) -> Any:
    """Calls a class that may be a user's, with the `arguments` in their order."""
    try:
        return kind(*arguments.values())
    except Exception as error:
        given = ", ".join(f"{name}={value}" for name, value in arguments.items())
        raise ConfigError(f"{part} {kind.__name__}({given}) failed: {error}") from error


def require_ports(part: object, base: type, ports: Mapping[str, wiring.Member]) -> None:
    """Refuses a part that lacks one of the `ports` of `base`, or has an input beyond them."""
    wanted = _wires(wiring.Signature(dict(ports)))
    found = _wires(part.signature) if isinstance(part, wiring.Component) else {}
    for name, (flow, width) in wanted.items():
        if found.get(name) != (flow, width):
            raise ConfigError(
                f"{type(part).__name__} has no port `{name}: {flow.name}({width})`: derive it from "
                f"{base.__module__}.{base.__name__}, which declares the ports"
            )
    require_driven(part, " ".join(name for name, (flow, _) in wanted.items() if flow is wiring.In))


def _wires(signature: wiring.Signature) -> dict[str, tuple[wiring.Flow, int]]:
    return {
        ".".join(map(str, path)): (member.flow, Shape.cast(member.shape).width)
        for path, member in signature.members.flatten()
        if member.is_port
    }


def require_driven(part: object, driven: str) -> None:
    """Refuses an input that is not among those `driven`, such as "runnable choice.ready".

    Amaranth would silently tie it to its initial value.
    """
    if not isinstance(part, wiring.Component):
        return
    for path, member, _ in part.signature.flatten(part):
        name = ".".join(each for each in path if isinstance(each, str))
        if member.flow is wiring.In and name not in driven.split():
            raise ConfigError(
                f"nothing drives the input {name!r} of {type(part).__name__}: the GPU drives only "
                f"{', '.join(driven.split())}. Remove it, or connect it in Eddy's source"
            )


def load_class(reference: str) -> type:
    """The class that `"file.py:Class"` names."""
    file, _, name = reference.rpartition(":")
    path = Path(file).expanduser()
    spec = importlib.util.spec_from_file_location(f"eddy_component_{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise ConfigError(f"cannot load {reference!r}: there is no Python file {file}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        # Not through the loader, whose bytecode cache can miss an edit made within a second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise ConfigError(f"cannot load {reference!r}: {type(error).__name__}: {error}") from error
    found = getattr(module, name, None)
    if not isinstance(found, type):
        raise ConfigError(f"cannot load {reference!r}: {file} has no class {name}")
    return found
