// The one way from a program to Eddy's server.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Makes call `number` of the API's table, and waits for it. Any thread may. The first call
// connects, or starts a server. `result` stays as it is if the call cannot be sent.
void eddy_call(uint64_t number, const void* arguments, size_t size, void* result, size_t room);
