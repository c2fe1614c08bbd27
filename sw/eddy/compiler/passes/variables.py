"""The `__device__` and `__constant__` variables, which the host can reach."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..debug_info import Entity, dtype_of
from ..ir import Module
from .annotations import Annotations
from .sources import is_from

_REFERENCES = ("__eddy::texture<", "__eddy::surface<")


@dataclass(frozen=True)
class DeviceVariable:
    """`symbol` is what the linker calls it."""

    name: str
    symbol: str
    dtype: np.dtype[Any]
    is_managed: bool


def export_variables(
    module: Module,
    annotations: Annotations,
    private: Collection[str],
    provided: Collection[str],
    system: Collection[Path],
) -> list[DeviceVariable]:
    """Keeps the optimiser from assuming that only this module's code changes a variable.

    The host may, and so may a template that is instantiated later. Variables in `provided`
    belong to an earlier image, so they become declarations.
    """
    exported = []
    for name, variable in module.variables.items():
        source = Entity(module.metadata, variable.metadata.get("dbg"))["var"]
        if name in private or not source.text("name") or name.startswith("__eddy"):
            continue
        is_the_users = not is_from(source, system)
        may_be_set = is_the_users and "externally_initialized" in variable.linkage
        if source["type"].is_const and not may_be_set:
            continue
        if name in provided:
            variable.linkage, variable.kind, variable.initializer = ["external"], "global", None
        else:
            variable.linkage = ["dso_local", "externally_initialized"]
            if source["type"].bare.qualified_name.startswith(_REFERENCES):
                variable.kind = "constant"  # So that its handle is read once, before any loop.
            dtype, is_managed = dtype_of(source["type"]), name in annotations["managed"]
            exported.append(DeviceVariable(source.qualified_name, name, dtype, is_managed))
    return exported
