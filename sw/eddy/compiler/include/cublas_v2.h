// The common calls of cuBLAS. `eddy/host/cuda/libraries/cublas.py` serves them.
#pragma once

#include <cuda_runtime.h>
#include <library_types.h>

#ifdef __CUDA__
#include <cuComplex.h>
#include <cuda_bf16.h>
#else
#include <math.h>
typedef struct __half __half;
#endif

// Programs test these to learn whether cuBLAS is included.
#define CUBLAS_API_H_
#define CUBLAS_V2_H_
#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 0
#define CUBLAS_VERSION 120000

typedef enum {
    CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7, CUBLAS_STATUS_ARCH_MISMATCH, CUBLAS_STATUS_MAPPING_ERROR = 11,
    CUBLAS_STATUS_EXECUTION_FAILED = 13, CUBLAS_STATUS_INTERNAL_ERROR, CUBLAS_STATUS_NOT_SUPPORTED,
    CUBLAS_STATUS_LICENSE_ERROR
} cublasStatus_t;

typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C } cublasOperation_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;

// No call here takes these, but programs' own helpers do.
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;

typedef enum {
    CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH,
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

typedef enum {
    CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC,
    CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_64F_PEDANTIC,
    CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32I_PEDANTIC, CUBLAS_COMPUTE_32F_FAST_16F,
    CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;

// There is one algorithm, whichever is named.
typedef enum {
    CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_ALGO0, CUBLAS_GEMM_ALGO23 = 23,
    CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
    CUBLAS_GEMM_ALGO0_TENSOR_OP, CUBLAS_GEMM_ALGO15_TENSOR_OP = 115
} cublasGemmAlgo_t;

typedef struct cublasContext* cublasHandle_t;

#ifdef __cplusplus
extern "C" {
#endif

#define EDDY_CALL(name, ...) cublasStatus_t cublas##name(cublasHandle_t handle, ##__VA_ARGS__);
cublasStatus_t cublasCreate(cublasHandle_t* handle);
const char* cublasGetStatusName(cublasStatus_t status);
const char* cublasGetStatusString(cublasStatus_t status);
EDDY_CALL(Destroy)
EDDY_CALL(GetVersion, int* version)
EDDY_CALL(SetStream, cudaStream_t stream)
EDDY_CALL(GetStream, cudaStream_t* stream)
EDDY_CALL(SetPointerMode, cublasPointerMode_t mode)
EDDY_CALL(GetPointerMode, cublasPointerMode_t* mode)
EDDY_CALL(SetMathMode, cublasMath_t mode)
EDDY_CALL(GetMathMode, cublasMath_t* mode)
EDDY_CALL(SetWorkspace, void* workspace, size_t bytes)

#define EDDY_SIDES cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k
#define EDDY_GEMMS(P, T)                                                                             \
    EDDY_CALL(P##gemm, EDDY_SIDES, const T* alpha, const T* a, int lda, const T* b, int ldb,         \
              const T* beta, T* c, int ldc)                                                          \
    EDDY_CALL(P##gemmBatched, EDDY_SIDES, const T* alpha, const T* const a[], int lda,               \
              const T* const b[], int ldb, const T* beta, T* const c[], int ldc, int count)          \
    EDDY_CALL(P##gemmStridedBatched, EDDY_SIDES, const T* alpha, const T* a, int lda, long long a_step, \
              const T* b, int ldb, long long b_step, const T* beta, T* c, int ldc, long long c_step, \
              int count)

#define EDDY_TYPED(P, p, T)                                                                          \
    EDDY_GEMMS(P, T)                                                                                 \
    EDDY_CALL(P##geam, cublasOperation_t transa, cublasOperation_t transb, int m, int n, const T* alpha, \
              const T* a, int lda, const T* beta, const T* b, int ldb, T* c, int ldc)                \
    EDDY_CALL(P##gemv, cublasOperation_t trans, int m, int n, const T* alpha, const T* a, int lda,   \
              const T* x, int incx, const T* beta, T* y, int incy)                                   \
    EDDY_CALL(P##ger, int m, int n, const T* alpha, const T* x, int incx, const T* y, int incy, T* a, \
              int lda)                                                                               \
    EDDY_CALL(P##axpy, int n, const T* alpha, const T* x, int incx, T* y, int incy)                  \
    EDDY_CALL(P##scal, int n, const T* alpha, T* x, int incx)                                        \
    EDDY_CALL(P##copy, int n, const T* x, int incx, T* y, int incy)                                  \
    EDDY_CALL(P##swap, int n, T* x, int incx, T* y, int incy)                                        \
    EDDY_CALL(P##rot, int n, T* x, int incx, T* y, int incy, const T* cosine, const T* sine)         \
    EDDY_CALL(P##dot, int n, const T* x, int incx, const T* y, int incy, T* result)                  \
    EDDY_CALL(P##nrm2, int n, const T* x, int incx, T* result)                                       \
    EDDY_CALL(P##asum, int n, const T* x, int incx, T* result)                                       \
    EDDY_CALL(I##p##amax, int n, const T* x, int incx, int* result)                                  \
    EDDY_CALL(I##p##amin, int n, const T* x, int incx, int* result)
EDDY_TYPED(S, s, float)
EDDY_TYPED(D, d, double)
EDDY_GEMMS(H, __half)

EDDY_CALL(SgemmEx, EDDY_SIDES, const float* alpha, const void* a, cudaDataType a_type, int lda,
          const void* b, cudaDataType b_type, int ldb, const float* beta, void* c, cudaDataType c_type, int ldc)

#define EDDY_VECTOR(qualifier, x) qualifier void* x, cudaDataType x##_type, int inc##x
EDDY_CALL(AxpyEx, int n, const void* alpha, cudaDataType alpha_type, EDDY_VECTOR(const, x),
          EDDY_VECTOR(, y), cudaDataType compute)
EDDY_CALL(ScalEx, int n, const void* alpha, cudaDataType alpha_type, EDDY_VECTOR(, x), cudaDataType compute)
EDDY_CALL(DotEx, int n, EDDY_VECTOR(const, x), EDDY_VECTOR(const, y), void* result,
          cudaDataType result_type, cudaDataType compute)
EDDY_CALL(Nrm2Ex, int n, EDDY_VECTOR(const, x), void* result, cudaDataType result_type, cudaDataType compute)
#undef EDDY_VECTOR

#define EDDY_EX(Compute, ...)                                                                        \
    cublasStatus_t cublasGemmEx(cublasHandle_t, EDDY_SIDES, const void* alpha, const void* a,        \
        cudaDataType, int lda, const void* b, cudaDataType, int ldb, const void* beta, void* c,      \
        cudaDataType, int ldc, Compute, cublasGemmAlgo_t) __VA_ARGS__("cublasGemmEx");               \
    cublasStatus_t cublasGemmBatchedEx(cublasHandle_t, EDDY_SIDES, const void* alpha,                \
        const void* const a[], cudaDataType, int lda, const void* const b[], cudaDataType, int ldb,  \
        const void* beta, void* const c[], cudaDataType, int ldc, int count, Compute,                \
        cublasGemmAlgo_t) __VA_ARGS__("cublasGemmBatchedEx");                                        \
    cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t, EDDY_SIDES, const void* alpha,         \
        const void* a, cudaDataType, int lda, long long a_step, const void* b, cudaDataType, int ldb, \
        long long b_step, const void* beta, void* c, cudaDataType, int ldc, long long c_step,        \
        int count, Compute, cublasGemmAlgo_t) __VA_ARGS__("cublasGemmStridedBatchedEx");
#define EDDY_OWN_NAME(name)
EDDY_EX(cublasComputeType_t, EDDY_OWN_NAME)

#ifdef __cplusplus
}
// Older programs give a data type as the type of the arithmetic. The same functions take it.
EDDY_EX(cudaDataType, __asm__)
#endif

// The names that NVIDIA's library exports, which some programs spell out.
#define cublasCreate_v2 cublasCreate
#define cublasDestroy_v2 cublasDestroy
#define cublasSetStream_v2 cublasSetStream
#define cublasSgemm_v2 cublasSgemm
#define cublasDgemm_v2 cublasDgemm

// Copies between the host and the device, of `columns` runs of `rows` elements.
#define EDDY_COPIES(way, Async, ...)                                                           \
    static inline cublasStatus_t cublas##way##Matrix##Async(                                         \
        int rows, int columns, int size, const void* from, int from_leading, void* to,               \
        int to_leading __VA_ARGS__(cudaStream_t stream)) {                                           \
        if (rows < 0 || columns < 0 || size <= 0 || from_leading <= 0 || to_leading <= 0)            \
            return CUBLAS_STATUS_INVALID_VALUE;                                                      \
        size_t bytes = size;                                                                         \
        return cudaMemcpy2D##Async(to, to_leading * bytes, from, from_leading * bytes, rows * bytes, \
                                   columns, cudaMemcpyDefault __VA_ARGS__(stream))                   \
                   ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_SUCCESS;                            \
    }                                                                                                \
    static inline cublasStatus_t cublas##way##Vector##Async(                                         \
        int n, int size, const void* x, int incx, void* y, int incy __VA_ARGS__(cudaStream_t stream)) { \
        if (incx == 1 && incy == 1 && n > 0)                                                         \
            return cublas##way##Matrix##Async(n, 1, size, x, n, y, n __VA_ARGS__(stream));           \
        return cublas##way##Matrix##Async(1, n, size, x, incx, y, incy __VA_ARGS__(stream));         \
    }
#define EDDY_WITHOUT(what)
#define EDDY_WITH(what) , what
EDDY_COPIES(Set, , EDDY_WITHOUT)
EDDY_COPIES(Get, , EDDY_WITHOUT)
EDDY_COPIES(Set, Async, EDDY_WITH)
EDDY_COPIES(Get, Async, EDDY_WITH)

#undef EDDY_WITH
#undef EDDY_WITHOUT
#undef EDDY_COPIES
#undef EDDY_OWN_NAME
#undef EDDY_EX
#undef EDDY_TYPED
#undef EDDY_GEMMS
#undef EDDY_SIDES
#undef EDDY_CALL
