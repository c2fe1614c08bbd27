"""The short pieces of inline PTX that ordinary CUDA code has, rewritten as C++.

Clang cannot even parse them for RISC-V, so this edits the source's text before clang reads it.

statements    finds each `asm` and its operands, and puts the C++ in its place
instructions  what each instruction and special register becomes; `eddy/ptx.h` has the helpers
"""

from .statements import translate

__all__ = ["translate"]
