// CUDA's surface functions. They are ordinary loads and stores, whose x counts bytes.
#pragma once

#include <eddy/handles.h>

namespace __eddy {

// Finds where the bytes of a T lie. Says whether the access is to be made.
template <class T>
EDDY_INLINE bool locate(T*& place, cudaSurfaceObject_t object, int x, int y, int z,
                        cudaSurfaceBoundaryMode mode) {
    static_assert(sizeof(T) <= 16 && !(sizeof(T) & (sizeof(T) - 1)),
                  "a surface is read and written 1, 2, 4, 8 or 16 bytes at a time");
    unsigned handle = checked_handle(object, EDDY_STAMP_SURFACE);
    auto field = [&](int at, int bits) {
        return __eddy_descriptor_word(handle, at / 32) >> at % 32 & ~0u >> (32 - bits);
    };
#define EDDY_FIELD(name) field(EDDY_TEXTURE_##name##_AT, EDDY_TEXTURE_##name##_BITS)
    int row_bytes = __eddy_descriptor_word(handle, 13), size = sizeof(T);
    int last_x = (row_bytes & -size) - size, last_y = EDDY_FIELD(HEIGHT) - 1, last_z = EDDY_FIELD(DEPTH) - 1;
    if (mode == cudaBoundaryModeClamp) {
        auto within = [](int index, int last) { return index < 0 ? 0 : index < last ? index : last; };
        x = within(x, last_x), y = within(y, last_y), z = within(z, last_z);
    }
    if ((x < 0) | (x > last_x) | (unsigned(y) > unsigned(last_y)) | (unsigned(z) > unsigned(last_z))) {
        if (mode == cudaBoundaryModeTrap) trap<EDDY_TRAP_OUTSIDE_SURFACE>();
        return false;
    }
    unsigned address = EDDY_FIELD(ADDRESS) + z * EDDY_FIELD(SLICE_PITCH) + y * EDDY_FIELD(ROW_PITCH) + x;
#undef EDDY_FIELD
    place = (T*)uintptr_t(address);
    return true;
}

}  // namespace __eddy

// A reference converts to an object. The last three are the x, y and z that the `parameters` stand for.
#define EDDY_LIST(...) __VA_ARGS__
#define EDDY_WHERE(parameters) \
    cudaSurfaceObject_t object, EDDY_LIST parameters, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define EDDY_SURFACE(kind, parameters, ...)                                                  \
    template <class T_> EDDY_INLINE void surf##kind##read(T_* result, EDDY_WHERE(parameters)) { \
        T_* place;                                                                           \
        *result = __eddy::locate(place, object, __VA_ARGS__, mode) ? *place : T_();          \
    }                                                                                        \
    template <class T_> EDDY_INLINE T_ surf##kind##read(EDDY_WHERE(parameters)) {            \
        T_* place;                                                                           \
        return __eddy::locate(place, object, __VA_ARGS__, mode) ? *place : T_();             \
    }                                                                                        \
    template <class T_> EDDY_INLINE void surf##kind##write(T_ value, EDDY_WHERE(parameters)) { \
        if (T_* place; __eddy::locate(place, object, __VA_ARGS__, mode)) *place = value;     \
    }

EDDY_SURFACE(1D, (int x), x, 0, 0)
EDDY_SURFACE(2D, (int x, int y), x, y, 0)
EDDY_SURFACE(3D, (int x, int y, int z), x, y, z)
EDDY_SURFACE(1DLayered, (int x, int layer), x, 0, layer)
EDDY_SURFACE(2DLayered, (int x, int y, int layer), x, y, layer)
EDDY_SURFACE(Cubemap, (int x, int y, int face), x, y, face)
EDDY_SURFACE(CubemapLayered, (int x, int y, int face), x, y, face)

#undef EDDY_SURFACE
#undef EDDY_WHERE
#undef EDDY_LIST
