"""`eddy.texture` and CUDA's texture functions, against NumPy and SciPy."""

import gc
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import eddy
from eddy import texture as tx
from eddy.host.cuda.declarations import NUMBERS

CONFIG = eddy.Config.preset("tiny", lanes=32, texture_width=1)
COUNT = 32
KINDS = {"i": 0, "u": 1, "f": 2}
MODES = {"grid-wrap": 0, "nearest": 1, "reflect": 2, "grid-constant": 3}
"""SciPy's name for each address mode."""


@pytest.fixture(scope="module")
def gpu():
    with eddy.Device("model", CONFIG) as device:
        yield device


@pytest.fixture(scope="module")
def kernels(gpu):
    return gpu.compile(Path(__file__).with_name("textures.cu"))


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


@pytest.fixture
def look_up(gpu, kernels):
    """`places` has a row for each thread, with x first."""

    def look_up(name, texture, places, dtype=np.float32, components=1):
        padded = np.zeros((len(places), 4), np.float32)
        padded[:, : places.shape[1]] = places
        out = gpu.empty((len(places), components), dtype)
        kernels.get_function(name)(1, len(places), (out, gpu.asarray(padded), texture))
        return out.get().squeeze()

    return look_up


def channels(dtype, count=1):
    dtype = np.dtype(dtype)
    bits = [8 * dtype.itemsize * (n < count) for n in range(4)]
    return tx.ChannelFormatDescriptor(*bits, KINDS[dtype.kind])


def in_array(gpu, data, count=1, flags=0, extent=None):
    extent = extent or data.shape[: data.ndim - (count > 1)][::-1]
    array = tx.CUDAarray(channels(data.dtype, count), *extent, flags=flags, device=gpu)
    array.copy_from(data)
    return tx.ResourceDescriptor(tx.cudaResourceTypeArray, cuArr=array)


def in_row(gpu, data, count=1):
    array, texel = gpu.asarray(data), channels(data.dtype, count)
    return tx.ResourceDescriptor(tx.cudaResourceTypeLinear, None, array, texel, data.nbytes)


def texture_of(resource, *how, **more):
    return tx.TextureObject(resource, tx.TextureDescriptor(*how, **more))


@pytest.mark.parametrize("linear", [0, 1])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("name", "shape"), [("line", (8,)), ("plane", (4, 8)), ("volume", (2, 8, 4))]
)
def test_samples_are_scipys_interpolation(gpu, look_up, rng, name, shape, mode, linear):
    data, sides = rng.random(shape, np.float32), np.array(shape[::-1])
    # Odd multiples of 1/256 of a texel: the filter's weights are exact, and no place is on an edge.
    places = (2 * rng.integers(-128 * sides, 256 * sides, (COUNT, len(shape))) + 1) / 256
    how = {"borderColors": [0.25], "normalizedCoords": 1}
    texture = texture_of(in_array(gpu, data), [MODES[mode]] * 3, linear, **how)
    wanted = ndimage.map_coordinates(data, places.T[::-1] - 0.5, order=linear, mode=mode, cval=0.25)
    np.testing.assert_allclose(look_up(name, texture, places / sides), wanted, atol=1e-6)


@pytest.mark.parametrize(("name", "shape"), [("lines", (3, 5)), ("planes", (3, 4, 5))])
def test_layers_are_not_blended_and_their_number_is_clamped(gpu, look_up, rng, name, shape):
    data, layers = rng.random(shape, np.float32), rng.integers(-1, 5, COUNT)
    places = rng.integers(0, 20, (COUNT, len(shape) - 1)) / 4
    array = in_array(gpu, data, flags=tx.cudaArrayLayered, extent=(5, 4 * (name == "planes"), 3))
    coordinates = [layers.clip(0, 2), *(places.T[::-1] - 0.5)]
    wanted = ndimage.map_coordinates(data, coordinates, order=1, mode="nearest")
    found = look_up(name, texture_of(array, filterMode=1), np.c_[places, layers])
    np.testing.assert_allclose(found, wanted, atol=1e-6)


@pytest.mark.parametrize(("name", "cubes"), [("cube", 1), ("cubes", 2)])
def test_a_direction_finds_the_face_that_the_programming_guide_gives(
    gpu, look_up, rng, name, cubes
):
    data, cube = rng.random((6 * cubes, 4, 4), np.float32), rng.integers(0, cubes, COUNT)
    face, (row, column) = np.arange(COUNT) % 6, rng.integers(0, 4, (2, COUNT))
    s, t, m = (column + 0.5) / 2 - 1, (row + 0.5) / 2 - 1, np.ones(COUNT)
    towards = np.array([(m, -t, -s), (-m, -t, s), (s, m, t), (s, -m, -t), (s, -t, m), (-s, -t, -m)])
    places = np.c_[3 * towards[face, :, np.arange(COUNT)], cube]
    texture = texture_of(in_array(gpu, data, flags=tx.cudaArrayCubemap | (cubes > 1)))
    np.testing.assert_array_equal(
        look_up(name, texture, places), data[6 * cube + face, row, column]
    )


@pytest.mark.parametrize("linear", [0, 1])
def test_a_gather_gives_a_component_of_the_four_texels_round_a_place(gpu, look_up, rng, linear):
    data, component = rng.random((5, 7, 4), np.float32), rng.integers(0, 4, COUNT)
    x, y = rng.integers(-8, 8, (2, COUNT))
    array = in_array(gpu, data, 4, tx.cudaArrayTextureGather)
    texture = texture_of(array, [tx.cudaAddressModeWrap] * 2, linear, normalizedCoords=1)
    found = look_up("gather", texture, np.c_[(x + 0.7) / 7, (y + 1.3) / 5, component], components=4)
    corners = (0, 1), (1, 1), (1, 0), (0, 0)
    wanted = [data[(y + down) % 5, (x + right) % 7, component] for right, down in corners]
    np.testing.assert_array_equal(found.T, wanted)


@pytest.mark.parametrize(
    ("dtype", "count"),
    [("i1", 4), ("u1", 2), ("i2", 1), ("u2", 4), ("i4", 2), ("u4", 1), ("f2", 2), ("f4", 4)],
)
def test_a_fetch_gives_each_type_unchanged_and_zero_outside(gpu, look_up, rng, dtype, count):
    dtype = np.dtype(dtype)
    data = np.frombuffer(rng.bytes(30 * count * dtype.itemsize), dtype).reshape(30, count)
    data = np.nan_to_num(data)
    texture = texture_of(in_row(gpu, data, count), borderColors=[1] * 4)
    found = look_up(f"fetch_{dtype}", texture, np.arange(-1, 31)[:, None], dtype, count)
    np.testing.assert_array_equal(found, np.pad(data, [(1, 1), (0, 0)]).squeeze())


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "f2"])
def test_small_integers_are_normalised_and_halves_become_floats(gpu, look_up, rng, dtype):
    data = rng.integers(-128, 128, (COUNT, 4)).astype(dtype)
    texture = texture_of(in_row(gpu, data, 4), readMode=tx.cudaReadModeNormalizedFloat)
    wanted = data if dtype == "f2" else np.maximum(data / np.iinfo(dtype).max, -1)
    found = look_up("fetch_float32", texture, np.arange(COUNT)[:, None], components=4)
    np.testing.assert_allclose(found, wanted, rtol=2e-7)


def test_srgb_is_decoded_but_for_alpha(gpu, look_up, rng):
    data = rng.integers(11, 256, (COUNT, 4), np.uint8)
    texture = texture_of(in_row(gpu, data, 4), readMode=tx.cudaReadModeNormalizedFloat, sRGB=1)
    found = look_up("fetch_float32", texture, np.arange(COUNT)[:, None], components=4)
    wanted = np.c_[((data[:, :3] / 255 + 0.055) / 1.055) ** 2.4, data[:, 3] / 255]
    np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_pitched_memory_is_a_part_of_a_device_array_and_follows_it(gpu, look_up, rng):
    data, whole = rng.random((6, 10), np.float32), gpu.zeros((6, 10), np.float32)
    sides = {"width": 5, "height": 4, "pitchInBytes": 40}
    resource = tx.ResourceDescriptor(3, arr=whole[1:5, 2:7], chDesc=channels("f4"), **sides)
    texture, places = texture_of(resource), rng.integers(-2, 8, (COUNT, 2))
    whole.set(data)
    wanted = data[1:5, 2:7][places[:, 1].clip(0, 3), places[:, 0].clip(0, 4)]
    np.testing.assert_array_equal(look_up("plane", texture, places + 0.5), wanted)
    assert resource.get_resource_desc()["pitch2D"]["devPtr"] == whole.ptr + 48


def test_an_array_is_copied_from_and_to_either_side_in_a_streams_order(gpu, rng):
    data, stream = rng.integers(0, 999, (2, 3, 10), np.int16), eddy.Stream()
    array = tx.CUDAarray(channels("i2", 2), 5, 3, 2, device=gpu)
    there, back = gpu.zeros((2, 3, 5, 2), np.int16), np.zeros_like(data)
    array.copy_from(gpu.asarray(data), stream)
    array.copy_to(there, stream)
    array.copy_from(data[::-1], stream)
    array.copy_to(back, stream)
    assert (there.get().reshape(data.shape) == data).all() and (back == data[::-1]).all()


@pytest.fixture
def move(gpu, kernels):
    """Gives what a volume of 2 x 3 x 4 numbers has become. A place is x in bytes, y and z."""

    def move(source, to, mode):
        resource = in_array(gpu, data := np.arange(24, dtype=np.int16).reshape(2, 3, 4))
        places = np.int32(source), np.int32(to)
        mode = NUMBERS[f"cudaBoundaryMode{mode}"]
        kernels.get_function("move")(1, 1, (tx.SurfaceObject(resource), *places, mode))
        resource.cuArr.copy_to(after := np.empty_like(data))
        return {int(at): int(after.flat[at]) for at in np.flatnonzero(after != data)}

    return move


def test_a_surface_counts_bytes_and_has_three_boundary_modes(move):
    assert move((6, 2, 1), (2, 1, 0), "Trap") == {5: 24}
    assert move((8, -1, 5), (-2, 3, 0), "Clamp") == {8: 16}
    assert move((8, 0, 0), (6, 0, 0), "Zero") == {3: 1}
    for outside in (8, 0, 0), (-2, 0, 0), (0, 3, 0), (0, -1, 1), (0, 0, 2):
        assert move((0, 1, 0), outside, "Zero") == {}
        with pytest.raises(eddy.KernelFault, match=r"(?s)outside a surface.*surf3Dwrite"):
            move((0, 0, 0), outside, "Trap")


def test_an_object_keeps_its_texels_until_its_launch_is_over(gpu, kernels):
    out, stream = gpu.zeros(3, np.float32), eddy.Stream()
    texture = texture_of(in_row(gpu, np.float32([1, 2, 3])))
    kernels.get_function("total")(1, 1, (out, texture, 3), stream=stream)
    del texture
    gc.collect()
    with eddy.Stream():
        texture_of(in_row(gpu, np.float32([7, 7, 7])))
    assert out.get().tolist() == [1, 2, 3]


def test_handles_in_an_array_work_as_long_as_their_objects_live(gpu, kernels):
    textures = [texture_of(in_array(gpu, np.float32([n]))) for n in range(4)]
    out, table = gpu.zeros(4, np.float32), gpu.asarray(np.uint64([each.ptr for each in textures]))
    kernels.get_function("from_table")(1, 4, (out, table))
    assert out.get().tolist() == [0, 1, 2, 3]
    del textures[2]
    with pytest.raises(eddy.KernelFault, match=r"(?s)bad texture.*thread \(2, 0, 0\)"):
        kernels.get_function("from_table")(1, 4, (out, table))


def test_a_handle_that_is_no_texture_is_a_fault(gpu, look_up):
    surface = tx.SurfaceObject(in_array(gpu, np.float32([1])))
    for handle in 0, 1, 2**64 - 1, gpu.zeros(64).ptr, surface:
        with pytest.raises(eddy.KernelFault, match=r"(?s)null, destroyed.*textures\.cu:11"):
            look_up("line", handle, np.zeros((1, 1)))


def test_the_check_of_a_handle_is_not_in_the_loop(gpu, kernels):
    texture, out = texture_of(in_row(gpu, np.zeros(9, np.float32))), gpu.zeros(9, np.float32)
    short, long = (kernels.get_function("total")(1, 1, (out, texture, n)) for n in (1, 9))
    # A fetch, a store, two steps and a branch.
    assert long.counters["instructions"] - short.counters["instructions"] <= 8 * 5


def test_a_reference_faults_until_it_is_bound_and_then_stays_bound(gpu, kernels):
    out, data = gpu.zeros(2, np.float32), np.uint8([[0, 0], [51, 255]])
    with pytest.raises(eddy.KernelFault, match="not bound"):
        kernels.get_function("from_reference")(1, 2, (out,))
    how = tx.TextureDescriptor(readMode=tx.cudaReadModeNormalizedFloat)
    tx.TextureReference(kernels.get_texref("picture"), in_array(gpu, data), how)
    kernels.get_function("from_reference")(1, 2, (out,))
    assert out.get().tolist() == pytest.approx([0.2, 1])
    with pytest.raises(eddy.CompileError, match="'no_texture' is no texture"):
        kernels.get_texref("no_texture")


def test_an_object_is_refused_for_another_parameter_and_on_another_device(gpu, kernels):
    out, total = gpu.zeros(1, np.float32), kernels.get_function("total")
    with pytest.raises(eddy.LaunchError, match=r"argument 3 .* only a cudaTextureObject_t"):
        total(1, 1, (out, 0, texture_of(in_row(gpu, np.float32([1])))))
    with eddy.Device("model", CONFIG) as other, pytest.raises(eddy.LaunchError, match="another"):
        total(1, 1, (out, texture_of(in_row(other, np.float32([1]))), 1))


FLOAT = tx.ChannelFormatDescriptor(32, 0, 0, 0, tx.cudaChannelFormatKindFloat)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda _: tx.CUDAarray(channels("f4", 3), 4), "1, 2 or 4 channels alike"),
        (lambda _: tx.CUDAarray(channels("f8"), 4), "floats of 16 or 32"),
        (lambda _: tx.CUDAarray(tx.ChannelFormatDescriptor(8, 16, 0, 0, 0), 4), "alike"),
        (lambda _: tx.CUDAarray(FLOAT, 0), "width at least 1"),
        (lambda _: tx.CUDAarray(FLOAT, 32769), "at most 32,768"),
        (lambda _: tx.CUDAarray(FLOAT, 4, 0, 4), "a volume has a height"),
        (lambda _: tx.CUDAarray(FLOAT, 4, 5, 6, tx.cudaArrayCubemap), "square faces"),
        (lambda _: tx.CUDAarray(FLOAT, 4.0), "width must be an integer"),
        (lambda _: tx.CUDAarray(FLOAT, 32768, 32768), "out of device memory"),
        (lambda _: tx.CUDAarray(FLOAT, 4).copy_from(np.zeros(5, "f4")), "shape mismatch"),
        (lambda _: tx.CUDAarray(FLOAT, 4).copy_to(np.zeros(4)), "has float32, not float64"),
        (lambda _: tx.ResourceDescriptor(tx.cudaResourceTypeArray), "cuArr must be a CUDAarray"),
        (lambda gpu: tx.ResourceDescriptor(2, None, gpu.zeros(1), FLOAT, 12), "has 8 bytes"),
        (lambda gpu: tx.ResourceDescriptor(3, None, gpu.zeros(4), FLOAT, 0, 2, 2, 4), "less than"),
        (lambda gpu: tx.ResourceDescriptor(3, None, gpu.zeros(4), FLOAT, 0, 2, 5, 8), "take 40"),
        (lambda gpu: texture_of(in_array(gpu, np.uint8([1])), filterMode=1), "integers cannot"),
        (lambda gpu: texture_of(in_array(gpu, np.uint8([1])), [4]), "address modes 0 to 3"),
        (lambda gpu: tx.SurfaceObject(in_row(gpu, np.uint8([1]))), "made of a CUDA array"),
        (lambda _: tx.TextureDescriptor([0] * 4), "up to 3 numbers"),
    ],
)
def test_what_cuda_refuses_is_an_error_that_names_the_cause(gpu, attempt, cause):
    with pytest.raises(eddy.LaunchError, match=cause):
        attempt(gpu)


def test_a_gpu_with_no_texture_unit_names_the_setting():
    with eddy.Device("model", "tiny") as device:
        with pytest.raises(eddy.ConfigError, match="texture_width"):
            tx.CUDAarray(FLOAT, 4)
        with pytest.raises(eddy.CompileError, match="texture_width"):
            device.compile("__global__ void k(int* p, long t) { *p = tex2D<int>(t, 1, 1); }")


def test_the_constants_are_those_of_the_headers():
    ours = {name: value for name, value in vars(tx.runtime).items() if name.startswith("cuda")}
    assert len(ours) > 20 and ours.items() <= NUMBERS.items()
