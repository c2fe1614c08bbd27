"""Each instruction has a line that the user could change, in the file that they wrote it in."""

import importlib
import textwrap
from pathlib import Path

import pytest

import eddy
from eddy.compiler import compile_source
from eddy_arch.disassemble import disassemble
from eddy_arch.memory_map import MEMORY_BASE

SOURCE = """
__global__ void merged(float* y, float* z, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (i % 2)
        y[i] = y[i] * 3 + 1;
    else
        z[i] = z[i] * 5 + 7;
}
__global__ void apart(float* y, float* z,
                      int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        if (i % 2)
            y[i] = sinf(y[i]);
        else
            z[i] = expf(z[i]);
    }
}"""


def image_of(source):
    return compile_source(source, eddy.Config.preset("tiny")).link(MEMORY_BASE)


def listing(image, kernel):
    """Each instruction, with its line."""
    entry = image.kernel(kernel).entry
    size = max(each.size for each in image.symbols.values() if each.address == entry)
    [code] = (each for each in image.segments if 0 <= entry - each.address < len(each.data))
    for pc in range(entry, entry + size, 4):
        word = int.from_bytes(code.data[pc - code.address :][:4], "little")
        yield disassemble(word, pc), image.source_line(pc)


@pytest.fixture(scope="module")
def image():
    return image_of(SOURCE)


@pytest.mark.parametrize("kernel", ["merged", "apart"])
def test_no_instruction_has_the_line_of_the_signature(image, kernel):
    assert not [each for each, line in listing(image, kernel) if "__global__" in line.text]
    assert not [each for each, line in listing(image, kernel) if line.text == "int n) {"]


def test_arms_that_were_merged_keep_their_lines_for_what_differs(image):
    lines = {
        each.split()[-1]: line.text for each, line in listing(image, "merged") if "lui" in each
    }
    assert lines["0x40400"] == lines["0x3f800"] == "y[i] = y[i] * 3 + 1;"  # The bits of 3 and 1.
    assert lines["0x40a00"] == lines["0x40e00"] == "z[i] = z[i] * 5 + 7;"


def test_neither_arm_has_the_line_of_the_other(image):
    code = list(listing(image, "apart"))
    end = next(at for at, (each, _) in enumerate(code) if each.startswith("tmc"))
    start = max(at for at, (each, _) in enumerate(code[:end]) if each.startswith(("beq", "bne")))
    first, second = (
        {line.text for _, line in part} for part in (code[start + 1 : end + 1], code[end + 1 : -1])
    )
    assert first == {"z[i] = expf(z[i]);"}
    assert {each for each in second if "=" in each} == {"y[i] = sinf(y[i]);"}


def in_script(image, kernel):
    """The text in the script of each line of the kernel."""
    lines = {image.as_written(line) for _, line in listing(image, kernel)}
    return {each.text: Path(each.file).read_text().split("\n")[each.number - 1] for each in lines}


def test_a_string_has_the_lines_of_its_script(image):
    found = in_script(image, "apart")
    assert len(found) == 5 and all(text == line.strip() for text, line in found.items())


def test_so_has_an_f_string_that_was_dedented():
    factor = 3
    source = f"""\
        __global__ void scale(int* x) {{
            int at = threadIdx.x + blockIdx.x;
            x[at] *= {factor};
        }}"""
    assert in_script(image_of(textwrap.dedent(source)), "scale")["x[at] *= 3;"].endswith(
        "{factor};"
    )


def test_a_string_is_found_in_another_module_or_else_keeps_its_own_lines(tmp_path, monkeypatch):
    text = " ".join(["__global__", "void", "k(int*", "x)", "{\n", "*x", "=", "1;", "}"])
    image = image_of(text)
    assert {str(image.as_written(line)) for _, line in listing(image, "k")} == {"<source>:2"}
    (tmp_path / "my_kernels.py").write_text(f'\n\nTEXT = """{text}"""\n')
    monkeypatch.syspath_prepend(tmp_path)
    image = image_of(importlib.import_module("my_kernels").TEXT)
    places = {str(image.as_written(line)) for _, line in listing(image, "k")}
    assert places == {f"{tmp_path / 'my_kernels.py'}:4"}
