// The few calls that deal in addresses of functions. icd.py writes dispatch.h.
#include <string.h>

#include "calls.h"

#define EXPORTED __attribute__((visibility("default")))

static void* const* dispatch_table(void);

static int32_t clGetPlatformIDs(uint32_t room, void* platforms, uint32_t* count) {
    return eddyGetPlatforms((void*)dispatch_table(), clReleaseEvent, room, platforms, count);
}

EXPORTED int32_t clIcdGetPlatformIDsKHR(uint32_t room, void* platforms, uint32_t* count) {
    return clGetPlatformIDs(room, platforms, count);
}

EXPORTED void* clGetExtensionFunctionAddress(const char* name) {
    return name && !strcmp(name, "clIcdGetPlatformIDsKHR") ? clIcdGetPlatformIDsKHR : NULL;
}

static void* clGetExtensionFunctionAddressForPlatform(void* platform, const char* name) {
    return clGetExtensionFunctionAddress(name);
}

static void* const* dispatch_table(void) {
    static void* const table[] = {
#include "dispatch.h"
    };
    return table;
}
