"""How `--use_fast_math` reaches the library and the user's divisions.

It has no effect on a GPU without a special-function unit, where there is little to gain.
"""

from .options import Options
from .target import Target


def header_macros(target: Target, options: Options) -> list[str]:
    """What `float_fast.h` and `math.h` choose by."""
    fast = options.fast_math and target.config.has_sfu
    roots = fast and "sqrt" not in options.precise
    return [f"-DEDDY_FAST_MATH={fast:d}", f"-DEDDY_FAST_SQRT={roots:d}"]


def prologue(target: Target, options: Options) -> str:
    """Makes clang mark the divisions that follow, for `passes.special_functions`."""
    fast = options.fast_math and target.config.has_sfu and "div" not in options.precise
    return "#pragma clang fp reciprocal(on)\n" if fast else ""
