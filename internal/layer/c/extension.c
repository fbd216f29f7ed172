// An extension's functions are called through pointers that the driver gives out, past the layer. So once the program has
// one that may do more than answer a question, nothing can be held any more.
#include "driver.h"
#include "queue.h"

#include <stdio.h>
#include <string.h>

static bool harmless(const char *name) {
    const char *const starts[] = {"clGet", "clIcd", "clCreateProgram", "clUnloadPlatformCompiler"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        if (strncmp(name, starts[i], strlen(starts[i])) == 0) {
            return true;
        }
    }
    return false;
}

static void *given_out(void *function, const char *name) {
    if (function && !harmless(name)) {
        char why[256];
        (void)snprintf(why, sizeof why, "the program took %s, a function of an extension that fusec cannot follow", name);
        queues_stand_aside(why);
    }
    return function;
}

static void *CL_API_CALL address_for_platform(cl_platform_id platform, const char *name) {
    return given_out(below(platform)->clGetExtensionFunctionAddressForPlatform(platform, name), name);
}

static void *CL_API_CALL address(const char *name) { return given_out(below(NULL)->clGetExtensionFunctionAddress(name), name); }

void extension_intercept(cl_icd_dispatch *table) {
    table->clGetExtensionFunctionAddressForPlatform = address_for_platform;
    table->clGetExtensionFunctionAddress = address;
}
