"""Textures in whole programs. textures.cu says what each call must give."""

import re
from pathlib import Path

import pytest

from eddy.host.cuda.cc import build, command_line

pytestmark = pytest.mark.slow

NAMES = re.findall(r"SCENARIO\((\w+)\)", Path(__file__).with_name("textures.cu").read_text())
FAST = ["--backend", "fast", "--config", "default"]


@pytest.mark.parametrize("name", NAMES)
def test_scenario(built, execute, name):
    status, out, err = execute(built("textures.cu"), name, options=[*FAST, "--gpus", 2])
    assert status == 0 and out.endswith("done\n"), out + err


def test_the_user_hears_which_texture_is_gone(built, execute):
    err = execute(built("textures.cu"), "a_texture_that_is_gone_is_a_fault", options=FAST).err
    assert re.search(r"(?s)bad texture or surface: it is null, destroyed.*textures\.cu:\d+", err)


def test_a_reference_may_be_in_another_file_with_relocatable_code(execute):
    Path("bind.cu").write_text("""
        texture<int> numbers;
        static texture<int> own;
        __global__ void add_own(int* x) { x[0] += tex1Dfetch(own, 0); }
        void bind(int* x) {
            cudaBindTexture(0, numbers, x + 1), cudaBindTexture(0, own, x + 2);
        }""")
    Path("main.cu").write_text("""
        extern texture<int> numbers;
        static texture<int> own;
        void bind(int*);
        __global__ void add_own(int*);
        __global__ void add(int* x) { x[0] = tex1Dfetch(numbers, 0) + tex1Dfetch(own, 0); }
        int main() {
            int* x;
            cudaMallocManaged(&x, 16), x[1] = 1, x[2] = 20, x[3] = 100;
            bind(x), cudaBindTexture(0, own, x + 3);
            add<<<1, 1>>>(x), add_own<<<1, 1>>>(x), cudaDeviceSynchronize();
            return x[0];
        }""")
    build.build(command_line.parse(["-rdc=true", "bind.cu", "main.cu", "-o", "program"]))
    assert execute("./program", options=FAST) == (121, "", "")


def test_a_gpu_with_no_texture_unit_is_an_error_that_names_the_setting(built, execute):
    status, _, err = execute(built("textures.cu"), NAMES[0])
    assert status == 1 and "texture_width" in err
