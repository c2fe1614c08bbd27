"""`eddy.ops.attention` against SciPy's softmax."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import eddy
from eddy import nn, ops
from eddy.ops import attention_plans
from eddy.ops.attention_blocks import fitting_blocks
from verif.ops.products import CONFIGS, FORMATS, draw, exact, poison


def inputs(seed, dtype, batch, queries, keys, size, values):
    rng, shapes = np.random.default_rng(seed), [(queries, size), (keys, size), (keys, values)]
    return [draw(rng, dtype, *batch, *shape) for shape in shapes]


def check(device, arrays, causal=False, scale=None, tf32=False):
    q, k, v = (exact(each, tf32) for each in arrays)
    scores = q @ k.mT * (scale or q.shape[-1] ** -0.5)
    if causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=bool), scores, -np.inf)
    weights = softmax(scores, axis=-1)
    found = ops.attention(*map(device.asarray, arrays), causal, scale=scale, tf32=tf32).get()
    assert (found.dtype, found.shape) == (np.float32, (weights @ v).shape)
    precision = 1e-5 if arrays[0].dtype == np.float32 and not tf32 else 1e-3
    assert (abs(found - weights @ v) <= precision * (weights @ abs(v))).all()


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("shape", [((2,), 9, 70, 12, 5), ((), 37, 37, 8, 8), ((), 5, 1, 1, 300)])
def test_any_shape_works_with_or_without_the_mask(model, seed, shape, causal):
    check(model, inputs(seed, np.float16, *shape), causal)


@pytest.mark.parametrize("causal", [False, True])
def test_float32_keeps_its_precision(model, seed, causal):
    check(model, inputs(seed, np.float32, (2,), 5, 7, 6, 3), causal)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, np.float32])
def test_other_formats_run_on_the_array(model, seed, dtype):
    check(model, inputs(seed, dtype, (), 6, 9, 8, 8), tf32=dtype is np.float32)
    assert model.counters["matrix_rows"] > 0


@pytest.mark.parametrize("name", CONFIGS)
def test_blocks_suit_every_configuration(seed, name):
    with eddy.Device("model", CONFIGS[name]) as device:
        check(device, inputs(seed, np.float16, (), 35, 35, 10, 9), causal=True)


@pytest.mark.parametrize("step", [0.1, 3, 200, -200])
def test_scores_that_keep_rising_or_falling_neither_overflow_nor_vanish(model, seed, step):
    q, k, v = inputs(seed, np.float16, (), 4, 300, 2, 4)
    q[:, 0], k[:, 0], k[:, 1] = [1, 2, 0, 1000], np.arange(300) * step, 0
    check(model, [q, k, v], scale=1.0)


def test_a_nan_reaches_only_the_queries_that_see_it(model, seed):
    q, k, v = inputs(seed, np.float16, (), 37, 37, 8, 8)
    q[2, 0] = k[30, 1] = np.nan
    found = ops.attention(*map(model.asarray, (q, k, v)), causal=True).get()
    assert np.isnan(found).tolist() == [[row == 2 or row >= 30] * 8 for row in range(37)]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_an_infinite_value_is_seen_only_from_its_own_key_on(dev, dtype):
    q, v = dev.asarray(np.ones((2, 1), dtype)), dev.asarray(np.array([[1], [np.inf]], dtype))
    assert ops.attention(q, q, v, causal=True).get().tolist() == [[1], [np.inf]]


@pytest.mark.parametrize("format", ["fp16", "bf16", "tf32", "e4m3", "e5m2"])
def test_what_the_mask_hides_changes_no_bit_of_a_result(model, seed, format):
    q, k, v = inputs(seed, FORMATS[format], (2,), 23, 21, 4, 5)

    def attend():
        return ops.attention(*map(model.asarray, (q, k, v)), causal=True, tf32=True).get()

    expected = attend()
    v[0, 6, 0], v[0, 9, 0], v[0, 5, 1], v[1, 18:, 4] = np.inf, -np.inf, -np.inf, np.nan
    values = v.astype(np.float32)
    with np.errstate(invalid="ignore"):
        seen = np.where(np.isfinite(values), 0, values).cumsum(axis=1)
    expected += seen[:, np.minimum(np.arange(23), 20)]
    np.testing.assert_array_equal(attend(), expected)


def test_resident_blocks_take_turns_on_the_array_despite_stale_nans(rtl, seed):
    poison(rtl)
    check(rtl, inputs(seed, np.float16, (2,), 9, 70, 12, 5))
    check(rtl, inputs(seed, np.float16, (), 37, 37, 8, 8), causal=True)


@pytest.mark.parametrize(
    ("shapes", "types", "options", "words"),
    [
        ([(3, 4), (5, 6), (5, 6)], "eee", {}, r"\(3, 4\).*\(5, 6\)"),
        ([(3, 4), (5, 4), (6, 4)], "eee", {}, r"\(5, 4\).*\(6, 4\)"),
        ([(2, 3, 4), (5, 4), (5, 4)], "eee", {}, r"\(2, 3, 4\).*\(5, 4\)"),
        ([(3, 4), (0, 4), (0, 4)], "eee", {}, "at least one key"),
        ([(3, 4)] * 3, "eef", {}, "float16.*float32"),
        ([(3, 4)] * 3, "bbb", {}, "int8.*floating-point"),
        ([(3, 4)] * 3, "eee", {"scale": -1}, "scale must be"),
        ([(3, 5000)] * 3, "eee", {}, "5000.*shared_kib=16"),
    ],
)
def test_a_mismatch_is_refused_with_both_sides_named(model, shapes, types, options, words):
    with pytest.raises(eddy.LaunchError, match=words):
        ops.attention(*map(model.zeros, shapes, types), **options)


def reference(q, k, v, causal, mask, lengths):
    """For (sequence, head, row, column), one sequence at a time."""
    out = np.zeros((*q.shape[:-1], v.shape[-1]))
    k, v = (np.repeat(each, q.shape[1] // k.shape[1], 1) for each in (k, v))
    shape = (*q.shape[:-1], k.shape[2])
    bias = 0 if mask is None else np.where(mask, 0, -np.inf) if mask.dtype == bool else mask
    for n, length in enumerate([k.shape[2]] * len(q) if lengths is None else lengths):
        keys, values = (each[n, :, : max(length, 0)].astype(float) for each in (k, v))
        scores = q[n].astype(float) @ keys.mT * q.shape[-1] ** -0.5
        scores += np.broadcast_to(bias, shape)[n, ..., : keys.shape[1]]
        if causal:
            past = 0 if lengths is None else length - q.shape[2]
            scores[:, ~np.tri(*scores.shape[1:], past, dtype=bool)] = -np.inf
        sees = np.isfinite(scores).any(-1)
        if sees.any():
            weights = np.zeros_like(scores)
            weights[sees] = softmax(scores[sees], -1)
            out[n] = weights @ values
    return out


def random_call(rng, dtype, most=40):
    """Views of a cache that holds NaNs past each length, with scores that need rescaling."""
    sequences, shared, group, keys = (int(rng.integers(1, n + 1)) for n in (3, 2, 3, most))
    queries, (size, values) = rng.choice([1, 1, 3, most - 3]), rng.choice([8, 12, 36], 2)
    q = rng.normal(size=(sequences, queries, shared * group, size)) * rng.choice([1, 12])
    k, v = (rng.normal(size=(sequences, shared, keys + 2, n)) for n in (size, values))
    lengths = rng.integers(-1, keys + 3, sequences, np.int32) if rng.random() < 0.6 else None
    for n, length in enumerate([] if lengths is None else lengths):
        k[n, :, max(length, 0) :] = v[n, :, max(length, 0) :] = np.nan
    sides = [rng.choice([1, n]) for n in (sequences, shared * group, queries)]
    mask = rng.normal(size=(*sides, keys))
    masks = None, mask > 0, mask.astype(np.float32), np.where(mask > 1, -np.inf, mask).astype("e")
    stored = [each.astype(dtype) for each in (q, k, v)]
    options = {"causal": rng.random() < 0.5, "mask": masks[rng.integers(4)], "lengths": lengths}

    def views(q, k, v):
        return q.transpose((0, 2, 1, 3)), k[:, :, :keys], v[:, :, :keys]

    return stored, views, options


def check_random_calls(device, rng, dtype, calls, most=40):
    for _ in range(calls):
        stored, views, options = random_call(rng, dtype, most)
        given = {name: device.asarray(x) if np.ndim(x) else x for name, x in options.items()}
        found = ops.attention(*views(*map(device.asarray, stored)), **given).get()
        tolerance = 1e-4 if dtype is np.float32 else 4e-3
        assert_allclose(found, reference(*views(*stored), **options), atol=tolerance)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_masks_groups_and_lengths_combine(model, seed, dtype):
    check_random_calls(model, np.random.default_rng(seed), dtype, 2, most=12)


@pytest.mark.slow
@pytest.mark.parametrize("name", CONFIGS)
def test_masks_groups_and_lengths_combine_on_every_configuration(seed, name):
    with eddy.Device("fast", CONFIGS[name]) as device:
        check_random_calls(device, np.random.default_rng(seed), np.float16, 4, most=70)


@pytest.mark.slow
def test_no_step_overtakes_another_on_the_rtl_in_any_block(rtl, seed, monkeypatch):
    rng = np.random.default_rng(seed)

    def any_block(config, work):
        whole = [each for each in fitting_blocks(config, work) if each.values >= work.values / 3]
        return [whole[rng.integers(len(whole))]]

    monkeypatch.setattr(attention_plans, "fitting_blocks", any_block)
    poison(rtl)
    check_random_calls(rtl, rng, np.float16, 4, most=12)


@pytest.mark.slow
@pytest.mark.parametrize("matrix_dim", [0, 4])
def test_a_graph_has_the_same_attention_with_or_without_the_array(seed, matrix_dim):
    rng = np.random.default_rng(seed)
    with eddy.Device("fast", eddy.Config.preset("tiny", matrix_dim=matrix_dim)) as device:
        for _ in range(4):
            stored, views, options = random_call(rng, np.float16)
            given = {name: nn.constant(x) if np.ndim(x) else x for name, x in options.items()}
            inputs = [nn.placeholder(each.shape, each.dtype) for each in stored]
            y = nn.attention(*views(*inputs), stored[0].shape[-1] ** -0.5, **given)
            plan = nn.Plan(device, inputs, [y.astype(np.float32) + 1])
            expected = reference(*views(*stored), **options) + 1
            assert_allclose(plan.run(*stored)[0].get(), expected, atol=6e-3)
            assert (len(plan.steps) == 1) == bool(matrix_dim)


@pytest.mark.parametrize("group", [1, 6])
def test_decoding_follows_scores_that_keep_rising_over_many_steps(dev, seed, group):
    q, k, v = inputs(seed, np.float16, (2,), group, 37, 6, 5)
    k *= np.linspace(0.1, 8, 37, dtype=np.float16)[:, None]
    lengths = np.int32([37, 18])
    k[1, 18:] = v[1, 18:] = np.nan
    arrays = q[:, :, None], k[:, None], v[:, None]
    poison(dev)
    found = ops.attention(*map(dev.asarray, arrays), lengths=dev.asarray(lengths)).get()
    assert_allclose(found, reference(*arrays, False, None, lengths), atol=4e-3)


def test_a_query_whose_keys_all_have_the_least_float_averages_them(model):
    """That is how Hugging Face's models write a mask."""
    q, v = model.ones((2, 4), np.float16), model.asarray(np.float16([[1], [3]]))
    mask = model.asarray(np.float32([[0, 1], [1, 1]]) * np.finfo(np.float32).min)
    assert ops.attention(q, q, v, mask=mask).get().tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("heads", "options", "words"),
    [
        (3, {}, "whole number of heads"),
        (2, {"mask": np.ones((3, 2), bool)}, r"\(3, 2\).*does not broadcast.*\(2, 4, 3, 5\)"),
        (2, {"mask": np.ones(5, np.int32)}, "mask .*must be of bool or"),
        (2, {"lengths": np.ones(2, np.int64)}, "lengths .*must be of int32"),
        (2, {"lengths": np.ones(4, np.int32)}, "one for each sequence"),
    ],
)
def test_a_wrong_group_mask_or_length_is_refused(model, heads, options, words):
    q, k = model.zeros((2, 4, 3, 8), "e"), model.zeros((2, heads, 5, 8), "e")
    with pytest.raises(eddy.LaunchError, match=words):
        ops.attention(q, k, k, **{name: model.asarray(x) for name, x in options.items()})
