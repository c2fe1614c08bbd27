// cuBLAS's first interface, which has no handles, and takes factors by value. It calls the second.
#pragma once

#include <cublas_v2.h>

#define CUBLAS_H_
#define cublasStatus cublasStatus_t

#ifdef __cplusplus
extern "C++" {
#define EDDY_OLD(name) cublas##name
#else
#define EDDY_OLD(name) __eddy_cublas##name  // C has no overloads: see the end of the file.
#endif

// A program has one of each, however many of its files include this.
__attribute__((weak)) cublasHandle_t __eddy_blas;
__attribute__((weak)) cublasStatus_t __eddy_blas_error;

static inline cublasStatus_t cublasInit(void) {
    return __eddy_blas ? CUBLAS_STATUS_SUCCESS : cublasCreate(&__eddy_blas);
}
static inline cublasStatus_t cublasShutdown(void) {
    cublasStatus_t status = cublasDestroy(__eddy_blas);
    __eddy_blas = 0;
    return status;
}
static inline cublasStatus_t cublasGetError(void) {
    cublasStatus_t status = __eddy_blas_error;
    __eddy_blas_error = CUBLAS_STATUS_SUCCESS;
    return status;
}
static inline cublasStatus_t cublasAlloc(int n, int size, void** pointer) {
    if (n <= 0 || size <= 0) return CUBLAS_STATUS_INVALID_VALUE;
    return cudaMalloc(pointer, (size_t)n * size) ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_SUCCESS;
}
static inline cublasStatus_t cublasFree(void* pointer) {
    return cudaFree(pointer) ? CUBLAS_STATUS_INTERNAL_ERROR : CUBLAS_STATUS_SUCCESS;
}
static inline cublasStatus_t cublasSetKernelStream(cudaStream_t stream) {
    return cublasSetStream(__eddy_blas, stream);
}

// Any other letter becomes a number that the call refuses.
static inline cublasOperation_t __eddy_operation(char letter) {
    letter |= 'a' - 'A';
    return (cublasOperation_t)(letter == 'n' ? 0 : letter == 't' ? 1 : letter == 'c' ? 2 : 3);
}
static inline void __eddy_keep_error(cublasStatus_t status) {
    if (status) __eddy_blas_error = status;
}

#define EDDY_ACTION(name, parameters, ...)                                                      \
    static inline void EDDY_OLD(name) parameters {                                              \
        __eddy_keep_error(cublas##name(__eddy_blas, __VA_ARGS__));                              \
    }
#define EDDY_RESULT(Result, name, parameters, ...)                                              \
    static inline Result EDDY_OLD(name) parameters {                                            \
        Result result = 0;                                                                      \
        __eddy_keep_error(cublas##name(__eddy_blas, __VA_ARGS__, &result));                     \
        return result;                                                                          \
    }
#define EDDY_TYPED(P, p, T)                                                                     \
    EDDY_ACTION(P##gemm, (char transa, char transb, int m, int n, int k, T alpha, const T* a,   \
                          int lda, const T* b, int ldb, T beta, T* c, int ldc),                 \
                __eddy_operation(transa), __eddy_operation(transb), m, n, k, &alpha, a, lda, b, \
                ldb, &beta, c, ldc)                                                             \
    EDDY_ACTION(P##gemv, (char trans, int m, int n, T alpha, const T* a, int lda, const T* x,   \
                          int incx, T beta, T* y, int incy),                                    \
                __eddy_operation(trans), m, n, &alpha, a, lda, x, incx, &beta, y, incy)         \
    EDDY_ACTION(P##ger, (int m, int n, T alpha, const T* x, int incx, const T* y, int incy,     \
                         T* a, int lda), m, n, &alpha, x, incx, y, incy, a, lda)                \
    EDDY_ACTION(P##axpy, (int n, T alpha, const T* x, int incx, T* y, int incy),                \
                n, &alpha, x, incx, y, incy)                                                    \
    EDDY_ACTION(P##scal, (int n, T alpha, T* x, int incx), n, &alpha, x, incx)                  \
    EDDY_ACTION(P##copy, (int n, const T* x, int incx, T* y, int incy), n, x, incx, y, incy)    \
    EDDY_ACTION(P##swap, (int n, T* x, int incx, T* y, int incy), n, x, incx, y, incy)          \
    EDDY_ACTION(P##rot, (int n, T* x, int incx, T* y, int incy, T cosine, T sine),              \
                n, x, incx, y, incy, &cosine, &sine)                                            \
    EDDY_RESULT(T, P##dot, (int n, const T* x, int incx, const T* y, int incy),                 \
                n, x, incx, y, incy)                                                            \
    EDDY_RESULT(T, P##nrm2, (int n, const T* x, int incx), n, x, incx)                          \
    EDDY_RESULT(T, P##asum, (int n, const T* x, int incx), n, x, incx)                          \
    EDDY_RESULT(int, I##p##amax, (int n, const T* x, int incx), n, x, incx)                     \
    EDDY_RESULT(int, I##p##amin, (int n, const T* x, int incx), n, x, incx)
EDDY_TYPED(S, s, float)
EDDY_TYPED(D, d, double)
#undef EDDY_TYPED
#undef EDDY_RESULT
#undef EDDY_ACTION
#undef EDDY_OLD

#ifdef __cplusplus
}
#else
#define cublasSgemm __eddy_cublasSgemm
#define cublasDgemm __eddy_cublasDgemm
#define cublasSgemv __eddy_cublasSgemv
#define cublasDgemv __eddy_cublasDgemv
#define cublasSger __eddy_cublasSger
#define cublasDger __eddy_cublasDger
#define cublasSaxpy __eddy_cublasSaxpy
#define cublasDaxpy __eddy_cublasDaxpy
#define cublasSscal __eddy_cublasSscal
#define cublasDscal __eddy_cublasDscal
#define cublasScopy __eddy_cublasScopy
#define cublasDcopy __eddy_cublasDcopy
#define cublasSswap __eddy_cublasSswap
#define cublasDswap __eddy_cublasDswap
#define cublasSrot __eddy_cublasSrot
#define cublasDrot __eddy_cublasDrot
#define cublasSdot __eddy_cublasSdot
#define cublasDdot __eddy_cublasDdot
#define cublasSnrm2 __eddy_cublasSnrm2
#define cublasDnrm2 __eddy_cublasDnrm2
#define cublasSasum __eddy_cublasSasum
#define cublasDasum __eddy_cublasDasum
#define cublasIsamax __eddy_cublasIsamax
#define cublasIdamax __eddy_cublasIdamax
#define cublasIsamin __eddy_cublasIsamin
#define cublasIdamin __eddy_cublasIdamin
#endif
