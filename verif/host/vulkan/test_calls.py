"""The parts of calls.cpp, which check their own results."""

import json

import pytest

from verif.host import programs
from verif.host.vulkan.conftest import LAVAPIPE, VALIDATED, on_eddy

pytestmark = pytest.mark.slow

PORTABLE = """
    mapped_memory depth_copies layers queries late_event indices_out_of_range vertices_out_of_range
    pushed_descriptors
"""


@pytest.fixture
def run(built):
    def run_parts(names, *prefix, **environment):
        program = built("calls")
        return programs.run(*prefix, program, *names.split(), env=environment, cwd=program.parent)

    return run_parts


@pytest.mark.parametrize("prefix", [(), on_eddy()], ids=["lavapipe", "eddy"])
def test_valid_programs_get_their_results_and_the_validation_layer_is_silent(run, prefix):
    # `eddy exec` must also hide the driver that the user has chosen.
    done = run(PORTABLE, *prefix, **LAVAPIPE, **VALIDATED)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "eddy:" not in done.stderr


def test_the_validation_layer_speaks_of_a_program_that_is_wrong(run):
    assert "VUID-vkCmdCopyBuffer" in run("copy_out_of_range", *on_eddy(), **VALIDATED).stdout


@pytest.mark.parametrize(
    ("name", "messages"),
    [
        ("refusals", ["BC1_RGB_UNORM_BLOCK", "multisampling", "8193", "geometryShader", "_mib"]),
        (
            "bad_arguments",
            ["56 bytes at 0x8", "is no VkEvent", "destroyed", "0x1234 is no VkBuffer"],
        ),
        ("malformed_spirv", ["vkCreateShaderModule: VK_ERROR_INVALID_SHADER", "absent"]),
        ("endless_shader", ["VK_ERROR_DEVICE_LOST: in vkCmdDispatch", "100"]),
        ("copy_out_of_range", ["in vkCmdCopyBuffer: 12 bytes at 8 are not in a buffer of 16"]),
        ("endless_wait", ["would wait for ever"]),
    ],
)
def test_a_call_that_fails_gives_its_code_and_names_the_cause(run, name, messages):
    done = run(name, *on_eddy("--backend", "fast", "--max-cycles", "100000"))
    assert done.returncode == 0, done.stderr
    assert [each for each in messages if each not in done.stderr] == [], done.stderr


def test_a_headless_swapchain_lends_each_image_until_it_is_presented(run):
    done = run("headless", *on_eddy(), HEADLESS="1")
    assert (done.returncode, done.stderr) == (0, "")


def test_an_xlib_window_shows_the_picture_and_may_change_its_size_or_go(run, screen):
    done = run("xlib_window", *on_eddy(), **screen)
    assert done.returncode == 0, done.stderr


def test_a_draw_is_three_launches_of_the_gpu_that_the_program_chose(run, tmp_path):
    report = tmp_path / "launches.json"
    options = "--backend", "fast", "--gpus", "2", "--report", report
    assert run("vertices_out_of_range", *on_eddy(*options)).returncode == 0
    launches = [(x["kernel"], x["gpu"]) for x in json.loads(report.read_text())["launches"]]
    assert launches == [("shade_vertices", 1), ("set_up", 1), ("draw_tiles", 1)]


def test_a_gpu_with_no_graphics_still_computes(run):
    tiny = "--config", "tiny"
    done = run("indices_out_of_range mapped_memory", *on_eddy("--backend", "model", *tiny))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("setting", ["raster_width=0", "texture_width=0"])
def test_a_program_that_needs_a_missing_unit_ends_with_the_name_of_its_field(run, setting):
    done = run("layers", *on_eddy("--backend", "fast", "--set", setting))
    assert done.returncode == 1
    assert setting in done.stderr.partition("eddy: error:")[2]
