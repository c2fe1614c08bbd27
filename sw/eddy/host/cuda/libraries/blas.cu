// What BLAS needs around `eddy.ops`. X, Y and OUT are the element types, SCALAR is that of alpha and
// beta, and WIDE is that of the arithmetic. Each kernel has a thread for each element of its result.

// A batch of matrices. With `listed`, `data` is an array of pointers to them.
struct Strides { int listed, first, matrix, row, column; };
struct Index { int matrix, row, column; };

template <class T> __device__ T& at(void* data, Strides strides, Index i) {
    T* matrix = strides.listed ? ((T**)data)[i.matrix] : (T*)data + i.matrix * strides.matrix;
    return matrix[strides.first + i.row * strides.row + i.column * strides.column];
}

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ Index own_element(Index shape) {
    unsigned line = unsigned(thread()) / shape.column;
    return {int(line / shape.row), int(line % shape.row), int(thread() - line * shape.column)};
}

// out = alpha x + beta y. A factor is in device memory if its pointer is set, and is multiplied by
// its value. As in BLAS, a factor of zero hides even a NaN.
__global__ void combine(Index shape, void* out, Strides out_strides,
                        WIDE alpha, const SCALAR* alpha_at, void* x, Strides x_strides,
                        WIDE beta, const SCALAR* beta_at, void* y, Strides y_strides) {
    Index i = own_element(shape);
    if (i.matrix >= shape.matrix) return;
    if (alpha_at) alpha *= WIDE(*alpha_at);
    if (beta_at) beta *= WIDE(*beta_at);
    WIDE sum = 0;
    if (alpha != 0) sum = WIDE(at<X>(x, x_strides, i));
    if (alpha != 1) sum *= alpha;
    if (beta != 0) {
        WIDE term = beta * WIDE(at<Y>(y, y_strides, i));
        sum = alpha != 0 ? sum + term : term;
    }
    at<OUT>(out, out_strides, i) = OUT(sum);
}

// out = a b, for `double`, which `ops.matmul` lacks.
__global__ void product(Index shape, WIDE* out, int depth, void* a, Strides a_strides, void* b,
                        Strides b_strides) {
    Index i = own_element(shape);
    if (i.matrix >= shape.matrix) return;
    WIDE sum = 0;
    for (int k = 0; k < depth; k++)
        sum += at<WIDE>(a, a_strides, {i.matrix, i.row, k}) * at<WIDE>(b, b_strides, {i.matrix, k, i.column});
    out[thread()] = sum;
}

__global__ void magnitudes(int n, WIDE* out, const WIDE* x, WIDE sign) {
    if (thread() < n) out[thread()] = sign * fabs(WIDE(x[thread()]));
}

// A power of two near `largest`, by which a vector is divided so that no square overflows.
__device__ int exponent_of(double largest) { return largest > 0 && !isinf(largest) ? ilogb(largest) : 0; }

__global__ void shrink(int n, WIDE* x, const WIDE* largest) {
    if (thread() < n) x[thread()] = ldexp(x[thread()], -exponent_of(*largest));
}

__global__ void root(int, WIDE* squares, const WIDE* largest) {
    if (thread() == 0) *squares = ldexp(sqrt(*squares), exponent_of(*largest));
}

// Lowers `*place` to the first place of `*wanted` in x, counted from 1.
__global__ void find(int n, unsigned* place, const WIDE* x, const WIDE* wanted) {
    if (thread() < n && (x[thread()] == *wanted || x[thread()] != x[thread()])) atomicMin(place, thread() + 1);
}
