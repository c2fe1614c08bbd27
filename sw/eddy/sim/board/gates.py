"""Yosys's netlist of ECP5 cells, as one flat Verilog module.

Yosys has no working model of the block RAM or the multiplier, and Verilator is slow on tens of
thousands of instances that all differ. So each cell becomes a line or two of plain logic.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from eddy.base.errors import ToolError
from eddy_fpga.families.family import TOP


class _Cell:
    """`cell["PIN"]` is the Verilog of what a pin is tied to."""

    def __init__(self, number: int, facts: dict[str, Any], names: dict[int, str]) -> None:
        self.name, self.kind = f"c{number}", facts["type"]
        self._parameters, self._names = facts["parameters"], names
        self._pins: dict[str, list[int | str]] = facts["connections"]

    def bits(self, pin: str) -> list[str]:
        def net(bit: int | str) -> str:
            if isinstance(bit, int):
                return self._names.get(bit, f"n{bit}")
            return "1'b1" if bit == "1" else "1'b0"

        return [net(bit) for bit in self._pins.get(pin, ["0"])]

    def __getitem__(self, pin: str) -> str:
        return _vector(self.bits(pin))

    def is_wired(self, pin: str) -> bool:
        return any(isinstance(bit, int) for bit in self._pins.get(pin, []))

    def bus(self, prefix: str, width: int) -> str:
        """Pins such as A0 to A17."""
        return _vector([self[f"{prefix}{bit}"] for bit in range(width)])

    def drive(self, pin: str, value: str) -> str:
        return f"assign {self[pin]} = {value};" if self._pins.get(pin) else ""

    def text(self, parameter: str, default: str) -> str:
        return str(self._parameters.get(parameter, default)).strip()

    def number(self, parameter: str) -> int:
        return int(self.text(parameter, "0").replace("x", "0"), 2)

    def chosen(self, pin: str, default: str) -> str:
        """A pin behind its multiplexer, which may invert it or tie it off."""
        choice = self.text(f"{pin}MUX", default)
        return {"0": "1'b0", "1": "1'b1", "INV": f"!{self[pin]}"}.get(choice, self[pin])


def _vector(bits: list[str]) -> str:
    return bits[0] if len(bits) == 1 else "{" + ", ".join(reversed(bits)) + "}"


def _table(contents: int, inputs: list[str]) -> str:
    return f"((16'h{contents:x} >> {_vector(inputs)} & 16'h1) != 0)"


def _lut(cell: _Cell) -> Iterator[str]:
    yield cell.drive("Z", _table(cell.number("INIT"), [cell[pin] for pin in "ABCD"]))


def _carry(cell: _Cell) -> Iterator[str]:
    carry = cell["CIN"]
    for half in "01":
        contents, inputs = cell.number(f"INIT{half}"), [cell[pin + half] for pin in "ABCD"]
        passes, makes = f"{cell.name}_passes{half}", _table(contents, inputs[:2])
        injects = cell.text(f"INJECT1_{half}", "YES") == "YES"
        yield f"wire {passes} = {_table(contents, inputs)};"
        yield cell.drive(f"S{half}", passes if injects else f"{passes} ^ {carry}")
        yield f"wire {cell.name}_carry{half} = {passes} ? {carry} : {0 if injects else makes};"
        carry = f"{cell.name}_carry{half}"
    yield cell.drive("COUT", carry)


def _flip_flop(cell: _Cell) -> Iterator[str]:
    state, start = cell.name, int(cell.text("REGSET", "RESET") == "SET")
    reset = cell.chosen("LSR", "LSR")
    edges = f"{'negedge' if cell.text('CLKMUX', '') == 'INV' else 'posedge'} {cell['CLK']}"
    if cell.text("SRMODE", "") == "ASYNC" and cell.is_wired("LSR"):
        edges += f", {'negedge' if reset[0] == '!' else 'posedge'} {cell['LSR']}"
    yield f"reg {state} = {start};"
    yield f"always @({edges}) if ({reset}) {state} <= {start};"
    yield f"  else if ({cell.chosen('CE', '1')}) {state} <= {cell['DI']};"
    yield cell.drive("Q", state)


def _lut_ram(cell: _Cell) -> Iterator[str]:
    yield f"reg [63:0] {cell.name} = 64'h{cell.number('INITVAL'):x};"
    yield f"always @(posedge {cell['WCK']}) if ({cell.chosen('WRE', 'WRE')})"
    yield f"  {cell.name}[{{{cell['WAD']}, 2'b0}} +: 4] <= {cell['DI']};"
    yield cell.drive("DO", f"{cell.name}[{{{cell['RAD']}, 2'b0}} +: 4]")


def _block_ram(cell: _Cell) -> Iterator[str]:
    # Each of the 64 parameters holds 16 words of 18 bits, 20 bits apart.
    rows = [cell.number(f"INITVAL_{row:02X}") for row in range(64)]
    words = [row >> 20 * word & 0x3FFFF for row in rows for word in range(16)]
    contents = sum(word << 18 * index for index, word in enumerate(words))
    parameters = [f".INIT({18 * len(words)}'h{contents:x})"]
    # Both ports have one clock, but a port that is not used has none.
    pins = [f".clk({cell['CLKA'] if cell.is_wired('CLKA') else cell['CLKB']})"]
    for side in "AB":
        low, output = side.lower(), f"{cell.name}_{side}"
        parameters.append(f".WIDTH_{side}({cell.number(f'DATA_WIDTH_{side}')})")
        parameters.append(f'.MODE_{side}("{cell.text(f"WRITEMODE_{side}", "NORMAL")}")')
        pins += [f".{pin.lower()}_{low}({cell[pin + side]})" for pin in ("CE", "WE", "RST")]
        pins += [f".ad_{low}({cell.bus(f'AD{side}', 14)})", f".do_{low}({output})"]
        pins.append(f".di_{low}({cell.bus(f'DI{side}', 18)})")
        yield f"wire [17:0] {output};"
        yield from (cell.drive(f"DO{side}{bit}", f"{output}[{bit}]") for bit in range(18))
    yield f"block_ram #({', '.join(parameters)}) {cell.name} ({', '.join(pins)});"


def _multiplier(cell: _Cell) -> Iterator[str]:
    def factor(side: str) -> str:
        sign = f"{cell['SIGNED' + side]} & {cell[side + '17']}"
        return f"{{{{18{{{sign}}}}}, {cell.bus(side, 18)}}}"

    yield f"wire [35:0] {cell.name} = {factor('A')} * {factor('B')};"
    yield from (cell.drive(f"P{bit}", f"{cell.name}[{bit}]") for bit in range(36))


def _pad(cell: _Cell) -> Iterator[str]:
    if cell.text("DIR", "INPUT") != "INPUT":
        yield cell.drive("B", f"{cell['T']} ? 1'bz : {cell['I']}")
    yield cell.drive("O", cell["B"])


def _instance(*pins: str, numbers: tuple[str, ...] = ()) -> Callable[[_Cell], Iterator[str]]:
    def write(cell: _Cell) -> Iterator[str]:
        parameters = ", ".join(f".{name}({cell.number(name)})" for name in numbers)
        wires = ", ".join(f".{pin}({cell[pin]})" for pin in pins)
        yield f"{cell.kind} #({parameters}) {cell.name} ({wires});"

    return write


def _selector(select: str, high: str, low: str) -> Callable[[_Cell], Iterator[str]]:
    return lambda cell: iter([cell.drive("Z", f"{cell[select]} ? {cell[high]} : {cell[low]}")])


_CELLS: dict[str, Callable[[_Cell], Iterator[str]]] = {
    "LUT4": _lut,
    "PFUMX": _selector("C0", "ALUT", "BLUT"),
    "L6MUX21": _selector("SD", "D1", "D0"),
    "CCU2C": _carry,
    "TRELLIS_FF": _flip_flop,
    "TRELLIS_DPR16X4": _lut_ram,
    "DP16KD": _block_ram,
    "MULT18X18D": _multiplier,
    "TRELLIS_IO": _pad,
    "EHXPLLL": _instance("CLKI", "CLKOP", "CLKOS", "LOCK", numbers=("CLKOP_DIV", "CLKOS_DIV")),
    "ODDRX1F": _instance("SCLK", "D0", "D1", "Q"),
}


def gate_verilog(netlist: Path) -> str:
    """`netlist` is the JSON that `eddy fpga build` gives to nextpnr."""
    try:
        module = json.loads(netlist.read_bytes())["modules"][TOP]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        raise ToolError(
            f"{netlist} is no netlist of Eddy; make one with `eddy fpga build --synth-only`"
        ) from None
    ports, cells = module["ports"], module["cells"].values()
    names = {bit: f"{name}[{i}]" for name in ports for i, bit in enumerate(ports[name]["bits"])}
    header = (f"{port['direction']} [{len(port['bits']) - 1}:0] {n}" for n, port in ports.items())
    nets = {bit for cell in cells for bits in cell["connections"].values() for bit in bits}
    lines = [f"module {TOP} ({', '.join(header)});"]
    lines += [f"wire n{bit};" for bit in sorted(nets - {*names, "0", "1", "x", "z"})]
    for number, facts in enumerate(cells):
        if facts["type"] not in _CELLS:
            raise ToolError(f"{netlist} has a cell {facts['type']}, of which Eddy has no model")
        lines += filter(None, _CELLS[facts["type"]](_Cell(number, facts, names)))
    return "\n".join([*lines, "endmodule", ""])
