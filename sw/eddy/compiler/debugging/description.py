"""What `pipeline` does for a debugger, at each of its stages."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from ..ir import Module, Node
from ..passes.block_memory import Plan
from ..passes.pointers import has_wide_pointers
from . import functions, variables
from .relayout import rewrite_for_debugger
from .request import SourcePlace


class Description:
    """It is made from the front end's module, before any pass."""

    def __init__(self, module: Module, source: SourcePlace, system: Collection[Path]) -> None:
        self._wide_pointers = has_wide_pointers(module)
        self._dynamic_arrays = variables.dynamic_arrays(module)
        self._per_block: dict[str, list[Node]] = {}
        functions.name_source(module, source)
        variables.keep_only_user_names(module, system)
        if self._wide_pointers:
            functions.hide_returned_structs(module)

    def before_optimiser(self, module: Module, entries: Collection[str], as_written: bool) -> None:
        self.rewrite_functions = partial(
            rewrite_for_debugger, entries=entries, wide_pointers=self._wide_pointers
        )
        if as_written:
            functions.give_statements_code(module)
        functions.hide_entries(module, entries)

    def after_optimiser(
        self, module: Module, entries: Collection[str], per_block: Collection[str]
    ) -> None:
        functions.describe_entries(module, entries)
        self._per_block = variables.take_descriptions(module, per_block, self._dynamic_arrays)

    def before_assembly(self, module: Module, *spaces: Mapping[str, Plan]) -> None:
        """Each of `spaces` has every kernel's plan of that space."""
        for plans in spaces:
            variables.describe_places(module, self._per_block, plans)
        functions.drop_stale_values(module)
