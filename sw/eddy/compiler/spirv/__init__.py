"""From Vulkan's SPIR-V to CUDA C++, which then takes the same way as any other kernel."""

from collections.abc import Mapping

from eddy.base.errors import CompileError

from .interface import PUSH_WORDS, Binding, Kind, Stage, Translation

__all__ = ["PUSH_WORDS", "Binding", "Kind", "Module", "Stage", "Translation", "parse", "translate"]


class Module:
    pass


def parse(data: bytes) -> Module:
    return Module()


def translate(
    module: Module,
    entry: str,
    stage: Stage,
    constants: Mapping[int, bytes] = {},
    first_word: int = PUSH_WORDS,
) -> Translation:
    raise CompileError("SPIR-V cannot be translated yet")
