// Checks cuBLAS against plain loops, and prints each mistake. Elements are small whole numbers, so
// every type is exact. The argument is the number of rows of a product.
#include <cublas_v2.h>

#include <cmath>
#include <cstdio>
#include <vector>

cublasHandle_t handle;
int checks, M;
#define CHECK(...) (checks++, (__VA_ARGS__) || printf("line %d is wrong\n", __LINE__))
#define OK(...) CHECK((__VA_ARGS__) == 0)

// The same numbers on the host, as doubles, and on the device.
template <class T> struct Array : std::vector<double> {
    T* on_device;
    explicit Array(int n) : vector(n) {
        for (double& x : *this) x = rand() % 7 - 3;
        cudaMalloc(&on_device, n * sizeof(T)), send();
    }
    ~Array() { cudaFree(on_device); }
    operator T*() { return on_device; }
    void send() {
        std::vector<T> typed;
        for (std::conditional_t<sizeof(T) == 8, double, float> x : *this) typed.push_back(x);
        OK(cublasSetVector(size(), sizeof(T), typed.data(), 1, on_device, 1));
    }
    bool agrees() {
        std::vector<T> typed(size());
        OK(cublasGetVector(size(), sizeof(T), on_device, 1, typed.data(), 1));
        for (size_t i = 0; i < size(); i++)
            if (float(typed[i]) != (*this)[i]) return false;
        return true;
    }
};

// A batch of products with gaps of `pad` between columns. Whatever lies in the gaps must stay.
template <class T, class Out = T> struct Product {
    cublasOperation_t ta, tb;
    int count, pad, m = M, n = 5, k = 7;
    int lda = (ta ? k : m) + pad, ldb = (tb ? n : k) + pad, ldc = m + pad;
    int sa = lda * (ta ? m : k), sb = ldb * (tb ? k : n), sc = ldc * n + pad;
    Array<T> a{count * sa}, b{count * sb};
    Array<Out> c{count * sc};

    bool gives(double alpha, double beta) {
        for (int z = 0; z < count; z++)
            for (int i = 0; i < m; i++)
                for (int j = 0; j < n; j++) {
                    double sum = 0, &out = c.at(z * sc + j * ldc + i);
                    for (int l = 0; l < k; l++)
                        sum += a.at(z * sa + (ta ? i * lda + l : l * lda + i)) *
                               b.at(z * sb + (tb ? l * ldb + j : j * ldb + l));
                    out = alpha * sum + (beta ? beta * out : 0);
                }
        return c.agrees();
    }
};
#define SIDES(p) handle, p.ta, p.tb, p.m, p.n, p.k
constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;

template <class Real, class Gemm, class Strided, class Batched>
void typed_products(Gemm gemm, Strided strided, Batched batched) {
    Real two = 2.f, minus = -1.f, zero = 0.f;
    for (int form = 0; form < 4; form++) {
        Product<Real> p{form & 1 ? T : N, form & 2 ? T : N, 1, form % 3};
        OK(gemm(SIDES(p), &two, p.a, p.lda, p.b, p.ldb, &minus, p.c, p.ldc));
        CHECK(p.gives(2, -1));
    }
    Product<Real> p{N, T, 3, 1};
    p.c.at(0) = NAN, p.c.send(), p.sb = 0;
    OK(strided(SIDES(p), &two, p.a, p.lda, p.sa, p.b, p.ldb, 0, &zero, p.c, p.ldc, p.sc, 3));
    CHECK(p.gives(2, 0));
    Real** lists;
    cudaMallocManaged(&lists, 9 * sizeof *lists);
    for (int z = 0; z < 3; z++)
        lists[2 - z] = p.a.on_device + z * p.sa, lists[5 - z] = p.b, lists[8 - z] = p.c.on_device + z * p.sc;
    OK(batched(SIDES(p), &minus, lists, p.lda, lists + 3, p.ldb, &two, lists + 6, p.ldc, 3));
    CHECK(p.gives(-1, 2));
    p.k = 0;
    OK(gemm(SIDES(p), &two, nullptr, p.lda, nullptr, p.ldb, &minus, p.c, p.ldc));
    CHECK((p.count = 1, p.gives(2, -1)));
}

template <class In, class Out, class Scalar, class Compute>
void mixed_product(cudaDataType in, cudaDataType out, Compute compute) {
    Scalar two = 2, one = 1;
    Product<In, Out> p{T, N, 2, 0};
    OK(cublasGemmStridedBatchedEx(SIDES(p), &two, p.a, in, p.lda, p.sa, p.b, in, p.ldb, p.sb, &one, p.c, out,
                                  p.ldc, p.sc, 2, compute, CUBLAS_GEMM_DEFAULT));
    CHECK(p.gives(2, 1));
    OK(cublasGemmEx(SIDES(p), &one, p.a, in, p.lda, p.b, in, p.ldb, &one, p.c, out, p.ldc, compute,
                    CUBLAS_GEMM_DEFAULT_TENSOR_OP));
    CHECK((p.count = 1, p.gives(1, 1)));
}

// x has every second element, and y runs backwards.
#define VECTORS(P, p, Real, huge)                                                          \
    {                                                                                      \
        int n = 3 * M, place;                                                              \
        Array<Real> x(2 * n), y(n), a(n * (n + 1));                                        \
        Real two = 2, minus = -1, result;                                                  \
        auto each = [&](auto f) { for (int i = 0; i < n; i++) f(x.at(2 * i), y.at(n - 1 - i), i); }; \
        double dot = 0, sum = 0, squares = 0;                                              \
        each([&](double& x, double& y, int) { dot += x * y, sum += fabs(x), squares += x * x; }); \
        OK(cublas##P##dot(handle, n, x, 2, y, -1, &result)), CHECK(result == dot);         \
        OK(cublas##P##asum(handle, n, x, 2, &result)), CHECK(result == sum);               \
        OK(cublas##P##nrm2(handle, n, x, 2, &result)), CHECK(fabs(result - sqrt(squares)) < 1e-5); \
        OK(cublas##P##dot(handle, 0, x, 2, y, -1, &result)), CHECK(result == 0);           \
        OK(cublas##P##axpy(handle, n, &two, x, 2, y, -1));                                 \
        OK(cublas##P##scal(handle, n, &minus, x, 2));                                      \
        OK(cublas##P##swap(handle, n, x, 2, y, -1));                                       \
        OK(cublas##P##rot(handle, n, x, 2, y, -1, &two, &minus));                          \
        each([](double& x, double& y, int) { double u = y + 2 * x, v = -x; x = 2 * u - v, y = 2 * v + u; }); \
        CHECK(x.agrees() && y.agrees());                                                   \
        OK(cublas##P##ger(handle, n, n, &two, x, 2, y, -1, a, n + 1));                     \
        each([&](double& u, double&, int i) {                                              \
            each([&](double&, double& v, int j) { a.at(j * (n + 1) + i) += 2 * u * v; });  \
        });                                                                                \
        CHECK(a.agrees());                                                                 \
        for (cublasOperation_t op : {N, T}) {                                              \
            OK(cublas##P##gemv(handle, op, n, n, &minus, a, n + 1, x, 2, &two, y, -1));    \
            each([&](double&, double& v, int i) {                                          \
                v *= 2;                                                                    \
                each([&](double& u, double&, int j) { v -= u * a.at(op ? i * (n + 1) + j : j * (n + 1) + i); }); \
            });                                                                            \
            CHECK(y.agrees());                                                             \
        }                                                                                  \
        OK(cublas##P##geam(handle, T, N, 1, n, &two, x, n, &minus, y, 1, y, 1));           \
        for (int i = 0; i < n; i++) y.at(i) = 2 * x.at(i) - y.at(i);                       \
        CHECK(y.agrees());                                                                 \
        OK(cublas##P##copy(handle, n, x, 2, y, -1));                                       \
        each([](double& x, double& y, int) { y = x; }), CHECK(y.agrees());                 \
        y.assign(n, 1), y.at(2) = -huge, y.at(n - 1) = huge, y.at(3) = y.at(4) = -0.5, y.send(); \
        OK(cublasI##p##amax(handle, n, y, 1, &place)), CHECK(place == 3);                  \
        OK(cublasI##p##amin(handle, n, y, 1, &place)), CHECK(place == 4);                  \
        OK(cublas##P##nrm2(handle, n, y, 1, &result)), CHECK(fabs(result / huge - sqrt(2)) < 1e-6); \
    }

// With scalars on the device, calls wait for nothing, and so a graph can hold them.
void graph_with_scalars_on_the_device() {
    Array<float> x(4), scalar(1);
    x.assign(4, 1), x.send();
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStreamCreate(&stream);
    OK(cublasSetStream(handle, stream)), OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    OK(cublasSasum(handle, 4, x, 1, scalar)), OK(cublasSscal(handle, 4, scalar, x, 1));
    OK(cudaStreamEndCapture(stream, &graph)), OK(cudaGraphInstantiate(&runnable, graph, 0));
    CHECK(x.agrees());
    cudaGraphLaunch(runnable, stream), cudaGraphLaunch(runnable, stream);
    x.assign(4, 64), CHECK(x.agrees());
    OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
}

template <class Real> void named_types(cudaDataType type) {
    Array<Real> x(8), y(4);
    x.assign({1, 9, -2, 9, 2, 9, 4, 9}), x.send();
    float two = 2;
    Real result;
    OK(cublasNrm2Ex(handle, 4, x, type, 2, &result, type, CUDA_R_32F)), CHECK(float(result) == 5);
    OK(cublasDotEx(handle, 4, x, type, 2, y, type, 1, &result, type, CUDA_R_32F));
    CHECK(float(result) == y.at(0) - 2 * y.at(1) + 2 * y.at(2) + 4 * y.at(3));
    OK(cublasAxpyEx(handle, 4, &two, CUDA_R_32F, x, type, 2, y, type, 1, CUDA_R_32F));
    OK(cublasScalEx(handle, 4, &two, CUDA_R_32F, y, type, 1, CUDA_R_32F));
    for (int i = 0; i < 4; i++) y.at(i) = 2 * (y.at(i) + 2 * x.at(2 * i));
    CHECK(y.agrees());
}

void mistakes() {
    Product<float> p{N, N, 1, 0};
    float one = 1, on_host[64];
    auto gemm = [&](cublasHandle_t handle, int lda, float* c, int n = 5) {
        return cublasSgemm(handle, N, N, M, n, 7, &one, p.a, lda, p.b, 7, &one, c, M);
    };
    CHECK(gemm(nullptr, M, p.c) == CUBLAS_STATUS_NOT_INITIALIZED);
    for (auto status : {gemm(handle, M - 1, p.c), gemm(handle, M, on_host), gemm(handle, M, p.c, -1),
                        gemm(handle, M, p.c, 600), cublasSscal(handle, 1, nullptr, p.c, 1)})
        CHECK(status == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(cublasGemmEx(SIDES(p), &one, p.a, CUDA_C_32F, M, p.b, CUDA_C_32F, 7, &one, p.c, CUDA_C_32F, M,
                       CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_SUPPORTED);
    CHECK(cublasScalEx(handle, 1, &one, CUDA_R_16F, p.c, CUDA_R_32F, 1, CUDA_R_32F) == CUBLAS_STATUS_NOT_SUPPORTED);
    CHECK(p.c.agrees()), OK(cudaGetLastError());
    // A list of pointers is read on the device, so a bad one is a kernel's fault.
    float** list;
    cudaMalloc(&list, sizeof *list), cudaMemset(list, 0, sizeof *list);
    OK(cublasSgemmBatched(SIDES(p), &one, list, M, list, 7, &one, list, M, 1));
    CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
    CHECK(gemm(handle, M, p.c) == CUBLAS_STATUS_EXECUTION_FAILED);
}

int main(int, char** arguments) {
    M = atoi(arguments[2]);
    OK(cublasCreate(&handle));
    if (arguments[1][0] == 's') {
        mixed_product<half, float, float>(CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
        VECTORS(S, s, float, 1e30)
        graph_with_scalars_on_the_device();
        mistakes();
    } else {
        typed_products<float>(cublasSgemm, cublasSgemmStridedBatched, cublasSgemmBatched);
        typed_products<double>(cublasDgemm, cublasDgemmStridedBatched, cublasDgemmBatched);
        typed_products<half>(cublasHgemm, cublasHgemmStridedBatched, cublasHgemmBatched);
        mixed_product<__nv_bfloat16, __nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F);
        mixed_product<int8_t, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
        mixed_product<int8_t, float, float>(CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F);
        mixed_product<float, float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
        named_types<half>(CUDA_R_16F), named_types<__nv_bfloat16>(CUDA_R_16BF);
        VECTORS(D, d, double, 1e300)
    }
    OK(cublasDestroy(handle));
    printf("%d checks\n", checks);
}
