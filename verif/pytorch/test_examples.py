"""The manual's page, and the example that needs nothing but PyTorch."""

import re
import sys

import pytest
import torch

import eddy
from verif.docs.test_manual import NEEDS_PYTORCH, ROOT, execute, run_examples


def test_the_examples_of_the_manual_run(tmp_path):
    run_examples(NEEDS_PYTORCH, tmp_path)


@pytest.mark.parametrize("through_a_cast", [False, True])
def test_weights_of_8_bits_are_multiplied_as_bytes(through_a_cast):
    torch.manual_seed(0)
    x, scales = torch.randn(2, 64).half(), torch.rand(96).half() / 64
    codes = torch.randint(-128, 128, (96, 64), dtype=torch.int8)

    def linear(x, codes):
        if through_a_cast:
            return torch.nn.functional.linear(x, codes.to(x.dtype)) * scales
        return torch._weight_int8pack_mm(x, codes, scales)

    costs = []
    with eddy.Device("rtl", "tiny") as device:
        options = {"device": device, "profile": costs.append}
        found = torch.compile(linear, backend="eddy", fullgraph=True, options=options)(x, codes)
    torch.testing.assert_close(found, linear(x, codes), atol=0.03, rtol=0.01)
    assert costs[0].total.kernels == ["matmul"]


def test_a_network_learns_the_digits(tmp_path):
    done = execute([sys.executable, ROOT / "examples/pytorch/train.py"], tmp_path)
    assert not done.returncode, done.stdout
    assert float(re.search(r"accuracy: ([\d.]+)%", done.stdout)[1]) >= 95
