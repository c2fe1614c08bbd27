"""Loads of memory that stays the same for a whole launch, which C++ has no way to say.

`<eddy/constant.h>` calls `__eddy_constant_NAME` for them. They may then pass any store.
"""

from ..ir import Instruction, Module
from .templates import expand

_PREFIX = "__eddy_constant_"


def mark_constant_loads(module: Module) -> None:
    def load(call: Instruction) -> list[Instruction] | None:
        if not call.callee.startswith(_PREFIX):
            return None
        code = f"%result = load {call.type}, ptr %address, align 4"
        (loaded,) = expand(call, code, address=call.arguments[0])
        loaded.metadata["invariant.load"] = "!{}"
        return [loaded]

    module.rewrite(load)
