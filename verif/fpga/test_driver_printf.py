"""The C driver's `printf` gives the text that the Python runtime gives."""

import ctypes
import itertools
import random
import struct

import pytest

import eddy
from eddy import soc
from eddy.compiler import PrintfBuffer, compile_source
from eddy_arch.memory_map import MEMORY_BASE
from verif.fpga.firmware import TINY, Gpu, built, bus_to_fast, bus_to_the_rtl
from verif.fpga.printed import random_record, record

KERNEL = r"""
__global__ void talk(int lines, int* stray) {
    if (threadIdx.x == 0) printf("%s %5.2f %lld %#x %e|", "é", 2.675f, -(1LL << 40), 255, 1e-300);
    __syncthreads();
    for (int i = 0; i < lines; i++) printf("thread %d\n", threadIdx.x);
    __syncthreads();
    if (!lines) *stray = 1;
}"""
FIRMWARE = """
#include "words.h"
enum eddy_result talk(struct eddy_gpu *gpu, int32_t lines) {
    struct words_talk_arguments arguments = {lines, 0};
    struct eddy_launch launch = {{1, 1, 1}, {2, 1, 1}, 0, &arguments};
    enum eddy_result result = eddy_start(gpu, &words_talk, &launch);
    if (!result && eddy_print(gpu, &words_image) != EDDY_BUSY) return EDDY_STUCK;
    return result ? result : eddy_wait(gpu, 10000000);
}
enum eddy_result load(struct eddy_gpu *gpu) { return eddy_load(gpu, &words_image); }
enum eddy_result print(struct eddy_gpu *gpu) { return eddy_print(gpu, &words_image); }
"""
SIZE = 1 << 16
KERNEL_FAULTED = 7


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    soc.write_driver(folder := tmp_path_factory.mktemp("printf"))
    return folder


@pytest.fixture(scope="module")
def driver(folder):
    return built(folder, "eddy_driver.c", "eddy_printf.c")


@pytest.fixture
def printed(driver):
    """The text of some records, from C. Python must give the same, and leave the same behind."""
    with bus_to_fast() as bus:
        gpu = Gpu(driver, bus)
        pointer = gpu.allocate(SIZE)

        def both(records, lost=0, used=None):
            data = struct.pack("<II", len(records) if used is None else used, lost) + records
            memory = bytearray(data.ljust(SIZE, b"\0"))
            ctypes.memmove(gpu.memory(pointer), bytes(memory), SIZE)
            gpu.printed.clear()
            assert gpu.print_buffer(pointer, SIZE) == 0

            def write(address, data):
                memory[address : address + len(data)] = data

            text = PrintfBuffer(0, SIZE).drain(lambda at, n: bytes(memory[at : at + n]), write)
            assert gpu.printed.decode(errors="replace").split("\n") == text.split("\n")
            assert ctypes.string_at(gpu.memory(pointer), SIZE) == memory
            return text

        yield both


def test_random_conversions_give_the_runtimes_text(printed, seed):
    rng = random.Random(seed)
    for _ in range(20):
        printed(b"".join(random_record(rng) for _ in range(400)))


def test_doubles_are_exact_to_the_last_digit_as_in_the_c_library(printed):
    values = [5e-324, 2.2250738585072009e-308, 4.4501477170144023e-308, 1.7976931348623157e308]
    values += [0.0, -0.0, 0.5, 1.5, 2.5, 0.125, 9.5, 99.5, 999999.5, 9.9999995e-5, 0.1, 1e22, 1e23]
    formats = ["%.1100f", "%.800e", "%.800g", "%.0f", "%.0e", "%.2f", "%g", "%.1g", "%a", "%.0a"]
    libc, text = ctypes.CDLL(None), ctypes.create_string_buffer(2000)
    for value, form in itertools.product(values, formats):
        libc.snprintf(text, len(text), form.encode(), ctypes.c_double(value))
        assert printed(record(form, value)) == text.value.decode(), (value, form)


def test_odd_formats_stay_as_they_are(printed):
    assert printed(record("%n %y %5% %ld %s %d 100%", 1.5, 2)) == "%n %y % %ld %s %d 100%"
    assert len(printed(record("%99999999999d|%.*d", 1, 1 << 30, 2))) == 2 * 4096 + 1


def test_lost_unsealed_and_damaged_records_are_reported_alike(printed, seed):
    whole = record("a%d", 1)
    unsealed = whole[:4] + bytes(4) + whole[8:]
    assert printed(whole + unsealed + whole, lost=3, used=1 << 31).startswith("a1a1\n[printf buf")
    assert "stray store" in printed(whole[:16] + b"\x09" + whole[17:])
    rng = random.Random(seed)
    for _ in range(300):
        records = bytearray(record("%d %s %f\n", 7, "seven", 7.0) * 2)
        # A format that has become a number is the one case in which they differ.
        where = rng.choice([at for at in range(len(records)) if at % (len(records) // 2) != 8])
        records[where] = rng.choice([0, 1, 3, 4, 5, 8, 37, 255])
        printed(bytes(records))


@pytest.mark.slow
def test_a_kernel_on_the_rtl_prints_what_it_does_under_python_even_if_it_faults(folder):
    with eddy.Device("rtl", TINY) as dev:
        talk = dev.compile(KERNEL).get_function("talk")
        expected = talk(1, 2, (2, None)).stdout
    assert expected.startswith("é  2.67 -1099511627776 0xff 1.000000e-300|thread ")

    image = compile_source(KERNEL, TINY).link(MEMORY_BASE + 4096)
    (folder / "words.h").write_text(soc.image_header(image, TINY, "words"))
    (folder / "talk.c").write_text(FIRMWARE)
    firmware = built(folder, "eddy_driver.c", "eddy_printf.c", "talk.c")
    with bus_to_the_rtl(pause=200) as bus:
        gpu = Gpu(firmware, bus)
        assert firmware.load(gpu) == firmware.talk(gpu, 2) == 0
        assert firmware.print(gpu) == firmware.print(gpu) == 0
        assert gpu.printed.decode() == expected
        assert (firmware.talk(gpu, 0), firmware.print(gpu)) == (KERNEL_FAULTED, 0)
        assert gpu.printed.decode() == expected + expected.partition("thread")[0]
