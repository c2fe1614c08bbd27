// The few calls that deal in addresses of functions. icd.py writes functions.h.
#include <string.h>

#include "calls.h"

#define EXPORTED __attribute__((visibility("default")))

// From this version on, a driver makes its own surfaces, and the loader sees to `apiVersion`.
enum { INTERFACE_VERSION = 5, ERROR_INCOMPATIBLE_DRIVER = -9 };

uint64_t eddy_window(uint64_t, void*, uint64_t, void*, uint64_t, uint64_t);

static int32_t vkCreateInstance(uint64_t info, void* allocator, uint64_t out) {
    return eddyCreateInstance((uint64_t)eddy_window, info, out);
}

static void* find(void* instance_or_device, const char* name) {
    static const struct {
        const char* name;
        void* address;
    } functions[] = {
        {"vkCreateInstance", vkCreateInstance},
        {"vkGetInstanceProcAddr", find},
        {"vkGetDeviceProcAddr", find},
#include "functions.h"
    };
    for (size_t n = 0; name && n < sizeof functions / sizeof *functions; n++)
        if (!strcmp(name, functions[n].name)) return functions[n].address;
    return NULL;
}

EXPORTED void* vk_icdGetInstanceProcAddr(void* instance, const char* name) { return find(instance, name); }

// The loader asks this for functions that it does not know, and Eddy has none of those.
EXPORTED void* vk_icdGetPhysicalDeviceProcAddr(void* instance, const char* name) { return NULL; }

EXPORTED int32_t vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
    if (*version < INTERFACE_VERSION) return ERROR_INCOMPATIBLE_DRIVER;
    *version = INTERFACE_VERSION;
    return 0;
}
