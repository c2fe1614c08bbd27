// NVTX's marks and ranges, for any C or C++ compiler. As in any run that no tool of NVIDIA's
// watches, they do nothing. `eddy profile` has every launch.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_NO_PUSH_POP_TRACKING (-2)
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

typedef enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;
typedef enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE } nvtxMessageType_t;
typedef enum {
    NVTX_PAYLOAD_UNKNOWN, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, NVTX_PAYLOAD_TYPE_INT64, NVTX_PAYLOAD_TYPE_DOUBLE
} nvtxPayloadType_t;

typedef uint64_t nvtxRangeId_t;
typedef struct __eddy_domain* nvtxDomainHandle_t;
typedef struct {
    uint16_t version, size;
    uint32_t category, colorType, color, payloadType;
    union { uint64_t ullValue; int64_t llValue; double dValue; } payload;
    uint32_t messageType;
    union { const char* ascii; const wchar_t* unicode; } message;
} nvtxEventAttributes_t;

#define EDDY_CALL(Result, name, value, ...) static inline Result nvtx##name(__VA_ARGS__) { value; }
#define EDDY_UNUSED(name) name __attribute__((unused))
#define EDDY_MARKS(Domain, form, ...)                                                         \
    EDDY_CALL(void, Domain##Mark##form, , __VA_ARGS__)                                        \
    EDDY_CALL(int, Domain##RangePush##form, return NVTX_NO_PUSH_POP_TRACKING, __VA_ARGS__)    \
    EDDY_CALL(nvtxRangeId_t, Domain##RangeStart##form, return 0, __VA_ARGS__)
#define EDDY_TEXT EDDY_UNUSED(const char* text)
#define EDDY_DOMAIN EDDY_UNUSED(nvtxDomainHandle_t domain)

EDDY_MARKS(, A, EDDY_TEXT)
EDDY_MARKS(, W, EDDY_UNUSED(const wchar_t* text))
EDDY_MARKS(, Ex, EDDY_UNUSED(const nvtxEventAttributes_t* event))
EDDY_CALL(int, RangePop, return NVTX_NO_PUSH_POP_TRACKING, void)
EDDY_CALL(void, RangeEnd, , EDDY_UNUSED(nvtxRangeId_t range))

EDDY_CALL(nvtxDomainHandle_t, DomainCreateA, return 0, EDDY_TEXT)
EDDY_CALL(void, DomainDestroy, , EDDY_DOMAIN)
EDDY_MARKS(Domain, Ex, EDDY_DOMAIN, EDDY_UNUSED(const nvtxEventAttributes_t* event))
EDDY_CALL(int, DomainRangePop, return NVTX_NO_PUSH_POP_TRACKING, EDDY_DOMAIN)
EDDY_CALL(void, DomainRangeEnd, , EDDY_DOMAIN, EDDY_UNUSED(nvtxRangeId_t range))

EDDY_CALL(void, NameCategoryA, , EDDY_UNUSED(uint32_t category), EDDY_TEXT)
EDDY_CALL(void, NameOsThreadA, , EDDY_UNUSED(uint32_t thread), EDDY_TEXT)
EDDY_CALL(void, NameCudaDeviceA, , EDDY_UNUSED(int device), EDDY_TEXT)
EDDY_CALL(void, NameCudaStreamA, , EDDY_UNUSED(void* stream), EDDY_TEXT)
EDDY_CALL(void, NameCudaEventA, , EDDY_UNUSED(void* event), EDDY_TEXT)

#undef EDDY_DOMAIN
#undef EDDY_TEXT
#undef EDDY_MARKS
#undef EDDY_UNUSED
#undef EDDY_CALL

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxDomainCreate nvtxDomainCreateA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxNameOsThread nvtxNameOsThreadA
#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA
