// Preloaded, it copies the X server's $SCREEN to $PICTURE when the program closes its window.
#include <xcb/xcb.h>

#include <cstdlib>
#include <fstream>

xcb_void_cookie_t xcb_destroy_window(xcb_connection_t* connection, xcb_window_t) {
    free(xcb_get_input_focus_reply(connection, xcb_get_input_focus(connection), nullptr));  // It has then drawn.
    std::ofstream(getenv("PICTURE")) << std::ifstream(getenv("SCREEN")).rdbuf();
    return {};
}
