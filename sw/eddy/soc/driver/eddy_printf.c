/* The CPU's half of a kernel's printf: turns the records that threads left in a buffer into text.
 *
 * The buffer starts with two words: the bytes asked for, and the calls that found no room. A record
 * is its size, a seal that is written last, and values, the format first. A value is a 16-bit tag,
 * a 16-bit size, and whole words.
 *
 * Numbers are exact, and are made with 32-bit integers alone, so the CPU needs no FPU. */
#include "eddy_driver.h"

#define HEADER_BYTES 8u /* Of the buffer, and of a record. */
#define SEAL 0x5EA1ED00u
#define MAX_WIDTH 4096 /* And precision. */
#define MAX_DIGITS 768 /* The longest double has 767. */

enum tag { WORD, LONG_WORD, FLOAT, DOUBLE, STRING, MISSING, DAMAGED };

/* Bytes of device memory, or of this file's own words. */
struct span {
    const volatile uint8_t *bytes;
    uint32_t size;
};

static uint32_t little_endian(const volatile uint8_t *bytes, uint32_t size) {
    uint32_t word = 0;
    while (size--) word = word << 8 | bytes[size];
    return word;
}

static void skip(struct span *span, uint32_t size) {
    if (size > span->size) size = span->size;
    span->bytes += size;
    span->size -= size;
}

static int is_one_of(char letter, const char *letters) {
    while (*letters && *letters != letter) letters++;
    return *letters != 0;
}

/* Takes the next value off a record. */
static enum tag take_value(struct span *record, struct span *value) {
    value->bytes = record->bytes;
    value->size = 0;
    if (record->size < 4) return record->size ? DAMAGED : MISSING;
    uint32_t tag = little_endian(record->bytes, 2), size = little_endian(record->bytes + 2, 2);
    skip(record, 4);
    value->bytes = record->bytes;
    value->size = size < record->size ? size : record->size;
    skip(record, (size + 3) & ~3u);
    if (tag == STRING) return STRING;
    uint32_t needed = tag == LONG_WORD || tag == DOUBLE ? 8 : 4;
    return tag < STRING && value->size == needed ? (enum tag)tag : DAMAGED;
}

/* ---- Text, on its way to the callback ---- */

struct output {
    const struct eddy_gpu *gpu;
    char text[64], last;
    size_t length;
};

static void flush(struct output *out) {
    const struct eddy_gpu *gpu = out->gpu;
    if (out->length && gpu->output) gpu->output(gpu->output_context, out->text, out->length);
    out->length = 0;
}

static void put(struct output *out, char letter) {
    out->text[out->length++] = out->last = letter;
    if (out->length == sizeof out->text) flush(out);
}

static void put_text(struct output *out, const char *text) {
    while (*text) put(out, *text++);
}

static void put_bytes(struct output *out, const volatile uint8_t *bytes, uint32_t size) {
    for (uint32_t i = 0; i < size; i++) put(out, (char)bytes[i]);
}

static void repeat(struct output *out, char letter, int32_t count) {
    while (count-- > 0) put(out, letter);
}

static int32_t decimal_length(uint32_t value) {
    return value < 10 ? 1 : 1 + decimal_length(value / 10);
}

static void put_decimal(struct output *out, uint32_t value) {
    if (value >= 10) put_decimal(out, value / 10);
    put(out, (char)('0' + value % 10));
}

/* ---- Numbers of any length ---- */

/* digits[i] counts base ** (lowest + i). The last digit is not zero, so zero has none. */
struct number {
    uint8_t *digits;
    int32_t count, lowest;
    uint32_t base;
};

static int32_t highest(const struct number *n) { return n->count ? n->lowest + n->count - 1 : 0; }

static uint32_t digit_at(const struct number *n, int32_t power) {
    return power >= n->lowest && power < n->lowest + n->count ? n->digits[power - n->lowest] : 0;
}

/* base * factor must fit in 32 bits. */
static void multiply_add(struct number *n, uint32_t factor, uint32_t carry) {
    for (int32_t i = 0; i < n->count || carry; i++) {
        if (i == n->count) n->digits[n->count++] = 0;
        carry += n->digits[i] * factor;
        n->digits[i] = (uint8_t)(carry % n->base);
        carry /= n->base;
    }
}

static void set_number(struct number *n, uint32_t base, uint64_t value) {
    n->base = base;
    for (int part = 0; part < 4; part++, value <<= 16)
        multiply_add(n, 1u << 16, (uint32_t)(value >> 48));
}

/* In base 10, a division by two is a multiplication by five and a move of the point. */
static void scale_by_power_of_two(struct number *n, int32_t exponent) {
    if (exponent < 0) n->lowest = exponent;
    for (int32_t left = exponent < 0 ? -exponent : exponent; left;) {
        uint32_t factor = 1;
        for (; left && factor < 1u << 25; left--) factor *= exponent < 0 ? 5 : 2;
        multiply_add(n, factor, 0);
    }
}

/* Drops the digits below `power`. A tie goes to the even neighbour. */
static void round_to(struct number *n, int32_t power) {
    int32_t dropped = power - n->lowest;
    if (dropped <= 0) return;
    uint32_t twice = 2 * digit_at(n, power - 1), breaks_tie = digit_at(n, power) % 2;
    for (int32_t each = n->lowest; each < power - 1; each++) breaks_tie |= digit_at(n, each);
    if (dropped > n->count) dropped = n->count;
    n->digits += dropped;
    n->count -= dropped;
    n->lowest = power;
    multiply_add(n, 1, twice > n->base || (twice == n->base && breaks_tie));
}

/* ---- One conversion, such as %-8.3f ---- */

#define NONE (-1)
#define STAR (-2)

struct conversion {
    int left, zeros, alternate, is_upper;
    char plus; /* What stands before a number that is not negative: '+', ' ' or nothing. */
    char kind; /* In lower case. */
    int32_t width, precision;
    uint32_t bits; /* Of an integer. */
};

/* What it gives, in order. Any part may be empty. */
struct field {
    char sign;
    int has_0x;
    struct span text;
    struct number number;
    int32_t first, units, decimals; /* Digits go from power `first` down to `units - decimals`. */
    int has_point;
    char exponent_letter;
    int32_t exponent;
};

static char peek(const struct span *format) { return format->size ? (char)format->bytes[0] : 0; }

static int take(struct span *format, char letter) {
    if (peek(format) != letter) return 0;
    skip(format, 1);
    return 1;
}

static int32_t take_count(struct span *format) {
    int32_t count = 0;
    if (take(format, '*')) return STAR;
    for (; peek(format) >= '0' && peek(format) <= '9'; skip(format, 1)) {
        count = 10 * count + peek(format) - '0';
        if (count > MAX_WIDTH) count = MAX_WIDTH;
    }
    return count;
}

/* Reads what follows a '%', and says whether that is a conversion. */
static int parse(struct span *format, struct conversion *c) {
    c->left = c->zeros = c->alternate = 0;
    c->plus = 0;
    for (;;) {
        if (take(format, '-')) c->left = 1;
        else if (take(format, '0')) c->zeros = 1;
        else if (take(format, '#')) c->alternate = 1;
        else if (take(format, '+')) c->plus = '+';
        else if (take(format, ' ')) c->plus = c->plus ? c->plus : ' ';
        else break;
    }
    c->width = take_count(format);
    c->precision = take(format, '.') ? take_count(format) : NONE;
    c->bits = 64;
    if (take(format, 'h')) c->bits = take(format, 'h') ? 8 : 16;
    else if (take(format, 'l')) take(format, 'l');
    else if (is_one_of(peek(format), "jztL")) skip(format, 1);
    else c->bits = 32;

    char kind = peek(format);
    skip(format, 1);
    c->is_upper = is_one_of(kind, "XEFGA");
    c->kind = (char)(c->is_upper ? kind - 'A' + 'a' : kind);
    return is_one_of(c->kind, "diouxcspefga%");
}

/* The argument for a '*'. */
static int32_t take_star(struct span *record) {
    struct span value;
    enum tag tag = take_value(record, &value);
    uint32_t word = tag == WORD || tag == LONG_WORD ? little_endian(value.bytes, 4) : 0;
    uint32_t size = word >> 31 ? 0u - word : word;
    int32_t count = size > MAX_WIDTH ? MAX_WIDTH : (int32_t)size;
    return word >> 31 ? -count : count;
}

static void set_word(struct field *field, const char *word, uint32_t size) {
    field->text.bytes = (const uint8_t *)word;
    field->text.size = size;
}

static void set_integer(struct field *field, const struct conversion *c, enum tag tag,
                        uint64_t value) {
    uint64_t mask = c->bits == 8 ? 0xFF : c->bits == 16 ? 0xFFFF : 0xFFFFFFFF;
    if (c->bits == 64 && tag == LONG_WORD) mask = UINT64_MAX;
    value &= mask;
    if (c->kind == 'd' || c->kind == 'i') {
        field->sign = value > mask >> 1 ? '-' : c->plus;
        if (field->sign == '-') value = (0u - value) & mask;
    }
    set_number(&field->number, c->kind == 'o' ? 8 : is_one_of(c->kind, "xp") ? 16 : 10, value);
    int32_t count = field->number.count, least = c->precision == NONE ? 1 : c->precision;
    if (c->kind == 'o' && c->alternate) count++; /* For a zero in front. */
    field->first = (count > least ? count : least) - 1;
    field->has_0x = c->kind == 'p' || (c->kind == 'x' && c->alternate && value);
}

/* The bits of the double that equals a float. */
static uint64_t widened(uint32_t bits) {
    uint32_t exponent = bits >> 23 & 0xFF, fraction = bits & 0x7FFFFF;
    if (exponent == 0xFF) {
        exponent = 0x7FF;
    } else if (exponent) {
        exponent += 1023 - 127;
    } else if (fraction) { /* It is subnormal, but the double is not. */
        for (exponent = 1023 - 126; !(fraction >> 23); exponent--) fraction <<= 1;
        fraction &= 0x7FFFFF;
    }
    return (uint64_t)((bits & 0x80000000u) | exponent << 20) << 32 | (uint64_t)fraction << 29;
}

static void set_real(struct field *field, const struct conversion *c, uint64_t bits) {
    const uint64_t one = (uint64_t)1 << 52;
    struct number *n = &field->number;
    int32_t biased = (int32_t)(bits >> 52) & 0x7FF, exponent = biased ? biased - 1023 : -1022;
    uint64_t fraction = bits & (one - 1);
    field->sign = bits >> 63 ? '-' : c->plus;
    if (biased == 0x7FF) {
        set_word(field, fraction ? (c->is_upper ? "NAN" : "nan") : (c->is_upper ? "INF" : "inf"), 3);
        return;
    }
    set_number(n, c->kind == 'a' ? 16 : 10, biased ? one | fraction : fraction);
    if (!n->count) exponent = 0;

    int32_t decimals = c->precision != NONE ? c->precision : c->kind == 'a' ? 13 : 6;
    int is_scientific = c->kind == 'e', drops_zeros = c->kind == 'g' && !c->alternate;
    if (c->kind == 'a') {
        n->lowest = -13;
        drops_zeros = c->precision == NONE;
        field->has_0x = 1;
        field->exponent_letter = c->is_upper ? 'P' : 'p';
        field->exponent = exponent;
    } else {
        scale_by_power_of_two(n, exponent - 52);
    }
    if (c->kind == 'g') { /* Its precision counts significant digits, and the value picks a style. */
        if (decimals) decimals--;
        round_to(n, highest(n) - decimals);
        is_scientific = highest(n) < -4 || highest(n) > decimals;
        if (!is_scientific) decimals -= highest(n);
    }
    round_to(n, (is_scientific ? highest(n) : 0) - decimals);
    if (is_scientific) {
        field->exponent_letter = c->is_upper ? 'E' : 'e';
        field->exponent = field->units = highest(n);
    }
    field->first = highest(n) > field->units ? highest(n) : field->units;
    while (drops_zeros && decimals && !digit_at(n, field->units - decimals)) decimals--;
    field->decimals = decimals;
    field->has_point = decimals || c->alternate;
}

static void put_digits(struct output *out, const struct conversion *c, const struct number *n,
                       int32_t first, int32_t last) {
    const char *letters = c->is_upper ? "0123456789ABCDEF" : "0123456789abcdef";
    for (int32_t power = first; power >= last; power--) put(out, letters[digit_at(n, power)]);
}

static void put_field(struct output *out, const struct conversion *c, const struct field *field) {
    uint32_t exponent = (uint32_t)(field->exponent < 0 ? -field->exponent : field->exponent);
    int pads_exponent = c->kind != 'a' && exponent < 10;
    int32_t length = (field->sign != 0) + 2 * field->has_0x + (int32_t)field->text.size +
                     (field->first - field->units + 1) + field->has_point + field->decimals;
    if (field->exponent_letter) length += 2 + pads_exponent + decimal_length(exponent);
    int32_t padding = c->width - length;

    if (!c->left && !c->zeros) repeat(out, ' ', padding);
    if (field->sign) put(out, field->sign);
    if (field->has_0x) put_text(out, c->is_upper ? "0X" : "0x");
    if (!c->left && c->zeros) repeat(out, '0', padding);
    put_bytes(out, field->text.bytes, field->text.size);
    put_digits(out, c, &field->number, field->first, field->units);
    if (field->has_point) put(out, '.');
    put_digits(out, c, &field->number, field->units - 1, field->units - field->decimals);
    if (field->exponent_letter) {
        put(out, field->exponent_letter);
        put(out, field->exponent < 0 ? '-' : '+');
        repeat(out, '0', pads_exponent);
        put_decimal(out, exponent);
    }
    if (c->left) repeat(out, ' ', padding);
}

/* Takes its arguments off the record. False if the value is missing, or of the wrong kind. */
static int convert(struct output *out, struct conversion *c, struct span *record) {
    if (c->width == STAR && (c->width = take_star(record)) < 0) c->left = 1, c->width = -c->width;
    if (c->precision == STAR && (c->precision = take_star(record)) < 0) c->precision = NONE;

    struct span value;
    enum tag tag = take_value(record, &value);
    int is_integer = tag == WORD || tag == LONG_WORD, is_real = tag == FLOAT || tag == DOUBLE;
    uint64_t bits = is_integer || is_real ? little_endian(value.bytes, 4) : 0;
    if (tag == LONG_WORD || tag == DOUBLE) bits |= (uint64_t)little_endian(value.bytes + 4, 4) << 32;
    if (tag == FLOAT) bits = widened((uint32_t)bits);
    int is_zero = (is_integer && !bits) || (is_real && !(bits << 1));

    uint8_t digits[MAX_DIGITS];
    struct field field;
    field.sign = field.exponent_letter = 0;
    field.has_0x = field.has_point = 0;
    field.text.bytes = value.bytes, field.text.size = 0;
    field.number.digits = digits, field.number.count = field.number.lowest = 0;
    field.first = -1, field.units = field.decimals = field.exponent = 0;
    if (c->kind == 's' && tag == STRING) {
        int is_cut = c->precision != NONE && (uint32_t)c->precision < value.size;
        field.text.size = is_cut ? (uint32_t)c->precision : value.size;
    } else if (c->kind == 'c' && is_integer) {
        field.text.size = 1;
    } else if (c->kind == 'p' && is_zero) {
        set_word(&field, "(nil)", 5);
    } else if (is_one_of(c->kind, "diouxp") && is_integer) {
        set_integer(&field, c, tag, bits);
    } else if (is_one_of(c->kind, "efga") && is_real) {
        set_real(&field, c, bits);
    } else {
        return 0;
    }
    /* Zeros pad only numbers, and no integer that has a precision. */
    if (c->kind == 's' || field.text.size || (is_integer && c->precision != NONE)) c->zeros = 0;
    put_field(out, c, &field);
    return 1;
}

/* ---- Records ---- */

static int is_whole(const volatile uint8_t *bytes, uint32_t size) {
    struct span record = {bytes, size}, value;
    enum tag tag = take_value(&record, &value);
    if (tag < STRING) return 0; /* The format comes first. */
    while (tag < MISSING) tag = take_value(&record, &value);
    return tag == MISSING;
}

/* A conversion that cannot be made stays as it is. */
static void put_record(struct output *out, const volatile uint8_t *bytes, uint32_t size) {
    struct span record = {bytes, size}, format;
    take_value(&record, &format);
    while (format.size) {
        struct span rest = {format.bytes, format.size};
        struct conversion c;
        uint32_t length = 1;
        if (take(&rest, '%') && parse(&rest, &c)) {
            length = format.size - rest.size;
            if (c.kind == '%') put(out, '%');
            else if (!convert(out, &c, &record)) put_bytes(out, format.bytes, length);
        } else {
            put_bytes(out, format.bytes, length);
        }
        skip(&format, length);
    }
}

enum eddy_result eddy_print_buffer(const struct eddy_gpu *gpu, eddy_pointer buffer, uint32_t bytes) {
    if (gpu->bus.read(gpu->bus.context, EDDY_REG_STATUS) & EDDY_STATUS_BUSY) return EDDY_BUSY;
    const volatile uint8_t *header = (const volatile uint8_t *)eddy_memory(gpu, buffer);
    uint32_t used = little_endian(header, 4), lost = little_endian(header + 4, 4);
    if (used > bytes - HEADER_BYTES) used = bytes - HEADER_BYTES;

    struct output out;
    out.gpu = gpu, out.length = 0, out.last = '\n';
    struct span rest = {header + HEADER_BYTES, used};
    while (rest.size >= HEADER_BYTES) {
        uint32_t size = little_endian(rest.bytes, 4);
        if (size < HEADER_BYTES || size > rest.size) break;
        /* A record has no seal if the launch was stopped while a thread wrote it. */
        if (little_endian(rest.bytes + 4, 4) == SEAL) {
            const volatile uint8_t *values = rest.bytes + HEADER_BYTES;
            if (is_whole(values, size - HEADER_BYTES)) put_record(&out, values, size - HEADER_BYTES);
            else put_text(&out, "[printf: a stray store damaged this record]\n");
        }
        skip(&rest, size);
    }
    if (lost) {
        if (out.last != '\n') put(&out, '\n');
        put_text(&out, "[printf buffer overflow: the output of ");
        put_decimal(&out, lost);
        put_text(&out, " calls was lost; a launch can print ");
        put_decimal(&out, bytes >> 10);
        put_text(&out, " KiB]\n");
    }
    flush(&out);
    eddy_write(gpu, buffer, NULL, HEADER_BYTES + used);
    return EDDY_OK;
}

enum eddy_result eddy_print(const struct eddy_gpu *gpu, const struct eddy_image *image) {
    if (!image->segment_count) return EDDY_OK;
    const struct eddy_segment *last = &image->segments[image->segment_count - 1];
    if (last->size != HEADER_BYTES || last->address + HEADER_BYTES >= image->end) return EDDY_OK;
    return eddy_print_buffer(gpu, last->address, image->end - last->address);
}
