"""The banks of the register file, against a dictionary."""

import random
from collections import defaultdict

import cocotb

from eddy_arch import Config
from eddy_rtl.core.register_file import RegisterFile
from verif import bench

CONFIG = Config.preset(
    "tiny", warps=2, lanes=8, simd_width=2, register_banks=2, bursts=False, uniform_values=False
)
PIPES, BANKS, REGISTERS = range(3), 2, (0, 1, 33)


def any_beat():
    return {"warp": random.randrange(2), "beat": random.randrange(4)}


def write_some(dut):
    """A write for some pipes, each in a bank of its own. Gives the words that change."""
    changed = {}
    for pipe, bank in zip(random.sample(PIPES, 3), [0, 1, None], strict=True):
        ticket, mask = any_beat() | {"register": random.choice(REGISTERS)}, random.randrange(4)
        words = [random.getrandbits(32) for _ in range(2)]
        valid = ticket["beat"] % BANKS == bank
        bench.poke(dut, f"writes_{pipe}_valid", int(valid))
        bench.poke(dut, f"writes_{pipe}_payload", {"ticket": ticket, "mask": mask, "value": words})
        bench.poke(dut, f"destinations_{pipe}", {"to_bank": 1})
        for lane, word in enumerate(words):
            if valid and mask >> lane & 1 and ticket["register"]:
                changed[ticket["warp"], ticket["beat"], ticket["register"], lane] = word
    return changed


@cocotb.test()
async def the_oldest_request_for_each_bank_reads_what_was_written_before(dut):
    await bench.start(dut)
    words, oldest_first, expected, conflicts = defaultdict(int), [], {}, 0
    for cycle in range(1500):
        newest = cycle if cycle < 3 else random.choice([*PIPES, None, None])
        if newest is not None:
            oldest_first = [*(pipe for pipe in oldest_first if pipe != newest), newest]
        requests = {
            pipe: any_beat()
            | {"registers": random.choices(REGISTERS, k=3), "used": random.randrange(8)}
            for pipe in oldest_first
        }
        for pipe, request in requests.items():
            bench.poke(dut, f"reads_{pipe}_request", request)
            bench.poke(dut, f"reads_{pipe}_first", int(pipe == newest))
            bench.poke(dut, f"reads_{pipe}_later", int(pipe != newest))
        bench.poke(dut, "offered", requests.get(newest, any_beat() | {"used": 7}))
        changed = write_some(dut)
        await dut.clk.rising_edge

        assert {port: bench.peek(dut, port) for port in expected} == expected
        expected, taken = {}, set()
        for pipe, request in requests.items():
            warp, beat, used = request["warp"], request["beat"], request["used"]
            granted = not used or beat % BANKS not in taken
            assert bench.peek(dut, f"reads_{pipe}_granted") == granted
            taken |= {beat % BANKS} if used else set()
            conflicts += not granted
            for source, register in enumerate(request["registers"]):
                if granted and used >> source & 1:
                    read = [words[warp, beat, register, lane] for lane in range(2)]
                    expected[f"reads_{pipe}_words_{source}"] = read
        words |= changed
    assert conflicts > 100


def test_the_banks_serve_three_pipes():
    bench.run(RegisterFile(CONFIG), __file__)
