"""cuBLAS's calls. Each checks its arguments, and describes its matrices to `blas`."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import numpy as np

from eddy.base.dtypes import to_dtype
from eddy.runtime import DeviceArray

from ..state import State
from ..table import API
from . import blas
from .calls import Handle, Library, Refused
from .strided import ONE, ZERO, Dtype, Scalar, Strided, combine, wide_type


class Status(IntEnum):
    SUCCESS = 0
    NOT_INITIALIZED = 1
    ALLOC_FAILED = 3
    INVALID_VALUE = 7
    ARCH_MISMATCH = 8
    MAPPING_ERROR = 11
    EXECUTION_FAILED = 13
    INTERNAL_ERROR = 14
    NOT_SUPPORTED = 15
    LICENSE_ERROR = 16


_F16, _BF16, _F32, _F64, _I8, _I32 = "float16", "bfloat16", "float32", "float64", "int8", "int32"
_OTHER = "another type"
_DATA_TYPES = {0: _F32, 1: _F64, 2: _F16, 3: _I8, 10: _I32, 14: _BF16}
_FAST = (74, 75, 77)
"""The compute types that let `float` operands be rounded."""
_COMPUTE_TYPES = _DATA_TYPES | dict.fromkeys((68, 69, *_FAST), _F32)
_COMPUTE_TYPES |= {64: _F16, 65: _F16, 70: _F64, 71: _F64, 72: _I32, 73: _I32}
_PRODUCTS = {
    *((each, each, each) for each in (_F16, _F32, _F64)),
    *((each, result, _F32) for each in (_F16, _BF16) for result in (each, _F32)),
    *((_I8, each, each) for each in (_I32, _F32)),
}
"""The types of A and B, of C, and of alpha and beta."""
_TF32_MATH, _MATH_FLAGS = 3, 16
_Handler = Callable[..., None]


class Session(Handle):
    """With a `pointer_mode` of 1, scalars and results are in device memory."""

    pointer_mode: int = 0
    math_mode: int = 0

    def scalar(self, pointer: int, dtype: Dtype) -> Scalar:
        if self.pointer_mode:
            return Scalar(1, self.array(pointer, 1, dtype))
        data = self.state.memory.read(pointer, dtype.itemsize)
        return Scalar(np.frombuffer(data, dtype).item())

    def vector(self, pointer: int, dtype: Dtype, n: int, step: int) -> Strided:
        """With a negative `step`, it starts at its far end."""
        span = (n - 1) * abs(step)
        data = self.array(pointer, span + 1, dtype)
        return Strided(data, dtype, (1, n, 1), (0, step, 1), span * (step < 0))

    def matrices(
        self,
        given: "Operand",
        rows: int,
        columns: int,
        operation: int = 0,
        count: int = 1,
        is_read: bool = True,
    ) -> Strided:
        """`rows` and `columns` are those after the `operation`."""
        _require(operation in (0, 1, 2), f"{operation} is no cublasOperation_t")
        _require(min(rows, columns, count) >= 0, f"a size of {min(rows, columns, count)}")
        height, width = (columns, rows) if operation else (rows, columns)
        _require(given.leading >= max(height, 1), f"{height} rows, {given.leading} elements apart")
        step, dtype = given.step or 0, given.dtype
        _require(step >= 0, f"a stride of {step}")
        if not (height and width and count and is_read):
            data = self.gpu.empty(0, dtype)
        elif given.step is None:
            data = self.array(given.pointer, count, np.dtype(np.uint64))
        else:
            span = (count - 1) * step + (width - 1) * given.leading + height
            data = self.array(given.pointer, span, dtype)
        strides = (step, 1, given.leading)
        stored = Strided(data, dtype, (count, height, width), strides, listed=given.step is None)
        return stored.transposed(bool(operation))

    def answer(self, place: int, dtype: Dtype, work: Callable[[], DeviceArray] | None) -> None:
        """Stores what `work` gives, or else zero. The host waits unless it goes to the device."""
        out = self.array(place, 1, dtype) if self.pointer_mode else self.gpu.empty(1, dtype)
        target = Strided.of(out, (1, 1, 1))
        if work:
            self.run(lambda: combine(target, ONE, Strided.of(work(), (1, 1, 1))))
        else:
            self.run(partial(combine, target, ZERO, target))
        if not self.pointer_mode:
            self.give_to_host(place, out)


@dataclass(frozen=True)
class Operand:
    """A batch has a matrix every `step` elements, or with no `step`, an array of pointers."""

    pointer: int
    dtype: Dtype
    leading: int
    step: int | None = 0


LIBRARY = Library(
    "cublas",
    Session,
    no_handle=Status.NOT_INITIALIZED,
    no_memory=Status.ALLOC_FAILED,
    bad_value=Status.INVALID_VALUE,
    failed=Status.EXECUTION_FAILED,
)


def _require(condition: bool, given: str) -> None:
    if not condition:
        raise Refused(Status.INVALID_VALUE, f"it cannot take {given}")


@LIBRARY.function("Create(void* place)")
def create(state: State, place: int) -> None:
    LIBRARY.open(Session(state), place)


LIBRARY.method("Destroy()")(LIBRARY.close)
LIBRARY.method("SetStream(void* stream)")(Handle.set_stream)
LIBRARY.method("SetWorkspace(void* unused, size_t bytes)")(lambda *unused: None)


@LIBRARY.method("SetPointerMode(int mode)")
def set_pointer_mode(session: Session, mode: int) -> None:
    _require(mode in (0, 1), f"the pointer mode {mode}")
    session.pointer_mode = mode


@LIBRARY.method("SetMathMode(int mode)")
def set_math_mode(session: Session, mode: int) -> None:
    _require(mode & ~_MATH_FLAGS in range(4), f"the math mode {mode}")
    session.math_mode = mode


def _getter(name: str, layout: str, read: Callable[[Session], int]) -> None:
    @LIBRARY.method(f"Get{name}(void* place)")
    def get(session: Session, place: int) -> None:
        session.state.memory.pack(layout, place, read(session))


_getter("Version", "i", lambda session: 120000)
_getter("Stream", "P", lambda session: session.stream)
_getter("PointerMode", "i", lambda session: session.pointer_mode)
_getter("MathMode", "i", lambda session: session.math_mode)


@API.call("const char* cublasGetStatusName(int status)")
@API.call("const char* cublasGetStatusString(int status)")
def status_name(state: State, status: int) -> int:
    names = {each.value: f"CUBLAS_STATUS_{each.name}" for each in Status}
    return state.memory.constant(names.get(status, "no status of cuBLAS"))


def _gemm(session: Session, given: dict[str, int]) -> None:
    """Every form of it. `given` has the arguments by name, and a typed form's types too."""
    a_type, b_type, c_type = (_DATA_TYPES.get(given[f"{name}_type"], _OTHER) for name in "abc")
    scalars = _COMPUTE_TYPES.get(given["compute"], _OTHER)
    if b_type != a_type or (a_type, c_type, scalars) not in _PRODUCTS:
        what = f"A of {a_type}, B of {b_type} and C of {c_type}, computed in {scalars}"
        raise Refused(Status.NOT_SUPPORTED, f"Eddy does not multiply {what}")
    m, n, k, count = given["m"], given["n"], given["k"], given.get("count", 1)
    alpha, beta = (session.scalar(given[name], to_dtype(scalars)) for name in ("alpha", "beta"))

    def operand(name: str, rows: int, columns: int) -> Strided:
        step = given.get(f"{name}_step", None if "count" in given else 0)
        dtype = to_dtype(_DATA_TYPES[given[f"{name}_type"]])
        operation = given.get(f"trans{name}", 0)
        described = Operand(given[name], dtype, given[f"ld{name}"], step)
        is_read = name == "c" or bool(alpha != ZERO and m and n)
        return session.matrices(described, rows, columns, operation, count, is_read)

    a, b, c = operand("a", m, k), operand("b", k, n), operand("c", m, n)
    tf32 = given["compute"] in _FAST or session.math_mode & ~_MATH_FLAGS == _TF32_MATH
    if m and n and count:
        session.run(partial(blas.gemm, alpha, a, b, beta, c, tf32))


def _add_gemm(name: str, typed: bool, stepped: bool, last: list[str], **fixed: int) -> None:
    def operand(x: str) -> list[str]:
        kind, step = [f"int {x}_type"] * typed, [f"long long {x}_step"] * stepped
        return [f"void* {x}", *kind, f"int ld{x}", *step]

    parameters = [f"int {each}" for each in ("transa", "transb", "m", "n", "k")]
    parameters += ["void* alpha", *operand("a"), *operand("b"), "void* beta", *operand("c"), *last]
    names = [each.split()[-1] for each in parameters]

    @LIBRARY.method(f"{name}({', '.join(parameters)})")
    def gemm(session: Session, *values: int) -> None:
        _gemm(session, fixed | dict(zip(names, values, strict=True)))


_add_gemm("SgemmEx", True, False, [], compute=0)
for _form in ("", "Batched", "StridedBatched"):
    _stepped, _count = _form == "StridedBatched", ["int count"] * bool(_form)
    _add_gemm(f"Gemm{_form}Ex", True, _stepped, [*_count, "int compute", "int algorithm"])
    for _number, _prefix in enumerate("SDH"):
        _types = dict.fromkeys(("a_type", "b_type", "c_type", "compute"), _number)
        _add_gemm(f"{_prefix}gemm{_form}", False, _stepped, _count, **_types)


def _typed(prototype: str) -> Callable[[_Handler], _Handler]:
    """Adds the forms for `float` and `double`. `?` is their letter, and the type comes first."""

    def add(function: _Handler) -> _Handler:
        for letter, dtype in (("S", _F32), ("D", _F64)):
            named = prototype.replace("I?", f"I{letter.lower()}").replace("?", letter)
            LIBRARY.method(named)(partial(function, to_dtype(dtype)))
        return function

    return add


_X, _Y = "void* x, int incx", "void* y, int incy"


@_typed(
    "?geam(int transa, int transb, int m, int n, void* alpha, void* a, int lda, void* beta, "
    "void* b, int ldb, void* c, int ldc)"
)
def geam(dtype: Dtype, session: Session, *given: int) -> None:
    transa, transb, m, n, alpha_at, a_at, lda, beta_at, b_at, ldb, c_at, ldc = given
    alpha, beta = session.scalar(alpha_at, dtype), session.scalar(beta_at, dtype)
    for at, operation, leading, factor in ((a_at, transa, lda, alpha), (b_at, transb, ldb, beta)):
        in_place = at == c_at and factor != ZERO
        _require(not in_place or (operation, leading) == (0, ldc), "C in another layout as a term")
    a = session.matrices(Operand(a_at, dtype, lda), m, n, transa, is_read=alpha != ZERO)
    b = session.matrices(Operand(b_at, dtype, ldb), m, n, transb, is_read=beta != ZERO)
    c = session.matrices(Operand(c_at, dtype, ldc), m, n)
    session.run(partial(combine, c.transposed(), alpha, a.transposed(), beta, b.transposed()))


@_typed(f"?gemv(int trans, int m, int n, void* alpha, void* a, int lda, {_X}, void* beta, {_Y})")
def gemv(dtype: Dtype, session: Session, *given: int) -> None:
    trans, m, n, alpha_at, a_at, lda, x_at, incx, beta_at, y_at, incy = given
    rows, columns = (n, m) if trans else (m, n)
    a = session.matrices(Operand(a_at, dtype, lda), rows, columns, trans)
    _require(bool(incx and incy), "an increment of 0")
    if m and n:
        alpha, beta = session.scalar(alpha_at, dtype), session.scalar(beta_at, dtype)
        x, y = session.vector(x_at, dtype, columns, incx), session.vector(y_at, dtype, rows, incy)
        session.run(partial(blas.gemv, alpha, a, x, beta, y))


@_typed(f"?ger(int m, int n, void* alpha, {_X}, {_Y}, void* a, int lda)")
def ger(dtype: Dtype, session: Session, *given: int) -> None:
    m, n, alpha_at, x_at, incx, y_at, incy, a_at, lda = given
    a = session.matrices(Operand(a_at, dtype, lda), m, n)
    _require(bool(incx and incy), "an increment of 0")
    if m and n:
        x, y = session.vector(x_at, dtype, m, incx), session.vector(y_at, dtype, n, incy)
        alpha = session.scalar(alpha_at, dtype)
        session.run(partial(blas.gemm, alpha, x, y.transposed(), ONE, a, False))


def _pair(
    dtype: Dtype, session: Session, n: int, x: int, incx: int, y: int, incy: int
) -> tuple[Strided, Strided]:
    return session.vector(x, dtype, n, incx), session.vector(y, dtype, n, incy)


@_typed(f"?axpy(int n, void* alpha, {_X}, {_Y})")
def axpy(dtype: Dtype, session: Session, n: int, alpha: int, *vectors: int) -> None:
    if n > 0:
        x, y = _pair(dtype, session, n, *vectors)
        session.run(partial(combine, y, session.scalar(alpha, wide_type(dtype)), x, ONE))


@_typed(f"?scal(int n, void* alpha, {_X})")
def scal(dtype: Dtype, session: Session, n: int, alpha: int, x_at: int, incx: int) -> None:
    if n > 0 and incx > 0:
        x = session.vector(x_at, dtype, n, incx)
        session.run(partial(combine, x, session.scalar(alpha, wide_type(dtype)), x))


@_typed(f"?copy(int n, {_X}, {_Y})")
def copy(dtype: Dtype, session: Session, n: int, *vectors: int) -> None:
    if n > 0:
        x, y = _pair(dtype, session, n, *vectors)
        session.run(partial(combine, y, ONE, x))


@_typed(f"?swap(int n, {_X}, {_Y})")
def swap(dtype: Dtype, session: Session, n: int, *vectors: int) -> None:
    if n > 0:
        session.run(partial(blas.swap, *_pair(dtype, session, n, *vectors)))


@_typed(f"?rot(int n, {_X}, {_Y}, void* cosine, void* sine)")
def rot(dtype: Dtype, session: Session, n: int, *given: int) -> None:
    if n > 0:
        cosine, sine = (session.scalar(each, dtype) for each in given[4:])
        session.run(partial(blas.rotate, *_pair(dtype, session, n, *given[:4]), cosine, sine))


@_typed(f"?dot(int n, {_X}, {_Y}, void* result)")
def dot(dtype: Dtype, session: Session, n: int, *given: int) -> None:
    work = partial(blas.dot, *_pair(dtype, session, n, *given[:4])) if n > 0 else None
    session.answer(given[4], dtype, work)


def _reduce(
    reduce: Callable[[Strided], DeviceArray],
    result_type: str | None,
    dtype: Dtype,
    session: Session,
    *given: int,
) -> None:
    n, x, incx, result = given
    work = partial(reduce, session.vector(x, dtype, n, incx)) if min(n, incx) > 0 else None
    session.answer(result, to_dtype(result_type or dtype), work)


for _name, _reduction, _result in (
    ("?nrm2", blas.norm, None),
    ("?asum", blas.sum_of_magnitudes, None),
    ("I?amax", partial(blas.place_of_extreme, sign=1), _I32),
    ("I?amin", partial(blas.place_of_extreme, sign=-1), _I32),
):
    _typed(f"{_name}(int n, {_X}, void* result)")(partial(_reduce, _reduction, _result))


# The forms of level 1 that name their types

_X_EX, _Y_EX = "void* x, int x_type, int incx", "void* y, int y_type, int incy"


def _element_type(stored: list[int], computed: list[int]) -> Dtype:
    """Vectors and results have one type. Factors and the arithmetic have `float` or `double`."""
    names, others = ({_DATA_TYPES.get(x, _OTHER) for x in each} for each in (stored, computed))
    for name, wide in (_F16, _F32), (_BF16, _F32), (_F32, _F32), (_F64, _F64):
        if (names, others) == ({name}, {wide}):
            return to_dtype(name)
    what = f"{' and '.join(sorted(names))} in {' and '.join(sorted(others))}"
    raise Refused(Status.NOT_SUPPORTED, f"Eddy does not compute {what}")


@LIBRARY.method(f"AxpyEx(int n, void* alpha, int alpha_type, {_X_EX}, {_Y_EX}, int compute)")
def axpy_ex(session: Session, *given: int) -> None:
    n, alpha, alpha_type, x, x_type, incx, y, y_type, incy, compute = given
    dtype = _element_type([x_type, y_type], [alpha_type, compute])
    axpy(dtype, session, n, alpha, x, incx, y, incy)


@LIBRARY.method(f"ScalEx(int n, void* alpha, int alpha_type, {_X_EX}, int compute)")
def scal_ex(session: Session, *given: int) -> None:
    n, alpha, alpha_type, x, x_type, incx, compute = given
    scal(_element_type([x_type], [alpha_type, compute]), session, n, alpha, x, incx)


@LIBRARY.method(f"DotEx(int n, {_X_EX}, {_Y_EX}, void* result, int result_type, int compute)")
def dot_ex(session: Session, *given: int) -> None:
    n, x, x_type, incx, y, y_type, incy, result, result_type, compute = given
    dtype = _element_type([x_type, y_type, result_type], [compute])
    dot(dtype, session, n, x, incx, y, incy, result)


@LIBRARY.method(f"Nrm2Ex(int n, {_X_EX}, void* result, int result_type, int compute)")
def norm_ex(session: Session, *given: int) -> None:
    n, x, x_type, incx, result, result_type, compute = given
    dtype = _element_type([x_type, result_type], [compute])
    _reduce(blas.norm, None, dtype, session, n, x, incx, result)
