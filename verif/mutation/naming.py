"""Words for one bit of an Amaranth expression."""

from amaranth.hdl import Const, Format, Signal, Value, _ast

CASTS = ("s", "u")


def origin(value, bit):
    """The signal, constant or operation that the bit is wired to, and which bit of that it is."""
    match value:
        case _ast.Slice():
            return origin(value.value, value.start + bit)
        case _ast.Operator() if value.operator in CASTS:
            return origin(value.operands[0], bit)
        case _ast.Concat():
            for part in value.parts:
                if bit < len(part):
                    return origin(part, bit)
                bit -= len(part)
    return value, bit


def bit_name(value, bit):
    """Such as `request.mask[2]`."""
    value, bit = origin(value, bit)
    match value:
        case Signal():
            name, width = value.name.replace("__", "."), len(value)
            for path, field in _fields(value._format):
                holder, start = origin(field, 0)
                if holder is value and start <= bit < start + len(field):
                    name, width, bit = name + path, len(field), bit - start
                    break
            return name if width == 1 else f"{name}[{bit}]"
        case Const():
            what = f"the constant {value.value}"
        case _ast.Operator():
            what = f"the result of {value.operator}"
        case _:
            what = "a selection"
    return what if len(value) == 1 else f"bit {bit} of {what}"


def _fields(layout, path=""):
    """A signal keeps its struct's layout only as the way to print it."""
    match layout:
        case Format.Struct():
            for name, field in layout._fields.items():
                yield from _fields(field, f"{path}.{name}")
        case Format.Array():
            for index, field in enumerate(layout._fields):
                yield from _fields(field, f"{path}[{index}]")
        case Format.Enum():
            yield path, Value.cast(layout._value)
        case _:
            yield from ((path, each[0]) for each in layout._chunks if isinstance(each, tuple))
