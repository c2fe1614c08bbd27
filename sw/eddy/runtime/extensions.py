"""A user's own instructions and components, named by their files as on a command line."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from eddy.base.errors import ConfigError
from eddy_arch.isa import InstructionSet
from eddy_arch.operations import UNITS
from eddy_arch.table import ISA

from .references import Reference, find_components, find_table

if TYPE_CHECKING:
    from eddy_rtl.components import Components


@dataclass(frozen=True)
class Extensions:
    """The values of `--isa` and `--component`. They are only text, so they can go to a job.

    The files are loaded when `isa` or `components` is first asked for.
    """

    isa_reference: str | None = None
    component_references: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.isa_reference is not None or bool(self.component_references)

    def __getstate__(self) -> dict[str, Any]:
        """Another process loads the files for itself."""
        return asdict(self)

    @cached_property
    def isa(self) -> InstructionSet:
        return ISA if (table := self._table) is None else find_table(table)

    @property
    def components(self) -> "Components | None":
        return self.on_top_of(None)

    @property
    def arguments(self) -> dict[str, Any]:
        """For `Device`, and for whatever else takes `isa` and `components`."""
        return {"isa": self.isa, "components": self.components}

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(each.file for each in (self._table, *self._parts) if each))

    @property
    def words(self) -> list[str]:
        """As on a command line."""
        words = [] if self.isa_reference is None else ["--isa", self.isa_reference]
        for each in self.component_references:
            words += ["--component", each]
        return words

    def on_top_of(self, own: "Components | None") -> "Components | None":
        """`own`, with the parts that are named here replaced."""
        if not self.component_references:
            return own
        from eddy_rtl.components import Components

        return replace(own or Components(), **self._replacements)

    def moved(self, place: Callable[[Path], Path | str]) -> Self:
        """With each file at `place(file)`."""

        def spelt(reference: Reference) -> str:
            return str(replace(reference, file=Path(place(reference.file))))

        table = spelt(self._table) if self._table else None
        return type(self)(table, tuple(map(spelt, self._parts)))

    def as_json(self) -> dict[str, Any]:
        return {"isa": self.isa_reference, "components": list(self.component_references)}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        return cls(saved["isa"], tuple(saved["components"]))

    @cached_property
    def _replacements(self) -> dict[str, Any]:
        return find_components(self._parts)

    @property
    def _table(self) -> Reference | None:
        return None if self.isa_reference is None else Reference.of_table(self.isa_reference)

    @property
    def _parts(self) -> list[Reference]:
        return list(map(Reference.of_component, self.component_references))


def require_hardware(isa: InstructionSet, components: "Components | None") -> None:
    """Refuses an instruction of the user's that would go to Eddy's ALU, which gives 0 for it."""
    if components and components.alu:
        return
    units = components.units if components else ()
    served = [enum for unit in units for enum in getattr(unit, "operations", ())]
    for each in isa:
        if type(each.op) not in (*UNITS, *served):
            raise ConfigError(
                f"no hardware executes the instruction {each.name}: name its ALU or its unit, as "
                "in --component FILE.py, or use --backend model"
            )
