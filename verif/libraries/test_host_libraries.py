"""cuBLAS and cuRAND from whole programs."""

import json
from pathlib import Path

import pytest

from verif.host.conftest import command as command

HERE = Path(__file__).parent
SMALL = "--config", "tiny", "--set", "lanes=32", "--set", "warps=2"


@pytest.fixture
def blas(command):
    built = command("cc", HERE / "blas_program.cu", "-lcublas", "-o", "blas")
    assert built.status == 0, built.err
    return "./blas"


def launches():
    return json.loads(Path("report.json").read_text())["launches"]


@pytest.mark.slow
def test_blas_on_floats_agrees_with_plain_loops_and_refuses_mistakes(command, blas):
    done = command("exec", "--backend", "fast", "--report", "report.json", "--", blas, "some", 11)
    assert (done.status, done.out.split()[1:]) == (0, ["checks"]), done.out + done.err
    assert "cublasSgemm: it cannot take 11 rows, 10 elements apart" in done.err
    assert any(each["counters"]["matrix_rows"] for each in launches())


@pytest.mark.slow
def test_products_of_every_type_and_form_agree_with_plain_loops(command, blas):
    done = command("exec", "--backend", "fast", "--", blas, "others", 37)
    assert (done.status, done.out.split()[1:], done.err) == (0, ["checks"], ""), done.out


@pytest.mark.slow
def test_blas_runs_on_the_rtl_in_lockstep(command, blas):
    done = command("exec", *SMALL, "--check", "--report", "report.json", "--", blas, "some", 2)
    assert (done.status, done.out.split()[1:]) == (0, ["checks"]), done.out + done.err
    assert all(each["cycles"] for each in launches())


@pytest.mark.slow
@pytest.mark.parametrize("language", ["c", "cu"])
def test_the_first_interface_of_blas_needs_no_handle(command, language):
    built = command("cc", "-x", language, HERE / "old_blas_program.c", "-lcublas", "-o", "old")
    assert (built.status, built.err) == (0, "")
    done = command("exec", "--backend", "fast", "--", "./old")
    assert (done.status, done.out) == (0, "9 20 19 46 11 0 7 0"), done.err


# What NVIDIA's cuRAND 10.3 gives on a CPU.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "words", "reals"),
    [
        (100, [624778773, 1225999208, 1772669435], [0.4463501, 9.993127, 6.1055931]),
        (121, [3379073520, 3610284005, 1247719671], [0.6701154, 6.8098516, 1.2244148]),
        (161, [546353992, 3966386679, 1065163136], [0.9396581, 12.13518, 2.2805785]),
    ],
)
def test_a_generator_gives_curands_numbers_in_its_order(command, kind, words, reals):
    assert command("cc", HERE / "random_program.cpp", "-lcurand", "-o", "random").status == 0
    done = command("exec", "--backend", "fast", "--", "./random", kind)
    numbers = [*map(float, done.out.split())]
    assert numbers[:4] == [*words, words[-1]], done.err
    assert numbers[4:] == pytest.approx([*reals, 105, 104], rel=1e-6)
    quasi = command("exec", "--backend", "fast", "--", "./random", 200)
    assert quasi.status == 103 and "Eddy has the generators XORWOW" in quasi.err


@pytest.mark.slow
def test_a_launch_that_is_moved_to_the_rtl_shares_the_heap_of_the_others(command):
    Path("heap.cu").write_text("""
        __device__ int *first, *second;
        __global__ void one() { first = new int(3); }
        __global__ void two() { second = new int(*first + 1); }
        __global__ void three() { printf("%d %d", *first, *second); delete first; delete second; }
        int main() {
            cudaDeviceSetLimit(cudaLimitMallocHeapSize, 4096);
            one<<<1, 1>>>(), two<<<1, 1>>>(), three<<<1, 1>>>();
            return cudaDeviceSynchronize();
        }""")
    assert command("cc", "heap.cu", "-o", "heap").status == 0
    done = command("exec", *SMALL, "--rtl", "two", "--", "./heap")
    assert (done.status, done.out) == (0, "3 4"), done.err
