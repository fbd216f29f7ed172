// The two ways into a process.
//
// A loader that knows layers calls clInitLayer. One that does not, such as NVIDIA's, is given the library as a driver. It
// then offers no platform, but loads the real drivers and patches the table of functions that their objects point to.
// A loader that does both loads drivers first, so becoming a layer undoes the patches.
#include "driver.h"
#include "process.h"
#include "queue.h"
#include "settings.h"
#include "tally.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ENTRY(name) (offsetof(cl_icd_dispatch, name) / sizeof(void *))

enum { ENTRIES = ENTRY(clSetContextDestructorCallback) + 1, MAX_DRIVERS = 16 };
// From cl_layer.h, which older headers lack and newer ones declare differently.
enum { LAYER_API_VERSION = 0x4240, LAYER_NAME = 0x4241, LAYER_API_VERSION_100 = 100 };

union functions {
    cl_icd_dispatch named;
    void *numbered[ENTRIES];
};

static union functions ours, next_layer;
static bool layered;

static struct patch {
    void **table;
    size_t entries;
    union functions original;
} patches[MAX_DRIVERS];
static size_t patched;

const cl_icd_dispatch *below(const void *handle) {
    for (size_t i = 0; i < patched; i++) {
        if (i + 1 == patched || !handle || *(void **const *)handle == patches[i].table) {
            return &patches[i].original.named;
        }
    }
    return &next_layer.named;
}

const cl_icd_dispatch *layer(void) { return &ours.named; }

cl_int driver_answer(const void *value, size_t size, size_t room, void *into, size_t *size_out) {
    if (into && room < size) {
        return CL_INVALID_VALUE;
    }
    if (into && size > 0) {
        memcpy(into, value, size);
    }
    if (size_out) {
        *size_out = size;
    }
    return CL_SUCCESS;
}

static void start_once(void) {
    settings_read();
    if (settings.off) {
        return;
    }
    tally_open();
    process_watch();
    device_intercept(&ours.named);
    event_intercept(&ours.named);
    extension_intercept(&ours.named);
    enqueue_intercept(&ours.named);
    kernel_intercept(&ours.named);
    memory_intercept(&ours.named);
    module_intercept(&ours.named);
    pass_intercept(&ours.named);
    pointer_intercept(&ours.named);
    program_intercept(&ours.named);
    queue_intercept(&ours.named);
    substitute_intercept(&ours.named);
    transfer_intercept(&ours.named);
}

static void start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
}

// overlay writes the functions that are in both a table and the layer. The table may be in read-only memory, which then
// stays writable: its pages may hold other things that were.
static bool overlay(const struct patch *p, const union functions *with) {
    char *page = (char *)p->table - (uintptr_t)p->table % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (mprotect(page, (size_t)((char *)(p->table + p->entries) - page), PROT_READ | PROT_WRITE) != 0) {
        return false;
    }
    for (size_t i = 0; i < p->entries; i++) {
        if (ours.numbered[i] && p->original.numbered[i]) {
            p->table[i] = with->numbered[i];
        }
    }
    return true;
}

// entries_of returns the length of a platform's table, or 0 if it is older than the functions that the layer calls.
static size_t entries_of(cl_platform_id platform, const cl_icd_dispatch *table) {
    char version[256] = "";
    table->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    return strcmp(version, "OpenCL 3.0") >= 0   ? ENTRIES
           : strcmp(version, "OpenCL 2.1") >= 0 ? ENTRY(clSetProgramReleaseCallback)
           : strcmp(version, "OpenCL 2.0") >= 0 ? ENTRY(clGetKernelSubGroupInfoKHR)
           : strcmp(version, "OpenCL 1.2") >= 0 ? ENTRY(clCreateFromGLTexture)
                                                : 0;
}

static void patch_platform(cl_platform_id platform) {
    void **table = *(void ***)platform;
    for (size_t i = 0; i < patched; i++) {
        if (patches[i].table == table) {
            return;
        }
    }
    struct patch *p = &patches[patched];
    *p = (struct patch){.table = table, .entries = entries_of(platform, (const cl_icd_dispatch *)table)};
    memcpy(p->original.numbered, table, p->entries * sizeof *table);
    if (p->entries > 0 && overlay(p, &ours)) {
        patched++;
    }
}

static void patch_driver(const char *library) {
    void *driver = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    // The mark keeps out this library, and any other copy of it.
    if (!driver || dlsym(driver, "fusec_layer")) {
        return;
    }
    void *(*find)(const char *) = (void *(*)(const char *))dlsym(driver, "clGetExtensionFunctionAddress");
    typedef cl_int (*list_function)(cl_uint, cl_platform_id *, cl_uint *);
    list_function list = find ? (list_function)find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platforms[MAX_DRIVERS] = {0};
    cl_uint count = 0;
    if (!list || list(0, NULL, &count) != CL_SUCCESS || count == 0 || count > MAX_DRIVERS || list(count, platforms, NULL) != CL_SUCCESS) {
        return;
    }
    for (cl_uint i = 0; i < count && patched < MAX_DRIVERS; i++) {
        patch_platform(platforms[i]);
    }
}

// patch_drivers looks for drivers where Khronos's loader does.
static void patch_drivers(void) {
    const char *folder = getenv("OCL_ICD_VENDORS");
    char *names = strdup(settings.drivers), *rest = names, path[PATH_MAX];
    while (rest) {
        const char *name = strsep(&rest, ":");
        if (*name) {
            patch_driver(name);
        }
    }
    free(names);
    glob_t files = {0};
    (void)snprintf(path, sizeof path, "%s/*.icd", folder && *folder ? folder : "/etc/OpenCL/vendors");
    glob(path, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "re");
        if (file && fgets(path, sizeof path, file)) {
            path[strcspn(path, "\r\n")] = 0;
            patch_driver(path);
        }
        if (file) {
            (void)fclose(file);
        }
    }
    globfree(&files);
}

EXPORT const char fusec_layer[] = "fusec";

static cl_int CL_API_CALL no_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    (void)room, (void)platforms;
    start();
    if (!settings.off && !layered && patched == 0) {
        patch_drivers();
    }
    if (count) {
        *count = 0;
    }
    return CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int CL_API_CALL no_platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *into, size_t *size) {
    (void)platform, (void)name, (void)room, (void)into, (void)size;
    return CL_INVALID_PLATFORM;
}

EXPORT void *CL_API_CALL clGetExtensionFunctionAddress(const char *name) {
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) {
        return (void *)no_platforms;
    }
    return strcmp(name, "clGetPlatformInfo") == 0 ? (void *)no_platform_info : NULL; // ocl-icd asks for it first
}

EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_uint name, size_t room, void *into, size_t *size) {
    const cl_uint version = LAYER_API_VERSION_100;
    switch (name) {
    case LAYER_API_VERSION:
        return driver_answer(&version, sizeof version, room, into, size);
    case LAYER_NAME:
        return driver_answer(fusec_layer, sizeof fusec_layer, room, into, size);
    default:
        return CL_INVALID_VALUE;
    }
}

// pin keeps the library that holds an address in memory: the layer's thread may call it after the program has closed it.
static void pin(const void *address) {
    Dl_info library;
    if (dladdr(address, &library)) {
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
}

EXPORT cl_int CL_API_CALL clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out, const cl_icd_dispatch **table) {
    start();
    if (!target || !entries_out || !table || entries < ENTRY(clCreateFromGLTexture) || settings.off) {
        return CL_INVALID_VALUE;
    }
    if (layered) {
        queues_stand_aside("the process has two OpenCL loaders");
        return CL_INVALID_OPERATION;
    }
    if (patched > 0 && queues_exist()) { // the patches serve another loader, and will serve this one too
        return CL_INVALID_OPERATION;
    }
    for (; patched > 0; patched--) {
        overlay(&patches[patched - 1], &patches[patched - 1].original);
    }
    *entries_out = entries < ENTRIES ? entries : ENTRIES;
    memcpy(next_layer.numbered, target, *entries_out * sizeof(void *));
    pin(next_layer.numbered[ENTRY(clFinish)]);
    layered = true;
    *table = &ours.named;
    return CL_SUCCESS;
}

EXPORT cl_int CL_API_CALL clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                                                    const cl_icd_dispatch **table, const cl_ulong *properties) {
    (void)properties;
    return clInitLayer(entries, target, entries_out, table);
}
