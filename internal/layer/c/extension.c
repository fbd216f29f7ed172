// An extension's functions are called through pointers that the driver gives out, past the layer. For some, the program
// gets the layer's own instead. Once it has another that may do more than answer a question, nothing can be held any more.
#include "graph.h"
#include "queue.h"
#include "usm.h"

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

void *function_named(const struct named_function *list, const char *name) {
    while (list->name && strcmp(list->name, name) != 0) {
        list++;
    }
    return list->function;
}

static void *graph_function_of(struct revisions r, const char *name) {
    void *const found[] = {graph_function(name), recording_function(name, r), replay_function(name), update_function(name, r)};
    for (size_t i = 0; i < sizeof found / sizeof *found; i++) {
        if (found[i]) {
            return found[i];
        }
    }
    return NULL;
}

// core_function returns the layer's function for one that a later OpenCL has as its own.
static void *core_function(cl_platform_id platform, const char *name) {
    const cl_icd_dispatch *driver = below(platform), *own = layer();
    return function_named((const struct named_function[]){
                              {"clCreateProgramWithILKHR", driver->clCreateProgramWithIL ? (void *)own->clCreateProgramWithIL : NULL},
                              {"clCreateCommandQueueWithPropertiesKHR", driver->clCreateCommandQueueWithProperties ? (void *)own->clCreateCommandQueueWithProperties : NULL},
                              {"clSetProgramSpecializationConstant", driver->clSetProgramSpecializationConstant ? (void *)own->clSetProgramSpecializationConstant : NULL},
                              {0}},
                          name);
}

static void *CL_API_CALL address_for_platform(cl_platform_id platform, const char *name) {
    if (!name) {
        return NULL;
    }
    struct revisions r = revisions_of(strstr(name, "Command") ? platform : NULL);
    void *own = r.base ? graph_function_of(r, name) : NULL;
    if (own || (r.base && strstr(name, "CommandBuffer"))) { // the driver's other functions would not know the layer's command buffers
        return own;
    }
    void *theirs = below(platform)->clGetExtensionFunctionAddressForPlatform(platform, name);
    own = theirs ? usm_function(platform, name) : NULL;
    own = theirs && !own ? core_function(platform, name) : own;
    return own ? own : given_out(theirs, name);
}

static void *CL_API_CALL address(const char *name) { return given_out(below(NULL)->clGetExtensionFunctionAddress(name), name); }

void extension_intercept(cl_icd_dispatch *table) {
    table->clGetExtensionFunctionAddressForPlatform = address_for_platform;
    table->clGetExtensionFunctionAddress = address;
}
