// What the test programs share. Each runs the scenario that its argument names.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(actual, wanted)                                                             \
    do {                                                                                   \
        long long actual_ = (long long)(actual), wanted_ = (long long)(wanted);            \
        if (actual_ != wanted_) {                                                          \
            printf("line %d: %s is %lld, not %lld\n", __LINE__, #actual, actual_, wanted_); \
            failures++;                                                                    \
        }                                                                                  \
    } while (0)
#define OK(call) EXPECT(call, 0)

static int failures;
static struct { const char* name; void (*run)(); } scenarios[32];
static int scenario_count;

#define SCENARIO(name)                                                                    \
    static void name();                                                                   \
    static int name##_number = (scenarios[scenario_count] = {#name, name}, scenario_count++); \
    static void name()

int main(int, char** arguments) {
    for (int i = 0; i < scenario_count; i++)
        if (!strcmp(scenarios[i].name, arguments[1])) scenarios[i].run(), printf("done\n");
    return failures != 0;
}
