"""The list of units in the FPU's pipe. The decoder, issue and commit are all wired from it."""

from eddy_arch import Config, ConfigError

from ..components import Components
from ..execute.divider import Divider
from ..execute.double import DoubleUnit, Widener
from ..execute.multiply_add import MultiplyAdd
from ..execute.sfu import Sfu
from ..execute.unit import ExecutionUnit
from ..graphics import Rasteriser, TextureUnit
from ..ports.payloads import MAX_FPU_UNITS

UNITS: tuple[type[ExecutionUnit], ...] = (
    MultiplyAdd,  # The first can neither stall nor wait. The others fill the cycles that it leaves.
    Divider,
    Sfu,
    DoubleUnit,
    Widener,
    TextureUnit,
    Rasteriser,
)


def units_of(config: Config, components: Components) -> list[type[ExecutionUnit]]:
    """Those that a GPU has: Eddy's, then the user's."""
    for each in components.units:
        is_unit = isinstance(each, type) and issubclass(each, ExecutionUnit)
        if not is_unit or not getattr(each, "operations", ()) or each.credits < 1:
            raise ConfigError(
                f"the unit {each!r} must be a subclass of eddy_rtl.execute.unit.ExecutionUnit, "
                "with at least one enum in `operations`, and `credits` of 1 or more"
            )
    listed: list[type[ExecutionUnit]] = [*UNITS, *components.units]
    units = [each for each in listed if each.is_built(config)]
    if len(units) > MAX_FPU_UNITS:
        raise ConfigError(f"a core has room for {MAX_FPU_UNITS} units, not for {len(units)}")
    operations = [enum for each in units for enum in each.operations]
    if twice := [enum.__name__ for enum in operations if operations.count(enum) > 1]:
        raise ConfigError(f"two units have {twice[0]} in their `operations`; remove it from one")
    return units
