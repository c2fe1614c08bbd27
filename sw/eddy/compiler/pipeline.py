"""From a front end's IR to object code: the passes and LLVM's steps, in order."""

import pickle
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import eddy_arch
from eddy.base.cache import cached, digest, lookup
from eddy.base.errors import ToolError

from . import backend
from .assembler import assemble
from .assembly import rewrite_functions
from .attribution import Attribution
from .debugging.description import Description
from .debugging.request import SourcePlace, wanted_level
from .diagnostics import Diagnostic
from .front_end import INCLUDE
from .image import SERVICES, Kernel
from .ir import Module, parse, reachable
from .passes import (
    aliasing,
    arithmetic,
    assumptions,
    block_memory,
    constant_loads,
    descriptors,
    global_ids,
    ids,
    kernels,
    limits,
    long_words,
    pointers,
    precision,
    small_structs,
    sources,
    special_functions,
    threads,
    unoptimised,
    unset,
    variables,
)
from .passes.annotations import take_annotations
from .source import Source
from .target import Target
from .tools import scratch_directory, zig_directory, zig_identity

_STORED = "object.pickle"


@dataclass(frozen=True)
class ObjectCode:
    """`kernels` is keyed by symbol, and their entries are not yet known."""

    code: bytes
    assembly: str
    kernels: Mapping[str, Kernel]
    variables: Sequence[variables.DeviceVariable]
    warnings: Sequence[Diagnostic]


@dataclass(frozen=True)
class Pipeline:
    """`level` is an option such as `-O3`. `compile_source` describes `layout` and `gaps`."""

    target: Target
    level: str
    layout: bool
    gaps: bool
    window: int = 0
    """The high word of the device's pointers, as its host sees them."""
    system: tuple[Path, ...] = ()
    """The folders of the host's libraries, whose code is not the user's either."""
    debugged: SourcePlace | None = None
    """With this, the code has whole debug information."""

    def for_any_debugger(self, source: Source) -> "Pipeline":
        """As a debugger wants it, if the process has one."""
        level = wanted_level()
        return replace(self, level=level, debugged=SourcePlace.of(source)) if level else self

    def compile(self, ir: str, provided: Collection[str]) -> ObjectCode:
        """`provided` names the variables that an earlier image holds.

        The result is kept on disk. Its key is the IR, so no change to any header is missed.
        """
        isa = [(x.name, x.syntax, x.match, x.extension) for x in self.target.isa]
        choices = self.level, self.layout, self.gaps, self.window, self.system, self.debugged
        settings = self.target.config, isa, choices, sorted(provided)
        key = digest(compiler_digest(), repr(settings), ir.encode(errors="surrogateescape"))
        kind = f"kernels/{key[:2]}"  # A build looks for old entries among all of its kind.
        if entry := lookup(kind, key):
            found: ObjectCode = pickle.loads((entry / _STORED).read_bytes())
            return found
        made = self._compile(parse(ir), provided)
        with suppress(ToolError):  # The cache may be read-only.
            cached(kind, key, lambda entry: (entry / _STORED).write_bytes(pickle.dumps(made)))
        return made

    def _compile(self, module: Module, provided: Collection[str]) -> ObjectCode:
        target, config = self.target, self.target.config
        system = INCLUDE, zig_directory(), *self.system
        as_written = self.level == unoptimised.LEVEL
        level = unoptimised.HEADERS_LEVEL if as_written else self.level
        description = self.debugged and Description(module, self.debugged, system)

        annotations = take_annotations(module)
        sources.keep_only_user_lines(module, system, with_variables=bool(description))
        pointers.narrow_pointers(module, self.window, whole_variables=as_written)
        per_block = block_memory.claim_variables(module, annotations)
        limits.check_variables(module, per_block, config)
        limits.check_loops(module)
        exported = variables.export_variables(module, annotations, per_block, provided, system)
        warnings = [] if config.has_fp64 else list(precision.accidental_doubles(module))
        global_ids.use_global_ids(module)
        attribution = None if description else Attribution(module)  # A debugger wants prologues.

        assumptions.drop_assumptions(module)
        arithmetic.define_arithmetic(module)
        unset.set_variables(module)
        small_structs.split_small_structs(module)
        threads.keep_long_words_whole(module)
        threads.forget_restrict_across_barriers(module)
        ids.describe_id_reads(module, config)
        descriptors.describe_descriptor_reads(module)
        special_functions.describe_special_functions(module, config)
        constant_loads.mark_constant_loads(module)

        kernels.keep_only_instance(module)
        signatures = kernels.add_entries(module, annotations)
        kernels.internalize(module, signatures)
        if as_written:
            unoptimised.shield_user_code(module, signatures, per_block)
        if description:
            description.before_optimiser(module, signatures, as_written)

        with scratch_directory() as directory:
            module = backend.optimise(module, target, level, directory)
            if as_written:
                unoptimised.inline_headers(module)
                module = backend.optimise(module, target, unoptimised.LEVEL, directory)
            if description:
                description.after_optimiser(module, signatures, per_block)

            ids.expand_id_reads(module)
            descriptors.expand_descriptor_reads(module, config)
            arithmetic.expand_divisions(module)
            special_functions.expand_special_functions(module)
            unset.drop_fills(module)
            aliasing.separate_shared_accesses(module, signatures, per_block)
            place = partial(block_memory.place_variables, module, per_block, signatures)
            shared = place(block_memory.SHARED, config.shared_bytes * self.gaps)
            accumulators = place(block_memory.ACCUMULATORS)

            uses = module.uses()
            services = {n: SERVICES & reachable(uses, [n]) for n in signatures}
            if config.has_fp64:
                long_words.access_in_one_piece(module)
                long_words.move_bits_in_registers(module)

            if description:
                description.before_assembly(module, shared, accumulators)
            rewriter = description.rewrite_functions if description else rewrite_functions
            entries = {name: bool(each.parameters) for name, each in signatures.items()}
            assembly = backend.generate_assembly(
                module,
                target,
                level,
                directory,
                entries,
                attribution=attribution,
                layout=self.layout,
                rewriter=rewriter,
            )
            code = assemble(assembly, target, directory)
        described = {
            name: Kernel(
                each,
                0,
                shared[name].size,
                accumulators[name].size,
                shared[name].gaps,
                services[name],
            )
            for name, each in signatures.items()
        }
        return ObjectCode(code, assembly, described, exported, warnings)


@cache
def compiler_digest() -> str:
    folders = (Path(each).parent for each in (__file__, eddy_arch.__file__))
    files = (file for folder in folders for file in sorted(folder.rglob("*.py")))
    return digest(zig_identity(), *(each.read_bytes() for each in files))
