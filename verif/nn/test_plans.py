"""What a plan fuses, keeps and refuses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eddy
from eddy import nn
from verif.nn.graphs import kernels, normal, planned

SAME = (1, 1), ((1, 1), (1, 1)), (1, 1)


def test_bias_residual_and_activation_are_a_products_epilogue(rtl, rng):
    x, w, bias = (rng.integers(-4, 4, shape).astype(np.float16) for shape in [(9, 8), (8, 8), 8])

    def block(x):
        with nn.layer("dense"):
            y = nn.matmul(x, nn.constant(w))
        return nn.apply("relu", y + nn.constant(bias) + x)

    plan = planned(rtl, block, x)
    [found], costs = plan.profile(x)
    assert_array_equal(found.get(), np.maximum(x @ w + bias + x, 0), strict=True)
    assert kernels(plan) == ["matmul"] and "np::relu" in plan.listing
    cost = costs.layers["dense"]
    assert (cost.cycles, cost.multiply_adds) == (rtl.cycles, 9 * 8 * 8)
    assert cost.bytes >= 2 * x.nbytes + w.nbytes
    assert cost.utilisation == 9 * 8 * 8 / (rtl.config.matrix_dim**2 * rtl.cycles)
    assert f"{rtl.cycles:,}" in str(costs)


@pytest.mark.parametrize("is_constant", [True, False])
def test_weights_that_are_converted_for_a_product_stay_bytes(model, rng, is_constant):
    x = rng.integers(-4, 4, (2, 8)).astype(np.float32)
    codes = rng.integers(-128, 128, (5, 8), np.int8)

    def linear(x, w):
        with nn.precision("float16"):
            return nn.matmul(x, (nn.constant(codes) if is_constant else w).astype("f4").transpose())

    plan = planned(model, linear, x, codes)
    assert_array_equal(plan.run(x, codes)[0].get(), x @ codes.T, strict=True)
    assert kernels(plan) == ["map_copy", "matmul"] and not plan.setup
    assert "B_TYPE int8_t" in plan.listing


def test_heads_that_were_repeated_for_attention_are_read_once(model, rng):
    q, k = normal(rng, 6, 1, 4, dtype=np.float16), normal(rng, 2, 5, 4, dtype=np.float16)

    def attend(q, k):
        repeated = k[:, None].broadcast_to((2, 3, 5, 4)).reshape((6, 5, 4))
        return nn.attention(q, repeated, repeated, 1.0)

    plan, keys = planned(model, attend, q, k), k.repeat(3, axis=0).astype(float)
    weights = np.exp(q @ keys.mT)
    assert kernels(plan) == ["attention_decoding"]
    expected = weights @ keys / weights.sum(-1, keepdims=True)
    assert_allclose(plan.run(q, k)[0].get(), expected, atol=4e-3)


def test_a_scatter_changes_an_input_in_place_unless_something_else_reads_it(model):
    def put(x, at):
        return nn.scatter(x, {0: at}, nn.full((), 9, np.int32))

    x, y, at = np.int32([1, 2, 3]), np.int32([4, 5, 6]), np.int32([1])
    plan = planned(model, lambda x, y, at: (put(x, at), put(y, at)), x, y, at)
    assert not any(name == "map_copy" for name in kernels(plan))
    first, second = plan.run(x, y, at)
    assert [each.get().tolist() for each in plan.run(second, first, at - 1)] == [
        [9, 9, 6],
        [9, 9, 3],
    ]

    plan = planned(model, lambda x, at: (put(x, at), x + 1), x, at)
    assert [each.get().tolist() for each in plan.run(x, at)] == [[1, 9, 3], [2, 3, 4]]


def test_a_chain_and_the_reduction_after_it_are_one_kernel(rtl, rng):
    x = normal(rng, 3, 7)
    plan = planned(rtl, lambda x: nn.reduce("add", nn.apply("square", x - 1), 1), x)
    assert kernels(plan) == ["reduce_add_subtract_square"]
    assert_allclose(plan.run(x)[0].get(), np.square(x - 1).sum(1), rtol=1e-6)


def test_images_stay_in_the_order_of_the_matrix_unit_between_convolutions(model, rng):
    w, scale = nn.constant(normal(rng, 4, 4, 3, 3)), nn.constant(normal(rng, 4, 1, 1))

    def network(x):
        with nn.precision("float16"):
            return nn.conv(nn.apply("relu", nn.conv(x, w, *SAME) * scale), w, *SAME)

    plan = planned(model, network, normal(rng, 1, 4, 6, 6))
    assert kernels(plan) == ["map_copy", "conv2d", "conv2d"]


def test_float32_is_rounded_only_on_request(model, rng):
    x = normal(rng, 4, 4)
    assert kernels(planned(model, nn.matmul, x, x)) == ["matmul_lanes"]


def test_a_value_with_two_uses_is_computed_once(model, rng):
    def twice(x):
        powers = nn.apply("exp", x)
        return powers + 1, nn.apply("exp", x) * 2

    assert kernels(planned(model, twice, normal(rng, 5))) == ["map_exp", "map_add", "map_multiply"]


def test_a_long_chain_needs_no_deep_stack_and_little_memory(model):
    def chain(x):
        for _ in range(3000):
            x = x + x[::-1]
        return x

    free = model.mem_info[0]
    plan = planned(model, chain, np.zeros(1024, np.int32))
    assert len(plan.steps) == 3000 and free - model.mem_info[0] <= 5 * 4096


@pytest.mark.slow
def test_work_on_weights_runs_again_only_when_they_change(fast):
    weight, x = nn.Weight(np.array([1, 4], np.float32)), np.ones((3, 2), np.float32)
    plan = planned(fast, lambda x: x * nn.apply("sqrt", nn.constant(weight)), x)
    assert [step.launch.name for step in plan.setup] == ["map_sqrt"]
    assert plan.run(x)[0].tolist() == [[1, 2]] * 3
    weight.update(np.array([9, 16], np.float32))
    assert plan.run(fast.asarray(x))[0].tolist() == [[3, 4]] * 3


def test_plans_share_a_weight_and_free_it(model):
    weight, free = nn.Weight(np.zeros(10_000, np.float32)), model.mem_info[0]
    x = np.zeros((), np.float32)
    plans = [planned(model, lambda x: x + nn.constant(weight)[7], x) for _ in range(3)]
    assert 40_000 < free - model.mem_info[0] < 80_000
    del plans
    assert model.mem_info[0] == free


def test_a_model_that_does_not_fit_says_what_it_needs(model):
    size = model.config.memory_bytes
    weights = [nn.constant(np.zeros(size // 2, np.int8)) for _ in range(3)]
    with pytest.raises(eddy.OutOfMemoryError, match=f"{size // 2 * 3:,} of them for its weights"):
        nn.Plan(model, [], [sum(each[0] for each in weights)])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: x + x.transpose(), r"\(2, 3\) and \(3, 2\) cannot be broadcast"),
        (lambda x: nn.matmul(x, x), "sides that are summed over differ"),
        (lambda x: x.reshape((4, -1)), "cannot reshape"),
        (lambda x: nn.reduce("add", x, 2), "has no axis 2"),
        (lambda x: nn.apply("invert", x), "invert does not take float32"),
        (lambda x: x + nn.placeholder((), np.float32), "is not an input"),
    ],
)
def test_a_mistake_is_named(model, build, message):
    with pytest.raises(eddy.LaunchError, match=message):
        planned(model, build, np.zeros((2, 3), np.float32))
