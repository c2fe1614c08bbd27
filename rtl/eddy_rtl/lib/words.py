"""Operations on whole words, which many blocks share.

None of them loops over bits: a simulator then needs a few machine instructions for each.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value


def named(m: Module, value: Any) -> Any:
    """`value` as a signal, which takes the name of the caller's variable in waveforms."""
    signal = Signal.like(value, src_loc_at=1)
    m.d.comb += signal.eq(value)
    return signal


def registered(m: Module, value: Any, enable: Value | int = 1, name: str | None = None) -> Any:
    """`value` as it was when `enable` was last high."""
    signal = Signal.like(value, name=name, reset_less=True, src_loc_at=1)
    with m.If(enable):
        m.d.sync += signal.eq(value)
    return signal


def delays(m: Module, value: Any, cycles: int, *, reset: bool = False) -> list[Any]:
    """`value` as it was 0, 1 ... `cycles` cycles ago."""
    taps = [value]
    for age in range(1, cycles + 1):
        taps.append(Signal.like(value, name=f"delayed_{age}", reset_less=not reset))
        m.d.sync += taps[-1].eq(taps[-2])
    return taps


def delayed(m: Module, value: Any, cycles: int, *, reset: bool = False) -> Any:
    return delays(m, value, cycles, reset=reset)[-1]


def extend(value: Value, signed: Value) -> Value:
    """`value`, which may be `signed` or not, as a signed number one bit wider."""
    return Cat(value, signed & value[-1]).as_signed()


def invert_if(condition: Value, value: Value) -> Value:
    return Mux(condition, ~value, value)


def negate_if(condition: Value, value: Value) -> Value:
    return (invert_if(condition, value) + condition)[: len(value)]


def least(*values: Value | int) -> Value:
    if len(values) == 1:
        return Value.cast(values[0])
    one, other = least(*values[: len(values) // 2]), least(*values[len(values) // 2 :])
    return Mux(one < other, one, other)


def saturated(value: Value, bits: int) -> Value:
    """The number from -2^`bits` to 2^`bits` - 1 that is nearest to a signed one."""
    fits = value[bits:].all() | ~value[bits:].any()
    return Mux(fits, value[: bits + 1], Cat((~value[-1]).replicate(bits), value[-1])).as_signed()


def jam(value: Value, width: int) -> Value:
    """The top `width` bits. The lowest is sticky: it is also set if any bit below it was."""
    cut = len(value) - width + 1
    return Cat(value[:cut].any(), value[cut:]) if cut > 1 else value


def shift_right_sticky(m: Module, value: Value, distance: Value) -> Value:
    """`value >> distance`, with the lowest bit set if any set bit fell off."""
    width = len(value)
    levels = (width - 1).bit_length()
    too_far = named(m, distance[levels:].any())
    for level in range(levels):
        moved = jam(value, width - (1 << level))
        shifted = named(m, Mux(distance[level] | too_far, moved, value))
        value = shifted
    return value


def shift_to_top(
    m: Module, value: Value, limit: Value, keep: int, zeros: int, finest: int = 0
) -> tuple[Value, Value]:
    """Shifts left until the top bit is set, but by no more than `limit`.

    `value` has at most `zeros` leading zeros that matter. Gives the top `keep` bits, jammed, and
    the distance. Both it and the shift are in whole steps of `1 << finest` bits, and the bits that
    finer steps would bring up are kept too.
    """
    levels = zeros.bit_length()
    distance: list[Value] = []
    # The distance is found two bits at a time, which halves the steps that wait for each other.
    # Comparing with the limit digit by digit keeps a subtractor out of every step.
    below_limit = limit[levels:].any()
    for level in reversed(range(finest, levels, 2)):
        step, allowed = 1 << level, limit[level : min(level + 2, levels)]
        digit, moved = Signal(len(allowed)), Signal.like(value)
        m.d.comb += moved.eq(value)
        for steps in range(1, 1 << len(allowed)):
            with m.If((value[-steps * step :] == 0) & (below_limit | (allowed >= steps))):
                m.d.comb += [digit.eq(steps), moved.eq(value.shift_left(steps * step))]
        below_limit = named(m, below_limit | (digit != allowed))
        value = named(m, jam(moved, keep + step - 1))
        distance.insert(0, digit)
    return value, Cat(distance)
