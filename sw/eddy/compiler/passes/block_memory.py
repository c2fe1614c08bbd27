"""Places the variables that every block has its own copy of.

A kernel pays only for those that it reaches. A variable that only kernels name gets an address
in each of them. One that a function names, which several kernels may call, gets one address.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from eddy.base.sizes import round_up
from eddy_arch.memory_map import (
    ACCUMULATOR_ALIGNMENT,
    ACCUMULATOR_BASE,
    SHARED_ALIGNMENT,
    SHARED_BASE,
)

from ..ir import (
    I8,
    I32,
    POINTER,
    Array,
    Expression,
    Global,
    Literal,
    Module,
    Value,
    Variable,
    reachable,
)
from .annotations import Annotations

GAP_BYTES = 64
"""Between shared arrays, so that the sanitizer sees an index that leaves one."""

SHARED_SECTION = ".shared"
"""Marks a variable as shared, where its address space does not."""

DYNAMIC = "__eddy_dynamic_shared"
_CUDA_SHARED_SPACE = 9


@dataclass(frozen=True)
class Space:
    """A memory whose part for one block starts at `base` and is a multiple of `granule` bytes."""

    base: int
    granule: int


SHARED = Space(SHARED_BASE, SHARED_ALIGNMENT)
ACCUMULATORS = Space(ACCUMULATOR_BASE, ACCUMULATOR_ALIGNMENT)
ANNOTATED_SPACES = {"accumulator": ACCUMULATORS}
"""A shared variable with `__attribute__((annotate(key)))` lies in that space instead."""


@dataclass(frozen=True)
class BlockVariable:
    space: Space
    size: int
    alignment: int


def is_shared(variable: Variable) -> bool:
    return variable.address_space == _CUDA_SHARED_SPACE or variable.section == SHARED_SECTION


def claim_variables(module: Module, annotations: Annotations) -> dict[str, BlockVariable]:
    """Finds the variables, and tells the optimiser that other threads write them."""
    spaces = {name: space for key, space in ANNOTATED_SPACES.items() for name in annotations[key]}
    found = [each for each in module.variables.values() if is_shared(each)]
    claimed = {}
    for variable in (each for each in found if each.initializer):
        # Programs cast arrays of bytes to wider types, which NVIDIA's layout lets them do.
        alignment = max(variable.alignment or 1, 4)
        space = spaces.get(variable.name, SHARED)
        claimed[variable.name] = BlockVariable(space, variable.type.size, alignment)
        variable.linkage = ["internal", "externally_initialized"]
    if dynamic := [each for each in found if not each.initializer]:
        alignment = max(SHARED_ALIGNMENT, *(each.alignment or 1 for each in dynamic))
        for each in dynamic:
            del module.variables[each.name]
        module.substitute({each.name: Global(POINTER, DYNAMIC) for each in dynamic})
        module.variables[DYNAMIC] = Variable(
            DYNAMIC, Array(0, I8), linkage=["external"], alignment=alignment
        )
        claimed[DYNAMIC] = BlockVariable(SHARED, 0, alignment)
    return claimed


@dataclass
class Plan:
    """One kernel's part of one space."""

    space: Space
    reaches: set[str]
    taken: dict[str, range] = field(default_factory=dict)

    @property
    def end(self) -> int:
        return max((each.stop for each in self.taken.values()), default=0)

    @property
    def size(self) -> int:
        return round_up(self.end, self.space.granule)

    @property
    def gaps(self) -> tuple[range, ...]:
        """The bytes of `size` that belong to no variable."""
        taken = sorted(self.taken.values(), key=lambda each: each.start)
        starts, stops = (0, *(each.stop for each in taken)), (*(t.start for t in taken), self.size)
        return tuple(filter(None, map(range, starts, stops)))


def _first_fit(variable: BlockVariable, taken: Iterable[range], gap: int) -> int:
    start = round_up(gap, variable.alignment)
    for other in sorted(taken, key=lambda each: each.start):
        if start + variable.size + gap <= other.start:
            break
        start = max(start, round_up(other.stop + gap, variable.alignment))
    return start


def place_variables(
    module: Module,
    claimed: dict[str, BlockVariable],
    entries: Collection[str],
    space: Space,
    room_for_gaps: int = 0,
) -> dict[str, Plan]:
    """Replaces the variables of `space` by addresses, and gives each kernel's plan.

    If every kernel then still fits in `room_for_gaps`, a gap comes before each variable.
    """
    variables = {n: v for n, v in claimed.items() if v.space == space and n in module.variables}
    uses = module.uses()
    common = {name for user, used in uses.items() if user not in entries for name in used}
    reached = {entry: reachable(uses, [entry]) & variables.keys() for entry in entries}
    for gap in (GAP_BYTES, 0) if room_for_gaps else (0,):
        plans = {entry: Plan(space, names) for entry, names in reached.items()}
        starts = _lay_out(variables, plans.values(), common, gap)
        if all(plan.size <= room_for_gaps for plan in plans.values()):
            break

    def addresses(offsets: dict[str, int]) -> dict[str, Value]:
        numbers = {name: Literal(I32, str(space.base + at)) for name, at in offsets.items()}
        return {name: Expression(POINTER, "inttoptr", (x,)) for name, x in numbers.items()}

    for name in variables:
        del module.variables[name]
    for entry, plan in plans.items():
        own = addresses({name: place.start for name, place in plan.taken.items()})
        module.functions[entry].substitute(own)
    module.substitute(addresses(starts))
    return plans


def _lay_out(
    variables: dict[str, BlockVariable], plans: Collection[Plan], common: set[str], gap: int
) -> dict[str, int]:
    """Fills the plans in. Gives the last start of each variable, which for a common one is all."""

    def order(name: str) -> tuple[bool, bool, int, int]:
        sharers = sum(name in plan.reaches for plan in plans)
        return name == DYNAMIC, name not in common, -sharers, -variables[name].alignment

    starts = {}
    for name in sorted(variables, key=order):
        variable = variables[name]
        users = [plan for plan in plans if name in plan.reaches]
        for group in [users] if name in common else [[plan] for plan in users]:
            if name == DYNAMIC:
                start = round_up(max((plan.end for plan in group), default=0), variable.alignment)
            else:
                # Dynamic memory may need every byte that is left.
                has_room = not any(DYNAMIC in plan.reaches for plan in group)
                taken = (each for plan in group for each in plan.taken.values())
                start = _first_fit(variable, taken, gap * has_room)
            for plan in group:
                plan.taken[name] = range(start, start + variable.size)
            starts[name] = start
    return starts
