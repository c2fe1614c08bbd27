"""From IR to an object file: LLVM's optimiser and code generator, tuned for warps."""

from collections.abc import Callable, Mapping
from pathlib import Path

from .assembly import Block, Pass, rewrite_functions
from .attribution import Attribution
from .entry import make_entry
from .ir import Module, parse
from .layout import lay_out
from .target import Target
from .tools import clang

_OPTIMISER = (
    # A call costs a stack frame and two branches, and hides a shared array's address.
    "-inline-threshold=2500",
    # A branch stalls its warp, taken or not, and unrolling lets loads overlap.
    "-unroll-runtime",
    "-unroll-allow-partial",
    "-unroll-threshold=600",
    "-unroll-partial-threshold=100",
    "-unroll-max-count=8",
    # A shortcut past a second test of the same condition keeps its lanes from rejoining there.
    "-opt-disable=jump-threading",
    "-max-jump-threading-live-blocks=0",
    # Nor may a loop be copied for each outcome of a test inside it: a split warp would run both.
    "-unswitch-threshold=0",
)

_CODE_GENERATOR = (
    # Lanes that run copies of a block do not run together.
    "-disable-early-taildup",
    "-disable-tail-duplicate",
    "-tail-dup-placement=false",
    # The layout pass follows branches, not tables; `entry` expects saves in the first block.
    "-riscv-min-jump-table-entries=1000000",
    "-enable-shrink-wrap=false",
    # A thread that gets where it cannot must not run on into the next function.
    "-trap-unreachable",
    "-no-trap-after-noreturn",
)

# Of LLVM's models of in-order cores, this one keeps dependent instructions furthest apart, as a
# warp needs. Its habit of branching over single instructions would split warps.
_TUNING = '"tune-cpu"="andes-45-series"'
_FEATURES, _NO_SHORT_BRANCHES = '"target-features"="', "-short-forward-branch-ialu,"


def _llvm(options: tuple[str, ...]) -> list[str]:
    return [word for each in options for word in ("-mllvm", each)]


def optimise(module: Module, target: Target, level: str, directory: Path) -> Module:
    flags = [*_for_target(module, target), level, "-funroll-loops", *_llvm(_OPTIMISER)]
    return parse(clang([*flags, "-emit-llvm"], directory, str(module)))


def generate_assembly(
    module: Module,
    target: Target,
    level: str,
    directory: Path,
    entries: Mapping[str, bool],
    *,
    attribution: Attribution | None = None,
    layout: bool = True,
    rewriter: Callable[[str, Pass], str] = rewrite_functions,
) -> str:
    """With every function laid out. `entries` says of each kernel whether it has arguments."""
    for group in module.attribute_groups.values():
        if features := next((each for each in group if each.startswith(_FEATURES)), None):
            group.remove(features)
            group += [_TUNING, _FEATURES + _NO_SHORT_BRANCHES + features.removeprefix(_FEATURES)]
    flags = [
        *(*_for_target(module, target), level, "-disable-llvm-passes", "-fno-verbose-asm"),
        *("-mrelocation-model", "static", "-ffunction-sections", "-fdata-sections"),
        # Inline assembly may use the table's macros, which only the assembler has.
        "-no-integrated-as",
        *_llvm(_CODE_GENERATOR),
    ]

    def rewrite(name: str, blocks: list[Block]) -> list[Block]:
        if attribution and (function := module.functions.get(name)):
            scope = module.node(function.metadata.get("dbg"))
            attribution.attribute(blocks, {scope.number("line"), scope.number("scopeLine")})
        blocks = lay_out(blocks) if layout else blocks
        return make_entry(blocks, has_arguments=entries[name]) if name in entries else blocks

    return rewriter(clang([*flags, "-S"], directory, str(module)), rewrite)


def _for_target(module: Module, target: Target) -> list[str]:
    """Gives the module the target's ABI, and gives the flags with which clang reads it."""
    for flag in module.node("!llvm.module.flags"):
        if flag.text("1") == "target-abi":
            flag["2"] = f'!"{target.abi}"'
    return [*target.flags, "-target-abi", target.abi, "-x", "ir"]
