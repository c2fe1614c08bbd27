import os
import platform
import subprocess
from pathlib import Path

import pytest

from eddy.base.toolchain import toolchain
from verif.host import programs

HERE = Path(__file__).parent
LAVAPIPE = {"VK_DRIVER_FILES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"}
VALIDATED = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}
"""The layer prints what it finds on standard output."""


def on_eddy(*options):
    return (*programs.EDDY, "exec", *(options or ("--backend", "fast")), "--")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Gives a program's path. Its folder, in which it must run, has the shaders as SPIR-V."""
    folder = tmp_path_factory.mktemp("vulkan")
    for each in (HERE / "shaders").iterdir():
        command = ["glslangValidator", "-V", each, "-o", folder / each.name]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def build(name):
        if not (program := folder / name).exists():
            source, libraries = HERE / f"{name}.cpp", ("-lvulkan", "-lX11", "-lpthread")
            command = [*toolchain().compiler, "-std=c++17", source, *libraries, "-o", program]
            subprocess.run(command, check=True)
        return program

    return build


@pytest.fixture(scope="session")
def screen(tmp_path_factory):
    """The environment for an X server of our own. `SCREEN` is the file that has its pixels."""
    folder, (heard, told) = tmp_path_factory.mktemp("screen"), os.pipe()
    command = ["Xvfb", "-displayfd", str(told), "-screen", "0", "600x600x24", "-fbdir", folder]
    with subprocess.Popen([*command, "-nolisten", "tcp", "-noreset"], pass_fds=[told]) as server:
        os.close(told)
        with os.fdopen(heard) as pipe:
            display = f":{int(pipe.readline())}"
        pixels = str(folder / "Xvfb_screen0")
        yield {"DISPLAY": display, "XDG_RUNTIME_DIR": str(folder), "SCREEN": pixels}
        server.terminate()


def likeness(picture, expected, levels=2):
    """The share of pixels whose channels are all within so many of 255 levels."""
    return (abs(picture.astype(int) - expected).max(axis=-1) <= levels).mean()
