"""Prints your array's ports in every cycle, and writes all its signals to array.vcd."""

from amaranth import ClockDomain, Module
from amaranth.back import rtlil
from amaranth.sim import Simulator
from systolic import Array

DIM = 3
TILE = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
# Each digit of a sum then shows what one row of cells added. The last gives 147, 258 and 369.
ROWS = [[100, 0, 0], [0, 10, 0], [0, 0, 1], [100, 10, 1]]
LOAD, SWAP = 0, DIM

array = Array(DIM)
rtlil.convert(Array(DIM))  # Reports a combinational loop, which would hang the simulator.


async def bench(ctx):
    print("cycle load swap  weights          row              sums")
    for cycle in range(SWAP + 1 + len(ROWS) + 2 * DIM):
        column, index = cycle - LOAD, cycle - SWAP - 1
        weights = [each[column] if column in range(DIM) else 0 for each in TILE]
        row = ROWS[index] if index in range(len(ROWS)) else [0] * DIM
        ctx.set(array.load, cycle == LOAD)
        ctx.set(array.swap, cycle == SWAP)
        for k in range(DIM):
            ctx.set(array.weights[k], weights[k])
            ctx.set(array.row[k], row[k])
        sums = [ctx.get(each) for each in array.sums]
        print(f"{cycle:5} {cycle == LOAD:4} {cycle == SWAP:4}  {weights!s:16} {row!s:16} {sums}")
        await ctx.tick()


top = Module()
top.domains.sync = ClockDomain()
top.submodules.array = array
simulator = Simulator(top)
simulator.add_clock(10e-9)
simulator.add_testbench(bench)
with simulator.write_vcd("array.vcd"):
    simulator.run()
