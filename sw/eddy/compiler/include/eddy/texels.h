// Texels in memory, read and written by the lanes. With a constant `Format`, only its case is left.
#pragma once

#include <eddy/language.h>

namespace __eddy::images {

// Red, green, blue and alpha: the bits of floats, or integers for a format of integers.
struct Texel {
    unsigned bits[4];

    EDDY_INLINE float operator[](int component) const {
        return bits_as<float>(bits[component]);
    }
    EDDY_INLINE void set(int component, float value) {
        bits[component] = bits_as<unsigned>(value);
    }
};

// One of the `EDDY_ENCODING_` macros, 1 to 4 channels, and each component's `EDDY_SOURCE_`.
struct Format {
    unsigned encoding, channels, sources[4];

    EDDY_ANYWHERE constexpr unsigned channel_bytes() const {
        return encoding < EDDY_ENCODING_UNORM16 ? 1 : encoding < EDDY_ENCODING_UINT32 ? 2 : 4;
    }
    EDDY_ANYWHERE constexpr unsigned bytes() const { return channels * channel_bytes(); }
    EDDY_ANYWHERE constexpr bool is_unsigned_normalised() const {
        return encoding == EDDY_ENCODING_UNORM8 || encoding == EDDY_ENCODING_UNORM16 ||
               encoding == EDDY_ENCODING_SRGB8;
    }
    EDDY_ANYWHERE constexpr bool is_signed_normalised() const {
        return encoding == EDDY_ENCODING_SNORM8 || encoding == EDDY_ENCODING_SNORM16;
    }
};

// What an address of 32 bits points to. Descriptors and tables have no room for longer ones.
template <class T> EDDY_INLINE T* pointer_at(unsigned address) { return (T*)uintptr_t(address); }

// A NaN gives `low`.
EDDY_INLINE float clamped(float x, float low, float high) {
    return __builtin_fminf(__builtin_fmaxf(x, low), high);
}

EDDY_INLINE int nearest_integer(float x) {
#if EDDY_FPU
    int whole;
    asm("fcvt.w.s %0, %1, rne" : "=r"(whole) : "f"(x));
    return whole;
#else
    return __builtin_rintf(x);
#endif
}

EDDY_INLINE float srgb_of_linear(float x) {
    return x <= 0.0031308f ? 12.92f * x : 1.055f * __powf(x, 1 / 2.4f) - 0.055f;
}

EDDY_INLINE float linear_of_srgb(float x) {
    return x <= 0.04045f ? x * (1 / 12.92f) : __powf((x + 0.055f) * (1 / 1.055f), 2.4f);
}

// A channel's bits, from a component. Integers saturate.
EDDY_INLINE unsigned encode_channel(unsigned encoding, unsigned bits, unsigned channel) {
    float x = bits_as<float>(bits);
    auto within = [&](int low, int high) { return min(max(int(bits), low), high); };
    switch (encoding) {
    case EDDY_ENCODING_SRGB8: x = channel < 3 ? srgb_of_linear(clamped(x, 0, 1)) : x; [[fallthrough]];
    case EDDY_ENCODING_UNORM8: return nearest_integer(clamped(x, 0, 1) * 255);
    case EDDY_ENCODING_UNORM16: return nearest_integer(clamped(x, 0, 1) * 65535);
    case EDDY_ENCODING_SNORM8: return uint8_t(x == x ? nearest_integer(clamped(x, -1, 1) * 127) : 0);
    case EDDY_ENCODING_SNORM16: return uint16_t(x == x ? nearest_integer(clamped(x, -1, 1) * 32767) : 0);
    case EDDY_ENCODING_UINT8: return min(bits, 255u);
    case EDDY_ENCODING_UINT16: return min(bits, 65535u);
    case EDDY_ENCODING_SINT8: return uint8_t(within(-128, 127));
    case EDDY_ENCODING_SINT16: return uint16_t(within(-32768, 32767));
    case EDDY_ENCODING_FLOAT16: return bits_as<uint16_t>(_Float16(x));
    default: return bits;
    }
}

// The other way. A normalised channel is within a unit in the last place, and 1 is exact.
EDDY_INLINE unsigned decode_channel(unsigned encoding, unsigned bits, unsigned channel) {
    float x;
    switch (encoding) {
    case EDDY_ENCODING_UNORM8: x = bits * (1 / 255.f); break;
    case EDDY_ENCODING_UNORM16: x = bits * (1 / 65535.f); break;
    case EDDY_ENCODING_SRGB8: x = bits * (1 / 255.f), x = channel < 3 ? linear_of_srgb(x) : x; break;
    case EDDY_ENCODING_SNORM8: x = max(int(int8_t(bits)), -127) * (1 / 127.f); break;
    case EDDY_ENCODING_SNORM16: x = max(int(int16_t(bits)), -32767) * (1 / 32767.f); break;
    case EDDY_ENCODING_FLOAT16: x = bits_as<_Float16>(uint16_t(bits)); break;
    case EDDY_ENCODING_SINT8: return int8_t(bits);
    case EDDY_ENCODING_SINT16: return int16_t(bits);
    default: return bits;
    }
    return bits_as<unsigned>(x);
}

// A texel as it lies in memory, in as many of the words as it needs.
struct PackedTexel {
    unsigned words[4];

    // `alignment` is what the address is known to have, if that is less than a word's.
    EDDY_INLINE static PackedTexel load(const void* at, unsigned bytes, unsigned alignment = 4) {
        PackedTexel packed{};
        unsigned step = min(bytes & -bytes, alignment);
        if (step >= 4) {
            _Pragma("unroll") for (unsigned n = 0; n < 4; n++)
                if (4 * n < bytes) packed.words[n] = ((const unsigned*)at)[n];
        } else if (step == 2) {
            _Pragma("unroll") for (unsigned n = 0; n < 4; n++)
                if (2 * n < bytes) packed.words[n / 2] |= ((const uint16_t*)at)[n] << n % 2 * 16;
        } else {
            _Pragma("unroll") for (unsigned n = 0; n < 4; n++)
                if (n < bytes) packed.words[0] |= ((const uint8_t*)at)[n] << n * 8;
        }
        return packed;
    }

    // `bytes` is a power of two.
    EDDY_INLINE void store(void* at, unsigned bytes) const {
        if (bytes == 1) *(uint8_t*)at = words[0];
        if (bytes == 2) *(uint16_t*)at = words[0];
        _Pragma("unroll") for (unsigned n = 0; n < 4; n++)
            if (4 * n + 4 <= bytes) ((unsigned*)at)[n] = words[n];
    }
};

// A channel takes the first component that comes from it, or else zero.
EDDY_INLINE PackedTexel pack(Format format, Texel texel) {
    PackedTexel packed{};
    _Pragma("unroll") for (unsigned channel = 0; channel < 4; channel++) {
        if (channel >= format.channels) continue;
        unsigned component = 0;
        _Pragma("unroll") for (int n = 3; n >= 0; n--)
            component = format.sources[n] == channel ? texel.bits[n] : component;
        unsigned bits = encode_channel(format.encoding, component, channel);
        if (format.channel_bytes() == 1) packed.words[0] |= bits << channel * 8;
        if (format.channel_bytes() == 2) packed.words[channel / 2] |= bits << channel % 2 * 16;
        if (format.channel_bytes() == 4) packed.words[channel] = bits;
    }
    return packed;
}

EDDY_INLINE Texel unpack(Format format, PackedTexel packed) {
    Texel texel;
    _Pragma("unroll") for (int n = 0; n < 4; n++) {
        unsigned source = format.sources[n];
        texel.bits[n] = source == EDDY_SOURCE_ONE ? bits_as<unsigned>(1.f)
                                                  : source == EDDY_SOURCE_INTEGER_ONE;
    }
    _Pragma("unroll") for (unsigned channel = 0; channel < 4; channel++) {
        if (channel >= format.channels) continue;
        unsigned bits = format.channel_bytes() == 1   ? uint8_t(packed.words[0] >> channel * 8)
                        : format.channel_bytes() == 2 ? uint16_t(packed.words[channel / 2] >> channel % 2 * 16)
                                                      : packed.words[channel];
        bits = decode_channel(format.encoding, bits, channel);
        _Pragma("unroll") for (int n = 0; n < 4; n++)
            texel.bits[n] = format.sources[n] == channel ? bits : texel.bits[n];
    }
    return texel;
}

}  // namespace __eddy::images
