// The device's half of printf. The host formats the text when the launch is over.
//
// The buffer starts with two words: the bytes asked for, and the calls that found no room.
// A call reserves one record, so lines never mix. A record is its size, a seal that is written
// last, and values, the format first. A value is a 16-bit tag, a 16-bit size, and whole words.
#pragma once

#include <eddy/atomics.h>

extern "C" __device__ unsigned __eddy_printf_buffer[], __eddy_printf_buffer_end[];

namespace __eddy {

struct Printed {
    enum Tag : uint16_t { word, long_word, single, double_, string } tag;
    uint16_t size;
    bool is_text;  // A pointer to characters, which is a string if its conversion is %s.
    union {
        unsigned words[2];
        const char* text;
    };

    template <class T> EDDY_INLINE Printed(T value) : size(sizeof(T) < 8 ? 4 : 8), is_text(false) {
        static_assert(__is_scalar(T), "printf takes numbers and pointers; convert a half to float");
        if constexpr (__is_floating_point(T)) {
            tag = sizeof(T) < 8 ? single : double_;
            if constexpr (sizeof(T) < 8) words[0] = bits_as<unsigned>(float(value));
            else set(bits_as<uint64_t>(double(value)));
        } else {
            tag = sizeof(T) < 8 ? word : long_word;
            is_text = __is_pointer(T);
            set((uint64_t)value);
        }
    }

    EDDY_INLINE void set(uint64_t bits) { words[0] = bits, words[1] = bits >> 32; }

    EDDY_INLINE void make_string() {
        tag = string;
        if (!text) text = "(null)";
        for (size = 0; size < UINT16_MAX && text[size];) size++;
    }
};

// Walks the format to find which of the pointers are strings.
EDDY_INLINE void find_strings(Printed* values, int count) {
    bool in_conversion = false;
    int next = 1;
    for (const char* c = values[0].text; *c && next < count; c++) {
        bool is_length = *c == 'h' || *c == 'l' || *c == 'j' || *c == 'z' || *c == 't' || *c == 'L';
        if (*c == '%') {
            in_conversion = !in_conversion;
        } else if (in_conversion && (*c == '*' || (*c >= 'A' && !is_length))) {
            if (*c == 's' && values[next].is_text) values[next].make_string();
            in_conversion = *c == '*';
            next++;
        }
    }
}

__device__ __noinline__ inline void print(Printed* values, int count) {
    constexpr unsigned seal = 0x5EA1ED00;
    unsigned &used = __eddy_printf_buffer[0], &lost = __eddy_printf_buffer[1];
    unsigned room = low_word(__eddy_printf_buffer_end) - low_word(__eddy_printf_buffer + 2);

    unsigned size = 8;
#pragma nounroll
    for (int i = 0; i < count; i++) size += 4 + (values[i].size + 3 & ~3);
    // Once the buffer is full the count stands still, so it cannot wrap.
    unsigned start = __atomic_load_n(&used, __ATOMIC_RELAXED);
    if (start <= room) start = atomicAdd(&used, size);
    if (start + size > room) {
        if (start + 4 <= room) __eddy_printf_buffer[2 + start / 4] = 0;
        atomicAdd(&lost, 1);
        return;
    }

    volatile unsigned *record = __eddy_printf_buffer + 2 + start / 4, *next = record + 2;
    record[0] = size;
#pragma nounroll
    for (Printed* value = values; value < values + count; value++) {
        *next++ = value->tag | value->size << 16;
        const char* bytes = value->tag == Printed::string ? value->text : (char*)value->words;
#pragma nounroll
        for (int i = 0; i < value->size; i++) ((volatile char*)next)[i] = bytes[i];
        next += (value->size + 3) / 4;
    }
    record[1] = seal;
}

}  // namespace __eddy

template <class... Values> EDDY_INLINE int printf(const char* format, Values... arguments) {
    __eddy::Printed values[] = {format, arguments...};
    values[0].make_string();
    if ((__is_pointer(Values) || ...)) __eddy::find_strings(values, 1 + sizeof...(Values));
    __eddy::print(values, 1 + sizeof...(Values));
    return sizeof...(Values);
}
