// Storage images and texel buffers, which the lanes read and write themselves.
//
// The format that a shader declares is a hint that makes this fast. HLSL's compilers guess it, so
// the descriptor has the last word.
#pragma once

#include <eddy/images.h>

namespace eddy::spirv {

// Its channels are red, green, blue and alpha, as far as they go.
EDDY_ANYWHERE constexpr Format plain_format(unsigned encoding, unsigned channels) {
    Format format{encoding, channels, {0, 1, 2, 3}};
    for (unsigned n = channels; n < 4; n++) format.sources[n] = EDDY_SOURCE_ZERO;
    bool is_float = format.is_unsigned_normalised() || format.is_signed_normalised() ||
                    encoding == EDDY_ENCODING_FLOAT16 || encoding == EDDY_ENCODING_FLOAT32;
    if (channels < 4) format.sources[3] = is_float ? EDDY_SOURCE_ONE : EDDY_SOURCE_INTEGER_ONE;
    return format;
}

// Channels of 32 bits are copied, whatever they mean.
EDDY_INLINE bool has_format(Image image, Format declared) {
    Format real = image.format();
    bool encodes_alike = declared.channel_bytes() == 4 ? real.channel_bytes() == 4 : real.encoding == declared.encoding;
    return __builtin_expect(encodes_alike & (real.channels == declared.channels) & (real.sources[0] == 0), true);
}

__device__ __noinline__ inline Texel read_texel(Image image, int x, int y, int z) {
    return image.load(image.format(), x, y, z);
}
EDDY_INLINE Texel read_texel(Image image, Format declared, int x, int y, int z) {
    return has_format(image, declared) ? image.load(declared, x, y, z) : read_texel(image, x, y, z);
}

__device__ __noinline__ inline void write_texel(Image image, Texel texel, int x, int y, int z) {
    image.store(image.format(), texel, x, y, z);
}
EDDY_INLINE void write_texel(Image image, Format declared, Texel texel, int x, int y, int z) {
    has_format(image, declared) ? image.store(declared, texel, x, y, z) : write_texel(image, texel, x, y, z);
}

// For an atomic. It is null outside the image, or if a texel is not one word.
EDDY_INLINE unsigned* texel_word(Image image, int x, int y, int z) {
    return image.contains(x, y, z) & (image.format().bytes() == 4) ? (unsigned*)image.row(y, z) + x : nullptr;
}

}  // namespace eddy::spirv
