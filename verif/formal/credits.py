"""A queue that is booked with credits never overflows."""

from amaranth import Module, Signal

from eddy_rtl.lib.credits import Credits

from .harness import assume, cover, free, implies, past, prove


def never_overflows(depth, most):
    """Entries leave after any time. An instruction books them whenever there is room."""
    m = Module()
    m.submodules.credits = credits = Credits(depth, most)
    free(m, credits.booked, credits.returned)
    held = Signal(range(2 * depth))
    m.d.sync += held.eq(held + credits.booked - credits.returned)
    assume(m, (credits.booked <= most) & implies(credits.booked, credits.room.now))
    assume(m, implies(credits.returned, held))

    prove(m, held <= depth)
    prove(m, implies(held == 0, credits.room.now & credits.room.next))
    prove(m, implies(past(m, credits.room.next), credits.room.now))
    cover(m, held == depth)
    return m
