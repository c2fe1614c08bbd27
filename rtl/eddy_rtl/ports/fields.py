"""The fields of an instruction word, for the stages that a `payloads.instruction` passes."""

from amaranth import Cat, Const, Mux, Value
from amaranth.lib import data

from eddy_arch.isa import RD, RS1, RS2, RS3, Field
from eddy_arch.operations import CrossLaneOp, CsrOp, Unit

from .payloads import RegisterKind


def pattern(match: int, mask: int) -> str:
    """An encoding, for `Value.matches`."""
    bits = zip(f"{match:032b}", f"{mask:032b}", strict=True)
    return "".join(bit if fixed == "1" else "-" for bit, fixed in bits)


def extract(word: Value, field: Field) -> Value:
    bits = [Const(0, 1)] * field.width
    for start, width, place in field.pieces:
        bits[place : place + width] = [word[start : start + width], *[Cat()] * (width - 1)]
    return Cat(bits).as_signed() if field.signed else Cat(bits)


def destination(instruction: data.View) -> Value:
    """The number of the register that is written."""
    return _number(extract(instruction.word, RD), instruction.form.destination)


def ticket_of(work: data.View) -> Value:
    """The `layouts.ticket` of the result of a beat of `payloads.work` or `outcome`."""
    instruction, step = work.context.instruction, work.step
    beat = Mux(instruction.scalar_result, 0, step.beat)[: len(step.beat)]
    owner = Cat(instruction.warp, instruction.tag, destination(instruction))
    return Cat(owner, beat, ~step.last, instruction.scalar_result, instruction.form.gives_double)


def sources(instruction: data.View) -> list[Value]:
    """The numbers of the registers that are read. One that is not used may be anything."""
    word, form = instruction.word, instruction.form
    fields = zip((RS1, RS2, RS3), form.sources, strict=True)
    first, second, third = (_number(extract(word, field), kind) for field, kind in fields)
    return [first, second, Mux(form.reads_rd, destination(instruction), third)]


def uses_sources(instruction: data.View) -> Value:
    """The set of its `sources` that it reads."""
    form = instruction.form
    first, second, third = (kind != RegisterKind.NONE for kind in form.sources)
    return Cat(first, second, third | form.reads_rd)


def is_vote(form: data.View) -> Value:
    return (form.unit == Unit.CROSS_LANE) & (form.op <= CrossLaneOp.VOTE_BALLOT)


def writes_csr(word: Value, form: data.View) -> Value:
    return (form.op == CsrOp.WRITE) | extract(word, RS1).any()


def _number(field: Value, kind: Value) -> Value:
    return Cat(field, kind == RegisterKind.FLOAT)
