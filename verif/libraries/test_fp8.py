"""cuda_fp8.h against ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest

SOURCE = """
#include <cuda_fp8.h>
__global__ void narrow(const float* x, unsigned char* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[3 * i] = __nv_cvt_float_to_fp8(x[i], __NV_NOSAT, KIND);
    out[3 * i + 1] = __nv_cvt_double_to_fp8(x[i], __NV_NOSAT, KIND);
    out[3 * i + 2] = ONE(x[i]).__x;
}
__global__ void widen(const FOUR* codes, float4* out) {
    out[threadIdx.x] = float4(codes[threadIdx.x]);
}
__global__ void others(float* out) {
    float2 pair = float2(TWO(__floats2half2_rn(1.5f, -3)));
    out[0] = pair.x, out[1] = pair.y, out[2] = (signed char)ONE(384);
    out[3] = float(ONE(half(0.5f)));
    out[4] = float4(FOUR(make_float4(1, 2, 3, 4))).z;
    out[5] = __nv_bfloat16(ONE(__nv_bfloat16(6.f)));
    out[6] = float(ONE(1 + ULP / 2 + 1e-12));  // Rounded to a float first, this would be a tie.
}"""


@pytest.mark.parametrize(
    ("name", "dtype"), [("e4m3", ml_dtypes.float8_e4m3fn), ("e5m2", ml_dtypes.float8_e5m2)]
)
def test_every_code_and_every_tie_converts_as_in_ml_dtypes(gpu, run, name, dtype):
    info = ml_dtypes.finfo(dtype)
    macros = {"ONE": "", "TWO": "x2", "FOUR": "x4"}
    options = [f"-D{macro}=__nv_fp8{width}_{name}" for macro, width in macros.items()]
    options += [f"-DKIND=__NV_{name.upper()}", f"-DULP={float(info.eps)}"]
    module, codes = gpu.compile(SOURCE, options=options), np.arange(256, dtype=np.uint8)
    run(module, codes.view(np.uint32), wide := np.zeros(256, np.float32), block=64, name="widen")
    np.testing.assert_array_equal(wide, codes.view(dtype).astype(np.float32))

    # Every bfloat16, among which are the ties, and the floats on either side of each.
    x = (np.arange(1 << 16, dtype=np.uint32)[:, None] << 16) + np.uint32([0, 1, 2**32 - 1])
    x, out = x.ravel().view(np.float32), np.zeros((x.size, 3), np.uint8)
    run(module, x, out, grid=x.size // 256, block=256, name="narrow")
    with np.errstate(all="ignore"):
        expected = np.stack([x, x, x.clip(-float(info.max), float(info.max))], 1).astype(dtype)
        is_nan = np.isnan(expected)
        assert (np.isnan(out.view(dtype)) == is_nan).all()
    assert (out == expected.view(np.uint8))[~is_nan].all()

    run(module, out := np.zeros(7, np.float32), name="others")
    assert out.tolist() == [1.5, -3, 127, 0.5, 3, 6, 1 + float(info.eps)]
