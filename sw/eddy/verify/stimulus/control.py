"""Control flow, around the straight-line code of `statements`.

Each program uses only some kinds of statement, so that each kind is sometimes dense.
"""

import itertools
from collections.abc import Collection
from dataclasses import dataclass

from eddy_arch.simt import CALL_LEVELS, LINK_REGISTERS, PATIENCE

from .case import OUT_OF_LINE, Body, Statement
from .focus import kind_of
from .statements import DATA_BYTES, Statements

MATRIX = {
    **{"copy": 3, "multiply": 3, "matrix_wait": 2, "move": 3, "matrix_fault": 0.12},
    "copy_texels": 3,
}
PLAIN = {
    **{"alu": 8, "math": 8, "divide": 2, "fresh": 4, "cross_lane": 3, "csr": 3},
    **{"access": 8, "atomic": 4, "compare_and_swap": 1, "io": 1, "fault": 0.15},
    **{"special": 2, "double": 6, "flood": 0.5, "texture": 2, "raster": 2},
    **MATRIX,
}
STRUCTURED = {
    **{"branch": 5, "loop": 3, "call": 2, "switch": 1, "recursion": 0.3, "dawdle": 0.4},
    **{"block_sync": 2, "warp_sync": 2, "split": 2, "mask": 1, "gather": 0.5, "bar": 1},
    **{"lock": 0.3, "reserve": 0.5, "leave": 0.5, "stray_sync": 0.3},
}
"""How often each method of `Statements` and of `Generator` is chosen, if a program uses it."""

HELD = ("s2", "s3", "s4", "s5", "s6", "s7")
"""What the statement at each depth keeps while its bodies run."""
LOCKS = 2 * DATA_BYTES


@dataclass(frozen=True)
class Scope:
    depth: int = 0
    repeats: int = 1  # How many times a thread may come by.
    awaited: bool = False  # Other lanes may be waiting for this one, so it must not wait for them.

    @property
    def held(self) -> str:
        return HELD[self.depth]

    def inner(self, repeats: int = 1, awaited: bool = False) -> "Scope":
        return Scope(self.depth + 1, self.repeats * repeats, self.awaited or awaited)


class Generator:
    def __init__(self, plain: Statements, only: Collection[str] | None = None) -> None:
        rng, bare = plain.rng, plain.bare
        self.rng, self.config, self.bare, self.plain = rng, plain.config, bare, plain
        self._numbers = itertools.count()
        built = {
            "double": self.config.has_fp64,
            "texture": self.config.has_textures,
            "copy_texels": self.config.has_texel_copies,
            "raster": self.config.has_rasteriser,
        }
        self.weights = {"alu": 1} | {
            kind: weight * rng.choice([1, 1, 4])
            for kind, weight in (PLAIN | STRUCTURED).items()
            if built.get(kind, True)
            and rng.random() < 0.55
            and (kind not in MATRIX or hasattr(plain, kind))
        }
        if only:
            kinds = (kind for kind in only if kind != "copy_texels" or built[kind])
            self.weights = {kind: 1 for kind in kinds if kind not in MATRIX or hasattr(plain, kind)}
        if favoured := list(dict.fromkeys(map(kind_of, plain.target.focus))):
            # Half of the statements, and a quarter to load new values for them.
            others = sum(self.weights.values())
            self.weights |= {"fresh": others / 2} | dict.fromkeys(
                favoured, 1.5 * others / len(favoured)
            )
        if "lock" in self.weights:
            # A gather could take away a lane that holds the lock, and so could a bare warp's exit.
            self.weights.pop("lock" if bare else "gather", None)

    def _labels(self, *names: str) -> list[str]:
        number = next(self._numbers)
        return [f"{name}{number}" for name in names]

    def body(self, scope: Scope, length: int | None = None, kinds: Collection[str] = ()) -> Body:
        kinds = kinds or (self.weights if scope.depth < len(HELD) else PLAIN)
        kinds = [kind for kind in self.weights if kind in kinds]
        weights = [self.weights[k] / (1 + scope.depth * (k in STRUCTURED)) for k in kinds]
        chosen = self.rng.choices(kinds, weights, k=length or self.rng.choice([0, 1, 2, 3, 5]))
        made = (
            getattr(self, kind)(scope)
            if kind in STRUCTURED
            else Statement(getattr(self.plain, kind)())
            for kind in chosen
        )
        return tuple(filter(None, made))

    def _straight(self, scope: Scope) -> Body:
        return self.body(scope.inner(), kinds=PLAIN)

    def _skip(self, label: str) -> str:
        """A branch that all, some or few lanes take."""
        rng, one, other = self.rng, self.plain.register(), self.plain.register()
        if rng.random() < 0.4:
            branch = self.plain.choose("beq", "bne", "blt", "bge", "bltu", "bgeu")
            return f"{branch} {one}, {other}, {label}"
        bits = rng.choice([1, 2, 3, 7, self.config.lanes])
        source, branch = rng.choice(["s1", one]), rng.choice(["beqz", "bnez"])
        return f"andi t5, {source}, {bits}; {branch} t5, {label}"

    def _arms(self, scope: Scope) -> Statement:
        other, end, near = self._labels("other", "end", "near")
        # A branch reaches only 4 KiB.
        fork = f"{self._skip(near)}; j {other}\n{near}:"
        if self.rng.random() < 0.3:
            text = f"{fork}\n{{}}\n{end}:{OUT_OF_LINE}{other}:\n{{}}\nj {end}"
        else:
            text = f"{fork}\n{{}}\nj {end}\n{other}:\n{{}}\n{end}:"
        return Statement(text, (self.body(scope), self.body(scope)))

    def branch(self, scope: Scope) -> Statement:
        if self.rng.random() < 0.5:
            return self._arms(scope.inner())
        (end,) = self._labels("end")
        return Statement(f"{self._skip(end)}\n{{}}\n{end}:", (self._straight(scope),))

    def loop(self, scope: Scope) -> Statement | None:
        if scope.repeats > 16:
            return None
        (top, end), left = self._labels("top", "end"), scope.held
        count = self.rng.choice([f"andi {left}, {self.plain.register()}, 3", f"li {left}, 3"])
        latch = f"addi {left}, {left}, -1; blt {left}, zero, {end}; j {top}"
        return Statement(f"{count}\n{top}:\n{{}}\n{latch}\n{end}:", (self.body(scope.inner(4)),))

    def dawdle(self, scope: Scope) -> Statement | None:
        """Some lanes spin for long enough that the others get a forced turn."""
        if scope.repeats > 4:
            return None
        top, end = self._labels("top", "end")
        rounds = self.rng.randint(PATIENCE - 8, PATIENCE + 40)
        return Statement(
            f"{self._skip(end)}; li t5, {rounds}\n{top}: addi t5, t5, -1; bnez t5, {top}\n{end}:"
        )

    def call(self, scope: Scope) -> Statement:
        (function,), link = self._labels("function"), f"x{self.rng.choice(LINK_REGISTERS)}"
        enter = self.rng.choice(
            [f"jal {link}, {function}", f"li t5, {function}; jalr {link}, 1(t5)"]
        )
        leave = f"mv {link}, {scope.held}; jalr zero, 0({link})"
        text = f"{enter}{OUT_OF_LINE}{function}: mv {scope.held}, {link}\n{{}}\n{leave}"
        # A lane at a `join` waits for every deeper one, and a call is deeper.
        return Statement(text, (self.body(scope.inner(awaited="split" in self.weights)),))

    def recursion(self, scope: Scope) -> Statement:
        function, out = self._labels("function", "out")
        deep = scope.repeats == 1 and self.config.stack_kib >= 4 and self.rng.random() < 0.05
        return Statement(f"""
            andi t5, {self.plain.register()}, 7; addi t5, t5, {deep * (CALL_LEVELS - 4)}
            call {function}{OUT_OF_LINE}{function}: beqz t5, {out}
            addi t5, t5, -1; addi sp, sp, -4; sw ra, 0(sp); call {function}
            lw ra, 0(sp); addi sp, sp, 4
            {out}: ret""")

    def switch(self, scope: Scope) -> Statement:
        table, end, *arms = self._labels("table", "end", "first", "second", "third", "fourth")
        return Statement(
            f"andi t5, {self.plain.register()}, 3; li t6, {table}; sh2add t5, t5, t6\n"
            f"jalr zero, 0(t5)\n{table}: {'; '.join(f'j {arm}' for arm in arms)}\n"
            + "".join(f"{arm}:\n{{}}\n{self.rng.choice(['', f'j {end}'])}\n" for arm in arms)
            + f"{end}:",
            tuple(self.body(scope.inner()) for _ in arms),
        )

    def block_sync(self, scope: Scope) -> Statement | None:
        return None if scope.awaited else Statement("sync.block")

    def bar(self, scope: Scope) -> Statement | None:
        if not self.bare or scope.depth:
            return None
        number, count = self.rng.randrange(64), self.rng.choice(["li t6, 1", "mv t6, s9"])
        if self.rng.random() < 0.3:
            number, count = number | 1 << 31, "csrr t6, cores"
        # The lanes meet first, so that their warp arrives once.
        return Statement(f"sync.block; li t5, {number}; {count}; bar t5, t6")

    def warp_sync(self, scope: Scope) -> Statement:
        text = f"csrr {scope.held}, active_lanes\n{{}}\nsync.warp {scope.held}"
        return Statement(text, (self.body(scope.inner(awaited=True)),))

    def stray_sync(self, scope: Scope) -> Statement:
        """Lanes that disagree about who takes part. This is what may deadlock."""
        return Statement(f"sync.warp {self.plain.register()}")

    def split(self, scope: Scope) -> Statement:
        name = self.plain.choose("split", "split.n")
        text = f"{name} {scope.held}, {self.plain.register()}\n{{}}\njoin {scope.held}"
        return Statement(text, ((self._arms(scope.inner(awaited=True)),),))

    def mask(self, scope: Scope) -> Statement:
        held, value = scope.held, self.plain.register()
        narrow = self.plain.choose(
            f"pred {value}, {held}", f"pred.n {value}, {held}", f"and t5, {value}, {held}; tmc t5"
        )
        text = f"csrr {held}, active_lanes; {narrow}\n{{}}\ntmc {held}"
        return Statement(text, (self._straight(scope),))

    def gather(self, scope: Scope) -> Statement | None:
        """Takes every live lane from wherever it is, waiting or not."""
        text = "csrr t5, active_lanes; csrr t6, absent_lanes; or t5, t5, t6; tmc t5"
        return None if scope.depth else Statement(text)

    def leave(self, scope: Scope) -> Statement:
        (stay,) = self._labels("stay")
        return Statement(f"andi t5, {self.plain.register()}, 7; bnez t5, {stay}; exit\n{stay}:")

    def lock(self, scope: Scope) -> Statement | None:
        if scope.repeats > 1:
            return None
        (spin,), lock = self._labels("spin"), scope.held
        text = f"""li t5, {LOCKS}; add t5, t5, s0; andi {lock}, s1, 0x3E; sh2add {lock}, {lock}, t5
            {spin}: li t5, 1; amoswap.w t5, t5, ({lock}); bnez t5, {spin}
            {{}}
            sw zero, 0({lock})"""
        return Statement(text, (self._straight(scope),))

    def reserve(self, scope: Scope) -> Statement:
        """A few tries, since plain stores may keep taking the reservation away."""
        (retry, end), value = self._labels("retry", "end"), self.plain.register()
        return Statement(f"""{self.plain.pointer(4)}; li {scope.held}, 3
            {retry}: lr.w {value}, (t5); addi t6, {value}, 1; sc.w t6, t6, (t5); beqz t6, {end}
            addi {scope.held}, {scope.held}, -1; bnez {scope.held}, {retry}
            {end}:""")
