// cuRAND's calls for the host. `eddy/host/cuda/libraries/curand.py` serves them.
#pragma once

#include <cuda_runtime.h>

#define CURAND_VERSION 10300

typedef enum curandStatus {
    CURAND_STATUS_SUCCESS,
    CURAND_STATUS_VERSION_MISMATCH = 100, CURAND_STATUS_NOT_INITIALIZED, CURAND_STATUS_ALLOCATION_FAILED,
    CURAND_STATUS_TYPE_ERROR, CURAND_STATUS_OUT_OF_RANGE, CURAND_STATUS_LENGTH_NOT_MULTIPLE,
    CURAND_STATUS_DOUBLE_PRECISION_REQUIRED,
    CURAND_STATUS_LAUNCH_FAILURE = 201, CURAND_STATUS_PREEXISTING_FAILURE,
    CURAND_STATUS_INITIALIZATION_FAILED, CURAND_STATUS_ARCH_MISMATCH,
    CURAND_STATUS_INTERNAL_ERROR = 999
} curandStatus_t;

// Eddy has the default, which is XORWOW, and MRG32K3A and PHILOX4_32_10.
typedef enum curandRngType {
    CURAND_RNG_PSEUDO_DEFAULT = 100, CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A = 121,
    CURAND_RNG_PSEUDO_MTGP32 = 141, CURAND_RNG_PSEUDO_MT19937, CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
    CURAND_RNG_QUASI_DEFAULT = 200, CURAND_RNG_QUASI_SOBOL32, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32,
    CURAND_RNG_QUASI_SOBOL64, CURAND_RNG_QUASI_SCRAMBLED_SOBOL64
} curandRngType_t;

typedef enum curandOrdering {
    CURAND_ORDERING_PSEUDO_BEST = 100, CURAND_ORDERING_PSEUDO_DEFAULT, CURAND_ORDERING_PSEUDO_SEEDED,
    CURAND_ORDERING_PSEUDO_LEGACY, CURAND_ORDERING_PSEUDO_DYNAMIC, CURAND_ORDERING_QUASI_DEFAULT = 201
} curandOrdering_t;

typedef struct curandGenerator_st* curandGenerator_t;

#ifdef __cplusplus
extern "C" {
#endif

#define EDDY_CALL(name, ...) curandStatus_t curand##name(curandGenerator_t generator, ##__VA_ARGS__);
curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type);
curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type);
curandStatus_t curandGetVersion(int* version);
EDDY_CALL(DestroyGenerator)
EDDY_CALL(SetStream, cudaStream_t stream)
EDDY_CALL(SetPseudoRandomGeneratorSeed, unsigned long long seed)
EDDY_CALL(SetGeneratorOffset, unsigned long long offset)
EDDY_CALL(SetGeneratorOrdering, curandOrdering_t order)
EDDY_CALL(GenerateSeeds)
EDDY_CALL(Generate, unsigned* out, size_t count)
EDDY_CALL(GenerateUniform, float* out, size_t count)
EDDY_CALL(GenerateUniformDouble, double* out, size_t count)
EDDY_CALL(GenerateNormal, float* out, size_t count, float mean, float deviation)
EDDY_CALL(GenerateNormalDouble, double* out, size_t count, double mean, double deviation)
EDDY_CALL(GenerateLogNormal, float* out, size_t count, float mean, float deviation)
EDDY_CALL(GenerateLogNormalDouble, double* out, size_t count, double mean, double deviation)
EDDY_CALL(GeneratePoisson, unsigned* out, size_t count, double mean)
#undef EDDY_CALL

#ifdef __cplusplus
}
#endif
