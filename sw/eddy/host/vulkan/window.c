// Shows pictures in an X11 window, on the program's own connection. The server calls it.
//
// A program with a window has these libraries. So they are found when needed, and Eddy needs none.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

enum { CONNECTION_OF_DISPLAY, MEASURE, SHOW };  // As in surfaces.py.
enum { Z_PIXMAP = 2, PUT_IMAGE_WORDS = 8 };

typedef struct {
    unsigned sequence;
} Cookie;

typedef struct {
    uint8_t type, depth;
    uint16_t sequence;
    uint32_t length, root;
    int16_t x, y;
    uint16_t width, height;
} Geometry;

static void* function_in(const char* library, const char* name) {
    void* loaded = dlopen(library, RTLD_NOW | RTLD_NODELETE);
    return loaded ? dlsym(loaded, name) : NULL;
}

// Declares `xcb_NAME` as `name`, or else returns 0.
#define NEED(result, name, ...)                                                    \
    static result (*name)(void*, ##__VA_ARGS__);                                   \
    if (!name && !(name = function_in("libxcb.so.1", "xcb_" #name))) return 0

// The window's width, its height from bit 16 on, and its depth from bit 32 on.
static uint64_t measure(void* connection, uint32_t window) {
    NEED(Cookie, get_geometry, uint32_t);
    NEED(Geometry*, get_geometry_reply, Cookie, void**);
    void* error = NULL;
    Geometry* found = get_geometry_reply(connection, get_geometry(connection, window), &error);
    uint64_t packed = found ? found->width | (uint64_t)found->height << 16 | (uint64_t)found->depth << 32 : 0;
    free(found), free(error);
    return packed;
}

// Every request is checked, since Xlib ends a program that gets an error which it did not expect.
static uint64_t show(void* connection, uint32_t window, const uint32_t* pixels, uint32_t width, uint32_t height) {
    NEED(uint32_t, generate_id);
    NEED(uint32_t, get_maximum_request_length);
    NEED(Cookie, create_gc_checked, uint32_t, uint32_t, uint32_t, void*);
    NEED(Cookie, free_gc_checked, uint32_t);
    NEED(Cookie, put_image_checked, uint8_t, uint32_t, uint32_t, uint16_t, uint16_t, int16_t, int16_t, uint8_t,
         uint8_t, uint32_t, const void*);
    NEED(void, discard_reply, unsigned);
    uint8_t depth = measure(connection, window) >> 32;
    uint32_t most_words = get_maximum_request_length(connection);
    if (!depth || most_words < PUT_IMAGE_WORDS + width) return 0;

    uint32_t context = generate_id(connection), most_rows = (most_words - PUT_IMAGE_WORDS) / width;
    discard_reply(connection, create_gc_checked(connection, context, window, 0, NULL).sequence);
    for (uint32_t y = 0; y < height; y += most_rows) {
        uint32_t rows = height - y < most_rows ? height - y : most_rows;
        Cookie put = put_image_checked(connection, Z_PIXMAP, window, context, width, rows, 0, y, 0, depth,
                                       4 * width * rows, pixels + y * width);
        discard_reply(connection, put.sequence);
    }
    discard_reply(connection, free_gc_checked(connection, context).sequence);
    return measure(connection, window);  // Once it has answered, the X server has the picture.
}

uint64_t eddy_window(uint64_t request, void* connection, uint64_t window, void* pixels, uint64_t width,
                     uint64_t height) {
    if (request == MEASURE) return measure(connection, window);
    if (request == SHOW) return show(connection, window, pixels, width, height);
    void* (*connection_of)(void*) = function_in("libX11-xcb.so.1", "XGetXCBConnection");
    return connection_of ? (uint64_t)connection_of(connection) : 0;
}
