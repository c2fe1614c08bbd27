"""Each table has GLSL expressions, and what NumPy makes of them. One shader computes them all."""

import numpy as np
import pytest

from verif.compiler.spirv.tools import compute_module, dispatch, glsl

pytestmark = pytest.mark.slow

THREADS = 32


def results(device, kind, expressions, operands, declarations=""):
    """`operands` are `a`, `b` and `c`, each a vector of four `kind` for each thread."""
    stores = "".join(f"y[{n}][i] = {kind}({each});\n" for n, each in enumerate(expressions))
    source = f"""
        layout(local_size_x = {THREADS}) in;
        layout(binding = 0) readonly buffer X {{ {kind} x[3][{THREADS}]; }};
        layout(binding = 1) buffer Y {{ {kind} y[][{THREADS}]; }};
        void main() {{
            uint i = gl_GlobalInvocationID.x;
            {kind} a = x[0][i], b = x[1][i], c = x[2][i];
            {declarations}
            {stores}
        }}"""
    out = np.zeros((len(expressions), THREADS, 4), operands.dtype)
    dispatch(device, glsl(source), {0: operands, 1: out})
    return out


def check_floats(device, table, operands, declarations=""):
    for (text, wanted), got in zip(
        table.items(), results(device, "vec4", table, operands, declarations), strict=True
    ):
        wanted = np.broadcast_to(wanted, got.shape)
        np.testing.assert_allclose(got, wanted, rtol=2e-4, atol=2e-5, err_msg=text)


def dot(a, b):
    return (a * b).sum(-1, keepdims=True)


def test_functions_of_floats_give_what_numpy_does(device, rng):
    operands = rng.uniform(-3, 3, (3, THREADS, 4)).astype(np.float32)
    operands[0, 0] = 0.5, 1.5, -2.5, 0
    a, b, c = operands.astype(np.float64)
    size, t = abs(b) + 0.1, np.clip((a + 1) / (abs(b) + 1), 0, 1)
    same = "sin cos tan sinh cosh tanh exp exp2 floor ceil trunc abs sign radians degrees"
    table = {
        **{f"{name}(a)": getattr(np, name)(a) for name in same.split()},
        **{f"{x}(abs(b) + 0.1)": getattr(np, x)(size) for x in ("log", "log2", "sqrt")},
        **{
            f"a{x}(a / 4)": getattr(np, f"arc{x}")(a / 4)
            for x in ("sin", "cos", "tan", "sinh", "tanh")
        },
        "acosh(abs(a) + 1.5)": np.arccosh(abs(a) + 1.5),
        "atan(a, b)": np.arctan2(a, b),
        "inversesqrt(abs(b) + 0.1)": size**-0.5,
        "pow(abs(b) + 0.1, a)": size**a,
        "pow(a, vec4(2))": a * a,
        "roundEven(a)": np.rint(a),
        "fract(a)": a % 1,
        "mod(a, b)": a % b,
        "mod(floor(a * 9) * 7, floor(abs(b) * 0.1) + 7)": 0,
        "-a * b + c / b - a": -a * b + c / b - a,
        "min(a, b) + 2 * max(a, c)": np.minimum(a, b) + 2 * np.maximum(a, c),
        "clamp(a, vec4(-1), abs(b))": np.clip(a, -1, abs(b)),
        "mix(a, b, c)": a * (1 - c) + b * c,
        "mix(a, b, lessThan(c, a))": np.where(c < a, b, a),
        "step(a, b)": b >= a,
        "smoothstep(vec4(-1), abs(b), a)": t * t * (3 - 2 * t),
        "fma(a, b, c)": a * b + c,
        "modf(a, whole)": np.modf(a)[0],
        "whole": np.modf(a)[1],
        "frexp(a, exponent)": np.frexp(a)[0],
        "exponent": np.frexp(a)[1],
        "ldexp(a, ivec4(b))": np.ldexp(a, b.astype(int)),
        "uvec4(abs(a) * 1e9)": abs(a) * 1e9 // 1,
        "a[i % 4]": a[np.arange(THREADS), np.arange(THREADS) % 4, None],
        "a.wzy, b.y": np.c_[a[:, :0:-1], b[:, 1]],
        "any(greaterThan(a, b)), all(greaterThan(a, b)), isnan(sqrt(b.x)), isinf(1 / a.w)": np.c_[
            (a > b).any(1), (a > b).all(1), b[:, 0] < 0, a[:, 3] == 0
        ],
    }
    check_floats(device, table, operands, "vec4 whole; ivec4 exponent;")


def test_geometry_and_matrices_give_what_numpy_does(device, rng):
    operands = rng.uniform(-1, 1, (3, THREADS, 4)).astype(np.float32)
    a, b, c = operands.astype(np.float64)
    unit_a, unit_b = (x / np.sqrt(dot(x, x)) for x in (a, b))
    cosine = dot(unit_a, unit_b)
    k = 1 - 1.1**2 * (1 - cosine**2)
    m = np.stack([a, b, c, a * b], -1) + 4 * np.eye(4)
    n = np.stack([b, c], -1)  # Four rows, two columns.

    def times(matrix, vector):
        return (matrix @ vector[..., None])[..., 0]

    table = {
        "length(a), distance(a, b), dot(a, c), length(a.x)": np.c_[
            np.sqrt(dot(a, a)), np.sqrt(dot(a - b, a - b)), dot(a, c), abs(a[:, 0])
        ],
        "normalize(a)": unit_a,
        "cross(a.xyz, b.xyz), 0": np.c_[np.cross(a[:, :3], b[:, :3]), np.zeros(THREADS)],
        "faceforward(a, b, c)": np.where(dot(c, b) < 0, a, -a),
        "reflect(a, b)": a - 2 * dot(a, b) * b,
        "refract(normalize(a), normalize(b), 1.1)": (k >= 0)
        * (1.1 * unit_a - (1.1 * cosine + np.sqrt(abs(k))) * unit_b),
        "m * c": times(m, c),
        "c * m": times(m.mT, c),
        "(m * n * 3)[1]": 3 * (m @ n)[..., 1],
        "n * a.xy": times(n, a[:, :2]),
        "transpose(n) * a, a * n": np.tile(times(n.mT, a), 2),
        "outerProduct(a, b.xy)[1]": a * b[:, 1:2],
        "inverse(m) * a": times(np.linalg.inv(m), a),
        "inverse(mat3(m)) * a.xyz, (inverse(mat2(m)) * a.xy).y": np.c_[
            times(np.linalg.inv(m[:, :3, :3]), a[:, :3]),
            times(np.linalg.inv(m[:, :2, :2]), a[:, :2])[:, 1],
        ],
        "determinant(m), determinant(mat3(m)), determinant(mat2(m)), m[0][0]": np.stack(
            [np.linalg.det(m[:, :side, :side]) for side in (4, 3, 2, 1)], -1
        ),
    }
    check_floats(
        device, table, operands, "mat4 m = mat4(a, b, c, a * b) + mat4(4); mat2x4 n = mat2x4(b, c);"
    )


def test_integers_and_bits_give_what_python_does(device, rng):
    operands = rng.integers(0, 2**32, (3, THREADS, 4), np.uint32)
    operands[0, 0] = 0, 1, 2**31, 2**32 - 1
    operands[1, 1:] >>= rng.integers(0, 24, (THREADS - 1, 4), np.uint32)
    operands[1, ::2] *= np.uint32(2**32 - 1)
    a, b, c = operands.astype(object)
    sa, sb, sc = operands.view(np.int32).astype(object)
    each, offset, count = np.vectorize, c[:, :1] % 16, c[:, 1:2] % 17
    mask, field = (1 << count) - 1 << offset, (a >> offset) % (1 << count)
    table = {
        "a + b * c - ~a": a + b * c - ~a,
        "a / b": a // b,
        "a % b": a % b,
        "sa / sb": abs(sa) // abs(sb) * np.sign(sa * sb),
        "sa % sb": sa % sb,
        "a << c % 32 ^ a >> b % 32": a << c % 32 ^ a >> b % 32,
        "sa >> c % 32 | b & c": sa >> c % 32 | b & c,
        "abs(sa) + sign(-sb)": abs(sa) + np.sign(-sb),
        "min(sa, sb) ^ max(sa, sc)": np.minimum(sa, sb) ^ np.maximum(sa, sc),
        "min(a, b) ^ max(a, c)": np.minimum(a, b) ^ np.maximum(a, c),
        "clamp(sa >> 27, -3, 5) * 64 + ivec4(clamp(a >> 27, 3, 9))": np.clip(sa >> 27, -3, 5) * 64
        + np.clip(a >> 27, 3, 9),
        "lessThan(sa, sb)": sa < sb,
        "greaterThanEqual(a, b)": a >= b,
        "bitCount(a)": each(int.bit_count)(a),
        "bitfieldReverse(a)": each(lambda x: int(f"{x:032b}"[::-1], 2))(a),
        "findLSB(a)": each(int.bit_length)(a & -a) - 1,
        "findMSB(a)": each(int.bit_length)(a) - 1,
        "findMSB(sa)": each(int.bit_length)(np.maximum(sa, ~sa)) - 1,
        "bitfieldInsert(a, b, offset, count)": a & ~mask | b << offset & mask,
        "bitfieldInsert(a, b, 0, int(i >> 8) + 32)": b,
        "bitfieldExtract(a, offset, count)": field,
        "bitfieldExtract(sa, offset, count)": field - (2 * field & 1 << count),
        "uaddCarry(a, c, high) ^ high": (a + c) ^ (a + c) >> 32,
        "usubBorrow(a, c, high) ^ high": (a - c) ^ (a < c),
        "(umulExtended(a, c, high, low), high ^ low)": a * c >> 32 ^ a * c,
        "(imulExtended(sa, sc, sb, sc), sb)": sa * sc >> 32,
    }
    declarations = """ivec4 sa = ivec4(a), sb = ivec4(b), sc = ivec4(c); uvec4 high, low;
        int offset = int(c.x % 16), count = int(c.y % 17);"""
    out = results(device, "uvec4", table, operands, declarations)
    for (text, wanted), got in zip(table.items(), out, strict=True):
        assert got.tolist() == (wanted.astype(object) % 2**32).tolist(), text


def test_packing_rounds_and_clamps_as_numpy_does(device, rng):
    operands = rng.uniform(-1.2, 1.2, (3, THREADS, 4)).astype(np.float32)
    a = operands[0]
    codes = {
        "Unorm4x8(f)": (np.rint(a.clip(0, 1) * 255).astype(np.uint8), 255),
        "Snorm4x8(f)": (np.rint(a.clip(-1, 1) * 127).astype(np.int8), 127),
        "Unorm2x16(f.xy)": (np.rint(a[:, :2].clip(0, 1) * 65535).astype(np.uint16), 65535),
        "Snorm2x16(f.xy)": (np.rint(a[:, :2].clip(-1, 1) * 32767).astype(np.int16), 32767),
        "Half2x16(f.xy)": (a[:, :2].astype(np.float16), 1),
    }
    packed = [f"pack{x}" for x in codes]
    back = [f"floatBitsToUint(unpack{x[: x.index('(')]}(pack{x}).xyxy)" for x in codes]
    declarations = "vec4 f = uintBitsToFloat(a);"
    out = results(device, "uvec4", packed + back, operands.view(np.uint32), declarations)
    for n, (code, one) in enumerate(codes.values()):
        assert out[n, :, 0].tobytes() == code.tobytes()
        np.testing.assert_allclose(out[5 + n, :, :2].view(np.float32), code[:, :2] / one, 1e-6)


def test_precise_arithmetic_is_not_fused(device, rng):
    operands = rng.uniform(1, 2, (3, THREADS, 4)).astype(np.float32)
    operands[2] = operands[0] * operands[1]
    assert not results(device, "vec4", ["p"], operands, "precise vec4 p = a * b - c;").any()


def test_instructions_that_glsl_has_no_word_for(device):
    """Each case is an instruction's text, its result's type, and its result."""
    cases = {
        "OpSRem %uint %minus7 %u3": -1,
        "OpFRem %float %minus_half7 %two": np.float32(-1.5),
        "OpQuantizeToF16 %float %third": np.float32(np.float16(1 / 3)),
        "OpQuantizeToF16 %float %tiny": 0,
        "OpFUnordLessThan %bool %nan %two": 1,
        "OpFOrdNotEqual %bool %nan %two": 0,
        "OpFUnordEqual %bool %nan %two": 1,
        "OpVectorExtractDynamic %uint %changed %u1": 3,
        "OpVectorExtractDynamic %uint %changed %u0": 1,
    }
    body = "%changed = OpVectorInsertDynamic %pair %one_two %u3 %u1\n"
    for n, text in enumerate(cases):
        word = f"OpSelect %uint %r{n} %u1 %u0" if "%bool" in text else f"OpBitcast %uint %r{n}"
        body += f"""%r{n} = {text} %w{n} = {word}
            %p{n} = OpAccessChain %to_word %out %u0 %n{n} OpStore %p{n} %w{n}\n"""
    declarations = """%minus7 = OpConstant %uint 0xFFFFFFF9
        %minus_half7 = OpConstant %float -3.5  %two = OpConstant %float 2
        %third = OpConstant %float 0.33333334  %tiny = OpConstant %float 1e-6
        %nan = OpConstant %float 0x1.8p+128
        %pair = OpTypeVector %uint 2  %one_two = OpConstantComposite %pair %u1 %u2
    """ + " ".join(f"%n{n} = OpConstant %uint {n}" for n in range(len(cases)))
    out = np.zeros(len(cases), np.int32)
    dispatch(device, compute_module(declarations, body), {0: out})
    assert out.tolist() == [x if isinstance(x, int) else x.view(np.int32) for x in cases.values()]
