"""Puts a `Difference` into words, with all that lockstep knows of its cause."""

import re
from typing import Any

from eddy.base.errors import Mismatch
from eddy_arch.disassemble import REGISTER_NAMES, disassemble
from eddy_arch.isa import InstructionSet
from eddy_arch.memory_map import MEMORY_BASE, SHARED_BASE
from eddy_arch.operations import Unit

from .difference import Difference
from .history import Issued, NamedLaunch, Step, writer_of_lane
from .lanes import WORD, scalar
from .launch import position
from .machine import Machine
from .parts import Part, part_of, suspect
from .past import Past
from .writers import Outsider, Store

_OUTSIDERS = {
    Outsider.NOBODY: "never written",
    Outsider.HOST: "last written by the host",
    Outsider.FORGOTTEN: "its last writer is no longer known",
}
_REGISTER = re.compile(rf"(the high half of )?\b({'|'.join(REGISTER_NAMES)})\b")
_NUMBER = re.compile(r"\(\d+, \d+, \d+\)|\b(0x[\da-f]+|\d+)\b")
_ANY_INSTRUCTION = {
    *(Part.LAUNCHER, Part.SCOREBOARD, Part.RECONVERGENCE, Part.BARRIERS, Part.COMMIT),
    *(
        Part.ADDRESS,
        Part.LOAD_STORE,
        Part.CACHE,
        Part.SHARED,
        Part.MULTIPLIER,
        Part.ARRAY,
        Part.WIDE_ARRAY,
    ),
}
"""One fault in these parts shows in many instructions, so the key names none."""


class Explanation:
    """Of a difference that was found at `cycle` of `launch`."""

    def __init__(
        self,
        difference: Difference,
        cycle: int,
        launch: NamedLaunch,
        machine: Machine,
        past: Past,
        isa: InstructionSet,
    ) -> None:
        self._difference, self._cycle, self._launch = difference, cycle, launch
        self._machine, self._past, self._isa = machine, past, isa
        warp, pc = difference.warp, difference.pc
        self._steps = list(past.warps[warp].steps) if warp else []
        last = [each for each in self._steps[-1:] if each.issued.pc == pc]
        self._step = difference.step or (last[0] if last else None)
        self._decoded = None if pc is None else machine.fetch(pc)

    def mismatch(self, components: Any) -> Mismatch:
        difference, decoded = self._difference, self._decoded
        part, core = self._part(), difference.warp.core if difference.warp else 0
        lane = (difference.lane or 0) % self._machine.config.beat_lanes
        unit = suspect(part, decoded, components, core, lane)
        address, writer, operands = self._address(), self._memory_writer(), self._operands()
        history = self._history()

        lines = [*self._summary(), *operands]
        if address is not None:
            lines.append(f"address {address:#010x}" + (f": {writer}" if writer else ""))
        lines.append(f"unit: {unit.file}")
        if history:
            lines += ["the warp's last instructions, by cycle:", *(f"  {x}" for x in history)]

        error = Mismatch("\n  ".join(lines))
        error.launch, error.cycle, error.address = self._launch.number, self._cycle, address
        error.last_writer, error.history = writer or "; ".join(operands) or None, tuple(history)
        error.unit_file, error.scopes = unit.file, unit.scopes
        if (pc := difference.pc) is not None:
            error.pc, error.location = pc, self._launch.locate(pc)
            error.instruction = decoded.instruction.name if decoded else None
        kind = _NUMBER.sub("N", _REGISTER.sub("a register", difference.what))
        named = error.instruction and part not in _ANY_INSTRUCTION
        error.key = f"{kind}: {f'{error.instruction} in ' if named else ''}{unit.name}"
        return error

    def _summary(self) -> list[str]:
        difference = self._difference
        lines = [f"the RTL and the model disagree at cycle {self._cycle}: {difference.what}"]
        if warp := difference.warp:
            where = f"core {warp.core}, warp {warp.number}"
            if difference.lane is not None:
                where += f", lane {difference.lane}"
            if not self._launch.registers.bare:
                block = self._step.issued.block if self._step else warp.block
                where += f", in block {block.position}"
            lines.append(where)
        if (pc := difference.pc) is not None:
            text = self._instruction(self._launch, pc, self._machine.word_at(pc))
            lines.append(f"{pc:#010x}: {text}")
        for side, value in (("RTL:  ", difference.rtl), ("model:", difference.model)):
            if value is not None:
                lines.append(
                    f"{side} {value:#010x}" if isinstance(value, int) else f"{side} {value}"
                )
        return lines

    def _part(self) -> Part:
        difference, decoded = self._difference, self._decoded
        if difference.part or not decoded:
            return difference.part or Part.COMMIT
        if difference.read and decoded.unit is Unit.LOAD_STORE:
            is_shared = (self._address() or 0) >= SHARED_BASE
            return Part.SHARED if is_shared else Part.CACHE
        return part_of(decoded)

    def _lane(self, step: Step) -> int:
        """The one that differs, or else the one whose scalar operands count."""
        lane = self._difference.lane
        return step.issued.mask.bit_length() - 1 if lane is None else lane

    def _address(self) -> int | None:
        """As the kernel has it."""
        if (offset := self._difference.offset) is not None:
            return self._address_of(offset)
        step, decoded = self._step, self._decoded
        if not (step and decoded and decoded.unit in (Unit.LOAD_STORE, Unit.ACCUMULATOR)):
            return None
        bases, lane = step.operands[0][0], self._lane(step)
        if decoded.unit is Unit.ACCUMULATOR:
            return scalar(bases, step.issued.mask) + decoded.immediate + 4 * lane & WORD
        return int(bases[lane]) + decoded.immediate & WORD

    def _address_of(self, offset: int) -> int:
        """Undoes `memory_map.stack_offset` for a byte of the stacks."""
        config = self._machine.config
        if offset < config.heap_bytes:
            return MEMORY_BASE + offset
        warp_bytes = config.lanes * config.stack_bytes
        warps, within = divmod(offset - config.memory_bytes, warp_bytes)
        word, lane = divmod(within // 4, config.lanes)
        return SHARED_BASE + warps * warp_bytes + lane * config.stack_bytes + 4 * word + within % 4

    def _memory_writer(self) -> str | None:
        difference = self._difference
        if (location := difference.offset) is not None:
            writer = self._past.memory.last(location)
        elif difference.read and difference.lane is not None:
            rtl, model = difference.rtl, difference.model
            wrong = rtl ^ model if isinstance(rtl, int) and isinstance(model, int) else 0
            location, writer = difference.read.last_writer(difference.lane, wrong)
        else:
            return None
        if isinstance(writer, Store):
            return self._written_by(writer.issued, writer.lane_at(location))
        return _OUTSIDERS[writer]

    def _operands(self) -> list[str]:
        """A line for each register that matters, with the model's value and its last writer."""
        difference, step = self._difference, self._step
        warp, lane, register = difference.warp, difference.lane, difference.register
        if warp and lane is not None and register is not None:
            found = {register: (warp.registers[register], self._past.warps[warp].writers[register])}
        elif step and step.decoded:
            found, lane = (
                dict(zip(step.decoded.sources, step.operands, strict=True)),
                self._lane(step),
            )
        else:
            return []
        lines = []
        for register, (value, writers) in found.items():
            writer = writer_of_lane(writers, lane)
            origin = self._written_by(writer) if writer else _OUTSIDERS[Outsider.NOBODY]
            lines += [f"{REGISTER_NAMES[register]} = {value[lane]:#010x}: {origin}"] * bool(
                register
            )
        return lines

    def _written_by(self, issued: Issued, lane: int | None = None) -> str:
        """`lane` is None for a register, whose thread is known, and for a command."""
        launch, who = issued.launch, ""
        instruction = self._isa.find(issued.word)
        if instruction and instruction.unit is Unit.MATRIX:
            who = "the matrix unit, for "
        elif lane is not None and launch.registers.bare:
            who = f"thread {issued.warp.first_hart + lane}, with "
        elif lane is not None:
            thread = position(issued.index * issued.warp.lanes + lane, launch.registers.block)
            who = f"thread {thread} of block {issued.block.position}, with "
        when = f"cycle {issued.cycle}"
        if launch is not self._launch:
            when += f" of launch {launch.number}" + (f", {launch.name}," if launch.name else "")
        return f"last written at {when} by {who}{self._instruction(launch, issued.pc, issued.word)}"

    def _history(self) -> list[str]:
        digits, lines = -(-self._machine.config.lanes // 4), []
        for step in self._steps:
            issued, lane = step.issued, self._difference.lane
            text = self._instruction(issued.launch, issued.pc, issued.word)
            if step.result is not None and lane is not None and issued.mask >> lane & 1:
                text += f"  -> {step.result[lane]:#010x}"
            mark, mask = ">" if step is self._step else " ", f"{issued.mask:#0{digits + 2}x}"
            lines.append(f"{mark} {issued.cycle:>6}  mask {mask}  {issued.pc:#010x}: {text}")
        return lines

    def _instruction(self, launch: NamedLaunch, pc: int, word: int) -> str:
        text = disassemble(word, pc, self._isa)
        return f"{text}  ({line})" if (line := launch.locate(pc)) else text
