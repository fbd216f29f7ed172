/* Tells fusec which memory is internal to a program's graphs: SYCL graphs, and OpenCL command buffers.
 *
 * It is C and C++, and has no library to link (before glibc 2.34, -ldl). Unless the program runs under fusec exec, nothing
 * here has any effect. */
#ifndef FUSEC_H
#define FUSEC_H

#ifdef __linux__
#include <dlfcn.h>
#include <string.h>
#endif

struct _cl_mem; /* NOLINT(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): it is OpenCL's */

/* Not for use by programs. The numbers are those of the layer's mark.c, in every release. */
static inline void fusec_tell_layer(int what, const void *subject) {
#if defined(__linux__) && !defined(__SYCL_DEVICE_ONLY__)
    void *layer = dlopen("libfusec-layer.so", RTLD_LAZY | RTLD_NOLOAD);
    void *found = layer ? dlsym(layer, "fusec_mark") : layer;
    if (found) {
        void (*mark)(int, const void *);
        memcpy(&mark, &found, sizeof mark);
        mark(what, subject);
    }
    if (layer) {
        dlclose(layer);
    } else {
        dlerror();
    }
#else
    (void)what;
    (void)subject;
#endif
}

/* These promise that nothing needs the contents of some memory after a graph that uses it has run, and that no host task
 * of the graph does. fusec then need not store them.
 * The pointer is the start of a USM or SVM allocation, and the cl_mem is a buffer that is not part of another. */
static inline void fusec_mark_internal(const void *pointer) { fusec_tell_layer(0, pointer); }
static inline void fusec_mark_internal_mem(struct _cl_mem *buffer) { fusec_tell_layer(1, buffer); }

/* These promise it for one graph: the one that this thread finalizes before it calls fusec_end_graph. */
static inline void fusec_mark_graph_internal(const void *pointer) { fusec_tell_layer(2, pointer); }
static inline void fusec_mark_graph_internal_mem(struct _cl_mem *buffer) { fusec_tell_layer(3, buffer); }
static inline void fusec_end_graph(void) { fusec_tell_layer(4, ""); }

#endif
