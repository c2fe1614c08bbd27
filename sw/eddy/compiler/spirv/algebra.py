"""Products of vectors and matrices, and GLSL's geometry, written out scalar by scalar."""

from collections.abc import Sequence
from functools import cache

from .arithmetic import may_fuse
from .errors import require
from .shader import Step, as_a, expression
from .types import FLOAT, Matrix

Vector = Sequence[str]


def _float(step: Step, text: str) -> str:
    return step.let(FLOAT, text)


def _floats(step: Step, parts: Vector) -> Vector:
    step.gives(FLOAT * len(parts))
    return parts


def _vectors(step: Step, count: int) -> list[Vector]:
    """The first operands, which are alike."""
    first = step.parts(0, FLOAT)
    require(len(first) <= 4, "it takes scalars or vectors")
    return [step.parts(n, FLOAT, len(first)) for n in range(count)]


def _columns(step: Step, number: int) -> list[Vector]:
    type_, parts = step.value(number)
    rows = as_a(Matrix, type_).element.size
    return [parts[first : first + rows] for first in range(0, len(parts), rows)]


def _rows(step: Step, number: int) -> list[Vector]:
    return list(zip(*_columns(step, number), strict=True))


def _dot(step: Step, a: Vector, b: Vector) -> str:
    """Always fused in this order, so two shaders with the same product get the same position."""
    require(len(a) == len(b), "the sizes of its operands do not match")
    total = f"{a[0]} * {b[0]}" if may_fuse(step) else f"__fmul_rn({a[0]}, {b[0]})"
    text = "fmaf({}, {}, {})" if may_fuse(step) else "__fadd_rn(__fmul_rn({}, {}), {})"
    for x, y in zip(a[1:], b[1:], strict=True):
        total = text.format(x, y, total)
    return _float(step, total)


@expression("Dot", "MatrixTimesVector", "VectorTimesMatrix", "MatrixTimesMatrix")
def _product(step: Step) -> Vector:
    """A vector is a row on the left, and a column on the right."""
    rows = _rows(step, 0) if step.name.startswith("Matrix") else _vectors(step, 1)
    columns = _columns(step, 1) if step.name.endswith("Matrix") else [step.parts(1, FLOAT)]
    return _floats(step, [_dot(step, row, column) for column in columns for row in rows])


@expression("OuterProduct")
def _outer_product(step: Step) -> Vector:
    column, row = step.parts(0, FLOAT), step.parts(1, FLOAT)
    return _floats(step, [_dot(step, [x], [y]) for y in row for x in column])


@expression("Transpose")
def _transpose(step: Step) -> Vector:
    return _floats(step, [each for row in _rows(step, 0) for each in row])


@expression("GLSL.Determinant", "GLSL.MatrixInverse")
def _by_minors(step: Step) -> Vector:
    matrix = _columns(step, 0)
    require(len(matrix) == len(matrix[0]), "the matrix must be square")
    every = tuple(range(len(matrix)))

    def cofactor(columns: tuple[int, ...], rows: tuple[int, ...], i: int, j: int) -> str:
        minor = determinant(columns[:i] + columns[i + 1 :], rows[:j] + rows[j + 1 :])
        return f"-{minor}" if (i + j) % 2 else minor

    @cache
    def determinant(columns: tuple[int, ...], rows: tuple[int, ...]) -> str:
        first = [matrix[columns[0]][each] for each in rows]
        if len(rows) == 1:
            return first[0]
        return _dot(step, first, [cofactor(columns, rows, 0, j) for j in range(len(rows))])

    if step.name == "GLSL.Determinant":
        return _floats(step, [determinant(every, every)])
    scale = _float(step, f"1 / {determinant(every, every)}")
    cofactors = [cofactor(every, every, i, j) for j in every for i in every]
    return _floats(step, [_float(step, f"{each} * {scale}") for each in cofactors])


@expression("GLSL.Length", "GLSL.Distance")
def _length(step: Step) -> Vector:
    if step.name == "GLSL.Distance":
        vector: Vector = [
            _float(step, f"{a} - {b}") for a, b in zip(*_vectors(step, 2), strict=True)
        ]
    else:
        (vector,) = _vectors(step, 1)
    text = f"fabsf({vector[0]})" if len(vector) == 1 else f"sqrtf({_dot(step, vector, vector)})"
    return _floats(step, [_float(step, text)])


@expression("GLSL.Normalize")
def _normalise(step: Step) -> Vector:
    (vector,) = _vectors(step, 1)
    scale = _float(step, f"rsqrtf({_dot(step, vector, vector)})")
    return _floats(step, [_float(step, f"{each} * {scale}") for each in vector])


@expression("GLSL.Cross")
def _cross(step: Step) -> Vector:
    a, b = step.parts(0, FLOAT, 3), step.parts(1, FLOAT, 3)
    pairs = (1, 2), (2, 0), (0, 1)
    return _floats(step, [_float(step, f"{a[i]} * {b[j]} - {b[i]} * {a[j]}") for i, j in pairs])


@expression("GLSL.FaceForward")
def _face_forward(step: Step) -> Vector:
    normal, incident, reference = _vectors(step, 3)
    sign = _float(step, f"{_dot(step, reference, incident)} < 0 ? 1.f : -1.f")
    return _floats(step, [_float(step, f"{each} * {sign}") for each in normal])


@expression("GLSL.Reflect")
def _reflect(step: Step) -> Vector:
    incident, normal = _vectors(step, 2)
    scale = _float(step, f"-2 * {_dot(step, normal, incident)}")
    pairs = zip(incident, normal, strict=True)
    return _floats(step, [_float(step, f"fmaf({scale}, {n}, {i})") for i, n in pairs])


@expression("GLSL.Refract")
def _refract(step: Step) -> Vector:
    (incident, normal), ratio = _vectors(step, 2), step.scalar(2, FLOAT)
    cosine = _dot(step, normal, incident)
    square = _float(step, f"1 - {ratio} * {ratio} * (1 - {cosine} * {cosine})")
    # Where all light is reflected, both factors are zero.
    along = _float(step, f"{square} < 0 ? 0 : {ratio}")
    across = _float(step, f"{along} * {cosine} + sqrtf(fmaxf({square}, 0))")
    pairs = zip(incident, normal, strict=True)
    return _floats(step, [_float(step, f"{along} * {i} - {across} * {n}") for i, n in pairs])
