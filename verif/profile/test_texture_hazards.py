"""The sanitizer finds planted mistakes with textures, and none in the renderer."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import eddy
from eddy.base.errors import HazardKind
from eddy.graphics import Compare, Topology
from eddy.runtime.images import Format, Image, Sampler, describe
from eddy_arch.textures import Encoding
from verif.profile import scene
from verif.tiers import WITH_GRAPHICS

SOURCE = Path(__file__).with_name("lookups.cu")


@pytest.fixture(scope="module")
def device():
    with eddy.Device("model", WITH_GRAPHICS, sanitize=True) as device:
        yield device


@pytest.fixture(scope="module")
def kernels(device):
    return device.compile(SOURCE)


def row(device, texels, width=None):
    """The descriptor of a texture of one byte for each texel."""
    image = Image(texels.ptr, Format(Encoding.UINT8, 1), width or texels.size)
    return device.asarray(np.frombuffer(describe(image, Sampler()), np.uint8))


def finding(kernels, name, handle, array):
    with pytest.raises(eddy.SanitizerError) as caught:
        kernels.get_function(name)(1, 8, (np.uint32(handle), array))
    assert f"// {name}\n" in str(caught.value)
    [hazard] = caught.value.hazards
    return hazard


def test_a_lookup_past_its_array_is_reported_even_within_the_last_word(device, kernels):
    texels, out = device.zeros(7, np.uint8), device.zeros(8, np.uint32)
    with_border, too_wide = row(device, texels), row(device, texels, width=8)
    kernels.get_function("one_row")(1, 8, (np.uint32(with_border.ptr), out))
    found = finding(kernels, "one_row", too_wide.ptr, out)
    assert (found.kind, found.thread) == (HazardKind.OUT_OF_BOUNDS, (7, 0, 0))
    assert found.address == finding(kernels, "copied", too_wide.ptr, out).address == texels.ptr + 7


def test_unwritten_texels_and_bad_descriptors_are_reported(device, kernels):
    texels, out = device.empty(8, np.uint8), device.zeros(8, np.uint32)
    arrays = row(device, texels), device.empty(64, np.uint8), device.zeros(64, np.uint8)
    good, unwritten, zeros = (each.ptr for each in arrays)
    for handle, kind, words in [
        (good, HazardKind.UNWRITTEN, "looks up 1 bytes at byte 0 of the array of 8 bytes"),
        (unwritten, HazardKind.UNWRITTEN, "takes as a descriptor"),
        (good + 64, HazardKind.OUT_OF_BOUNDS, "takes as a descriptor"),
        (0, HazardKind.OUT_OF_BOUNDS, "takes as a descriptor 32 bytes at 0x0"),
        (zeros, HazardKind.OUT_OF_BOUNDS, "looks up 1 bytes at 0x0"),
    ]:
        found = finding(kernels, "one_row", handle, out)
        assert found.kind is kind and found.detail.startswith(words)


@pytest.mark.parametrize(
    ("name", "verb"),
    [("from_neighbour", "looked up"), ("from_first", "looked up"), ("after_store", "wrote")],
)
def test_a_lookup_of_what_its_launch_writes_is_reported(device, kernels, name, verb):
    descriptor = row(device, texels := device.zeros(64, np.uint8))
    found = finding(kernels, name, descriptor.ptr, texels)
    assert found.kind is HazardKind.STALE_TEXELS and found.detail.endswith(verb)


def test_a_thread_may_change_its_own_texel_and_the_next_launch_look_that_up(device, kernels):
    descriptor = row(device, texels := device.zeros(16, np.uint8))
    for _ in range(2):
        kernels.get_function("in_place")(2, 8, (np.uint32(descriptor.ptr), texels))
    assert texels.get().tolist() == [2] * 16


@pytest.mark.slow
def test_the_renderers_kernels_are_clean(device):
    """The lines and the points go on top of the scene, and fail the test of depth."""
    hidden = replace(scene.ADDED, depth_test=Compare.NEVER)
    extra = [replace(hidden, topology=each) for each in (Topology.LINE_STRIP, Topology.POINTS)]
    runs = scene.draw(device, extra=extra)
    assert len(runs) == 9 and runs[-1].counters["texture_lookups"]
