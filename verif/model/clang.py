"""An assembler that knows nothing of the instruction table."""

import io
import subprocess
import sys

import numpy as np
from elftools.elf.elffile import ELFFile


def clang_assemble(text):
    """The words of a program of standard instructions."""
    march = "rv32imaf_zacas_zfhmin_zba_zbb_zicond"
    command = [sys.executable, "-m", "ziglang", "clang", "--target=riscv32-unknown-elf"]
    command += [f"-march={march}", "-mno-relax", "-c", "-x", "assembler", "-", "-o", "-"]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    code = ELFFile(io.BytesIO(done.stdout)).get_section_by_name(".text").data()
    return np.frombuffer(code, "<u4").tolist()
