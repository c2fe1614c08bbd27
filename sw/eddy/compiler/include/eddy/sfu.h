// The instructions of the special-function unit. Each is within a unit in the last place.
#pragma once

#include <eddy/language.h>

// `passes/special_functions.py` turns a call of `__eddy_sfu_NAME` into the instruction `fNAME.s`.
#define EDDY_INSTRUCTION(name)                                       \
    extern "C" __device__ float __eddy_sfu_##name(float);            \
    namespace __eddy::sfu {                                          \
    EDDY_INLINE float name(float x) { return __eddy_sfu_##name(x); } \
    }
EDDY_INSTRUCTION(rcp)
EDDY_INSTRUCTION(rsqrt)
EDDY_INSTRUCTION(exp2)
EDDY_INSTRUCTION(log2)
EDDY_INSTRUCTION(sinpi)
EDDY_INSTRUCTION(cospi)
#undef EDDY_INSTRUCTION

namespace __eddy::sfu {

// The support library, which GPUs share, is built with neither macro.
#if EDDY_SFU && EDDY_FPU
constexpr bool present = true;
#else
constexpr bool present = false;
#endif

}  // namespace __eddy::sfu
