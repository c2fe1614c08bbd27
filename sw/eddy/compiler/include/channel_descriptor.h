// `cudaCreateChannelDesc`, which says what a texel is made of.
#pragma once

#include <eddy/vectors.h>
#include <texture_types.h>

static inline cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                          cudaChannelFormatKind f) {
    cudaChannelFormatDesc made = {x, y, z, w, f};
    return made;
}

#ifdef __cplusplus
extern "C++" {

inline cudaChannelFormatDesc __eddy_channels(int count, int bits, cudaChannelFormatKind kind) {
    return cudaCreateChannelDesc(bits, bits * (count > 1), bits * (count > 2), bits * (count > 3), kind);
}

// No texel has another type, so whatever is given this one refuses it.
template <class T_> inline cudaChannelFormatDesc cudaCreateChannelDesc() {
    return __eddy_channels(0, 0, cudaChannelFormatKindNone);
}

#define EDDY_TEXEL(T, count, kind)                                                       \
    template <> inline cudaChannelFormatDesc cudaCreateChannelDesc<T>() {                \
        return __eddy_channels(count, 8 * sizeof(T) / count, cudaChannelFormatKind##kind); \
    }
#define EDDY_TEXELS(T, name, kind) \
    EDDY_TEXEL(T, 1, kind) EDDY_TEXEL(name##1, 1, kind) EDDY_TEXEL(name##2, 2, kind) EDDY_TEXEL(name##4, 4, kind)
EDDY_TEXEL(char, 1, Signed)
EDDY_TEXELS(signed char, char, Signed)
EDDY_TEXELS(unsigned char, uchar, Unsigned)
EDDY_TEXELS(short, short, Signed)
EDDY_TEXELS(unsigned short, ushort, Unsigned)
EDDY_TEXELS(int, int, Signed)
EDDY_TEXELS(unsigned, uint, Unsigned)
EDDY_TEXELS(float, float, Float)
#undef EDDY_TEXELS
#undef EDDY_TEXEL

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() { return __eddy_channels(1, 16, cudaChannelFormatKindFloat); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() { return __eddy_channels(2, 16, cudaChannelFormatKindFloat); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() { return __eddy_channels(4, 16, cudaChannelFormatKindFloat); }

}
#endif
