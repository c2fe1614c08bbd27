"""What each built-in function of OpenCL C 1.2 computes, as an expression in CUDA C++.

The arguments are `a`, `b`, `c` and so on. `T` is the scalar type of the first. Names that CUDA
does not have are in `include/eddy/opencl`.
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Each:
    """Applies to each component. A scalar among vectors is repeated. `result` is a scalar type."""

    expression: str
    result: str = "T"


@dataclass(frozen=True)
class Test:
    """True is 1 for scalars, and all ones in each component of a vector."""

    expression: str


@dataclass(frozen=True)
class Whole:
    """Takes its arguments as they are, and has its expression's type. `...` is all of them."""

    expression: str


Rule = Each | Test | Whole

_WORK_ITEMS = {
    "get_work_dim": Whole("dimensions()"),
    "get_global_size": Whole("along(a, gridDim, 1) * along(a, blockDim, 1)"),
    "get_global_id": Whole("along(a, globalIdx, 0) + (EDDY_GLOBAL_OFFSETS ? offset(a) : 0)"),
    "get_local_size": Whole("along(a, blockDim, 1)"),
    "get_local_id": Whole("along(a, threadIdx, 0)"),
    "get_num_groups": Whole("along(a, gridDim, 1)"),
    "get_group_id": Whole("along(a, blockIdx, 0)"),
    "get_global_offset": Whole("offset(a)"),
}

_SYNCHRONISATION = {
    "barrier": Whole("__syncthreads()"),
    **{f"{kind}mem_fence": Whole("fence(a)") for kind in ("", "read_", "write_")},
    "async_work_group_copy": Whole("copy_together(a, 1, b, 1, c), d"),
    "async_work_group_strided_copy": Whole("copy_strided(a, b, c, d), e"),
    "wait_group_events": Whole("__syncthreads()"),
    "prefetch": Whole("void()"),
}

_AS_IN_CUDA = """
    acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc exp exp2 exp10 expm1 fabs
    floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma
    trunc
"""
_AS_IN_CUDA_OF_TWO = """
    atan2 copysign fdim fmax fmin fmod frexp hypot ldexp modf nextafter pow remainder
"""
_FAST = {
    **{name: f"__{name}f(a)" for name in ("cos", "sin", "tan", "exp", "exp10")},
    **{name: f"{name}(a)" for name in ("exp2", "log", "log2", "log10", "rsqrt")},
    "sqrt": "fast::rough_sqrt(a)",
    "divide": "fp32::quotient(a, b)",
    "recip": "fp32::reciprocal(a)",
    "powr": "__powf(a, b)",
}
_MATH = {
    **{name: Each(f"{name}(a)") for name in _AS_IN_CUDA.split()},
    **{name: Each(f"{name}(a, b)") for name in _AS_IN_CUDA_OF_TWO.split()},
    **{f"{name}pi": Each(f"{name}(a) / T(M_PI)") for name in ("acos", "asin", "atan")},
    **{f"{kind}_{name}": Each(e) for name, e in _FAST.items() for kind in ("native", "half")},
    **{f"half_{name}": Each(f"fp32::{name}(a)") for name in ("cos", "sin", "tan")},
    "half_powr": Each("powr(a, b)"),
    "atan2pi": Each("atan2(a, b) / T(M_PI)"),
    "fma": Each("fma(a, b, c)"),
    "fract": Each("fract(a, b)"),
    "ilogb": Each("a != a ? INT_MAX : ilogb(a)", "int"),
    "lgamma_r": Each("*b = sign_of_gamma(a), lgamma(a)"),
    "mad": Each("a * b + c"),
    "maxmag": Each("fabs(a) > fabs(b) ? a : fabs(b) > fabs(a) ? b : fmax(a, b)"),
    "minmag": Each("fabs(a) < fabs(b) ? a : fabs(b) < fabs(a) ? b : fmin(a, b)"),
    "nan": Each("bits_as<Real<T>>(a | bits_as<T>(Real<T>(NAN)))", "Real<T>"),
    "pown": Each("pown(a, b)"),
    "powr": Each("powr(a, b)"),
    "remquo": Each("remainder_and_quotient<7>(a, b, c)"),
    "rootn": Each("rootn(a, b)"),
    "sincos": Each("({ T sine; sincos(a, &sine, b); sine; })"),
    "tanpi": Each("sinpi(a) / cospi(a)"),
}

_INTEGER = {
    "abs": Each("difference(a, T(0))", "Unsigned<T>"),
    "abs_diff": Each("difference(a, b)", "Unsigned<T>"),
    "add_sat": Each("__builtin_elementwise_add_sat(a, b)"),
    "sub_sat": Each("__builtin_elementwise_sub_sat(a, b)"),
    "hadd": Each("(a & b) + ((a ^ b) >> 1)"),
    "rhadd": Each("(a | b) - ((a ^ b) >> 1)"),
    "clz": Each("__builtin_clzg(Unsigned<T>(a), bits_of<T>)"),
    "popcount": Each("__builtin_popcountg(Unsigned<T>(a))"),
    "mul_hi": Each("Wide<T>(a) * b >> bits_of<T>"),
    "mad_hi": Each("(Wide<T>(a) * b >> bits_of<T>) + c"),
    "mad_sat": Each("saturate<T>(Wide<T>(a) * b + c)"),
    "rotate": Each("__builtin_elementwise_fshl(a, a, b)"),
    "upsample": Each("Wide<T>(a) << bits_of<T> | b", "Wide<T>"),
    # The language leaves wider operands open, and a whole multiplication is the cheapest.
    "mul24": Each("uint(a) * b"),
    "mad24": Each("uint(a) * b + c"),
}

_COMMON = {
    "min": Each("min(a, b)"),
    "max": Each("max(a, b)"),
    "clamp": Each("min(max(a, b), c)"),
    "degrees": Each("a * T(180 / M_PI)"),
    "radians": Each("a * T(M_PI / 180)"),
    "mix": Each("a + (b - a) * c"),
    "step": Each("b < a ? 0 : 1"),
    "smoothstep": Each("({ T t = min(max((c - a) / (b - a), T(0)), T(1)); t * t * (3 - 2 * t); })"),
    "sign": Each("a != a ? 0 : a == 0 ? a : copysign(T(1), a)"),
}

_GEOMETRIC = {
    "cross": Whole("cross(a, b)"),
    "dot": Whole("dot(a, b)"),
    "length": Whole("length(a)"),
    "distance": Whole("length(a - b)"),
    "normalize": Whole("normalize(a)"),
    "fast_length": Whole("sqrt(dot(a, a))"),
    "fast_distance": Whole("sqrt(dot(a - b, a - b))"),
    "fast_normalize": Whole("dot(a, a) == 0 ? a : a * rsqrt(dot(a, a))"),
}

_RELATIONAL: Mapping[str, Rule] = {
    "isequal": Test("a == b"),
    "isnotequal": Test("a != b"),
    "isgreater": Test("a > b"),
    "isgreaterequal": Test("a >= b"),
    "isless": Test("a < b"),
    "islessequal": Test("a <= b"),
    "islessgreater": Test("a < b || a > b"),
    "isordered": Test("a == a && b == b"),
    "isunordered": Test("a != a || b != b"),
    **{
        name: Test(f"__builtin_{name}(a)")
        for name in ("isfinite", "isinf", "isnan", "isnormal", "signbit")
    },
    "any": Whole("int(count_negative(a) > 0)"),
    "all": Whole("int(count_negative(~a) == 0)"),
    "bitselect": Each("bits_as<T>(Bits<T>(to_bits(a) & ~to_bits(c) | to_bits(b) & to_bits(c)))"),
    "select": Each("(is_vector ? to_bits(c) >> (bits_of<T> - 1) : c) ? b : a"),
    "shuffle": Whole("shuffle(a, a, b)"),
    "shuffle2": Whole("shuffle(a, b, c)"),
}

_ATOMICS = {
    **{
        name: f"atomic{name.title()}(a, b)"
        for name in ("add", "sub", "min", "max", "and", "or", "xor")
    },
    "xchg": "atomicExch(a, b)",
    "inc": "atomicAdd(a, 1)",
    "dec": "atomicAdd(a, -1)",
    "cmpxchg": "T(atomicCAS((Unsigned<T>*)a, b, c))",
}

_COMPONENTS = {"f": "float", "i": "int", "ui": "uint"}
_IMAGES = {
    **{
        f"{verb}_image{suffix}": Whole(f"{verb}_image<{component}>(...)")
        for verb in ("read", "write")
        for suffix, component in _COMPONENTS.items()
    },
    **{f"get_image_{x}": Whole(f"descriptor(a).{x}()") for x in ("width", "height", "depth")},
    "get_image_array_size": Whole("descriptor(a).depth()"),
    "get_image_dim": Whole("sides(a)"),
    "get_image_channel_order": Whole("channel_order(a)"),
    "get_image_channel_data_type": Whole("channel_type(a)"),
}

BUILTINS: Mapping[str, Rule] = {
    **_WORK_ITEMS,
    **_SYNCHRONISATION,
    **_MATH,
    **_INTEGER,
    **_COMMON,
    **_GEOMETRIC,
    **_RELATIONAL,
    **_IMAGES,
    **{f"{kind}_{name}": Whole(e) for name, e in _ATOMICS.items() for kind in ("atomic", "atom")},
}

FAMILIES: Mapping[str, Rule] = {
    r"convert_(?P<to>[a-z]+)\d*(?P<sat>_sat)?(?P<mode>_rt.)?": Each(
        "convert<{to}, {sat}, {mode}>(a)", "{to}"
    ),
    r"vload(?P<n>\d+)": Whole("load<{n}>(b + a * {n})"),
    r"vstore(?P<n>\d+)": Whole("store(a, c + b * {n})"),
    r"vload(?P<aligned>a)?_half(?P<n>\d*)": Whole("load<{n}>(b + a * half_step({n}, {aligned}))"),
    r"vstore(?P<aligned>a)?_half(?P<n>\d*)(?P<mode>_rt.)?": Whole(
        "store<{mode}>(a, c + b * half_step({n}, {aligned}))"
    ),
}
"""Functions whose names carry a type, a width or a rounding, by the pattern of those names."""
