"""Call-frame information as a state that an instruction keeps, wherever it is moved."""

from collections.abc import Iterator, Mapping

Frame = Mapping[str, str]
"""The directive that is in force for each saved register, and for the frame's own address."""

_ADDRESS = "cfa"
ON_ENTRY: Frame = {_ADDRESS: "def_cfa sp, 0"}
OUTERMOST: Frame = {**ON_ENTRY, "ra": "undefined ra"}
"""That of a kernel, which has no caller."""


class FrameReader:
    """Follows the `.cfi_` directives of one function, in the order that clang wrote them."""

    def __init__(self) -> None:
        self.frame = ON_ENTRY
        self._remembered: list[Frame] = []

    def read(self, line: str) -> None:
        directive = line.strip().removeprefix(".cfi_")
        _, base, offset = self.frame[_ADDRESS].replace(",", " ").split()
        match directive.replace(",", " ").split():
            case ["def_cfa", _, _]:
                self.frame = {**self.frame, _ADDRESS: directive}
            case ["def_cfa_offset", offset]:
                self.frame = {**self.frame, _ADDRESS: f"def_cfa {base}, {offset}"}
            case ["def_cfa_register", base]:
                self.frame = {**self.frame, _ADDRESS: f"def_cfa {base}, {offset}"}
            case ["offset", register, _]:
                self.frame = {**self.frame, register: directive}
            case ["restore", register]:
                self.frame = {name: x for name, x in self.frame.items() if name != register}
            case ["remember_state"]:
                self._remembered.append(self.frame)
            case ["restore_state"]:
                self.frame = self._remembered.pop()


def changes(before: Frame, after: Frame) -> Iterator[str]:
    """The directives that lead from one to the other."""
    yield from (f"\t.cfi_restore {register}" for register in before if register not in after)
    yield from (f"\t.cfi_{each}" for name, each in after.items() if before.get(name) != each)
