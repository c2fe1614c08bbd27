"""Eddy's pictures of scenes.cpp beside lavapipe's, with the validation layer on for both."""

import numpy as np
import pytest

from verif.host import programs
from verif.host.vulkan.conftest import LAVAPIPE, VALIDATED, likeness, on_eddy

TIERS = {
    "slow": """
        depth clipping culling stencil blending instancing strips lines edges mipmaps swizzles cubes
        layers volumes mirrors borders texel_buffers subpasses compute transfers anisotropy
        srgb_mipmaps
    """,
    "large": """
        depth_32 depth_24 clamping stencil_32 blending_srgb blending_halves fans points wide_lines
        corners coverage
    """,
}


@pytest.fixture(scope="module")
def pictures(built, tmp_path_factory):
    """One run draws all the scenes of a tier, since that takes less time than starting it."""
    drawn = {}

    def draw(names, *prefix, **environment):
        if (key := (names, prefix)) not in drawn:
            program, drawn[key] = built("scenes"), tmp_path_factory.mktemp("pictures")
            environment |= VALIDATED | {"PICTURES": str(drawn[key])}
            done = programs.run(
                *prefix, program, *names.split(), env=environment, cwd=program.parent
            )
            assert (done.returncode, done.stdout) == (0, ""), done.stderr
        return lambda name: np.fromfile(drawn[key] / name, np.uint8).reshape(64, 96, 4)

    return draw


@pytest.mark.parametrize(
    ("tier", "name"),
    [
        pytest.param(tier, name, marks=getattr(pytest.mark, tier))
        for tier, names in TIERS.items()
        for name in names.split()
    ],
)
def test_a_scene_looks_as_it_does_on_lavapipe(pictures, tier, name):
    expected = pictures(TIERS[tier], **LAVAPIPE)(name)
    assert len(np.unique(expected.view(np.uint32))) > 4
    # Lavapipe converts sRGB by a polynomial, and its error grows with each level that it blits.
    levels = 3 if name == "srgb_mipmaps" else 2
    assert likeness(pictures(TIERS[tier], *on_eddy())(name), expected, levels) >= 0.99
