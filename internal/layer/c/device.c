// What platforms and devices say of command buffers.
//
// The signatures of the extension's functions differ between its revisions. So a driver that has it keeps its revision, and a
// program that was written for that still works.
#include "graph.h"
#include "settings.h"

#include <string.h>

enum { CAPABILITIES = 0x12a9, SUPPORTED_PROPERTIES = 0x129a, REQUIRED_PROPERTIES = 0x12aa, UPDATE_CAPABILITIES = 0x12b0 };
enum { CAN_PRINT = 1, CAN_ENQUEUE = 2, CAN_OVERLAP = 4, CAN_BE_OUT_OF_ORDER = 8 };

// Revision 1.0.0 has the functions of 0.9.8.
enum { SECOND_MAJOR = 2U << 22U };

static const struct revisions latest = {REVISION(8), REVISION(5)};
static const char base_name[] = "cl_khr_command_buffer", updates_name[] = "cl_khr_command_buffer_mutable_dispatch";

struct versioned {
    cl_uint version;
    char name[64];
};

// ask returns a driver's answer about a device or, with none, a platform. It ends in one more zero.
static struct bytes ask(cl_platform_id platform, cl_device_id device, cl_uint name) {
    const cl_icd_dispatch *driver = below(platform);
    size_t size = 0;
    cl_int status = device ? driver->clGetDeviceInfo(device, name, 0, NULL, &size) : driver->clGetPlatformInfo(platform, name, 0, NULL, &size);
    struct bytes said = {allocate(size + 1), size, size + 1};
    if (status == CL_SUCCESS) {
        status = device ? driver->clGetDeviceInfo(device, name, size, said.data, NULL) : driver->clGetPlatformInfo(platform, name, size, said.data, NULL);
    }
    said.size = status == CL_SUCCESS ? size : 0;
    return said;
}

struct revisions revisions_of(cl_platform_id platform) {
    if (!platform || settings.command_buffers == COMMAND_BUFFERS_DRIVER) {
        return (struct revisions){0};
    }
    struct bytes version = ask(platform, NULL, CL_PLATFORM_VERSION);
    struct revisions found = strcmp(version.data, "OpenCL 3.0") >= 0 ? latest : (struct revisions){0}; // which can clone kernels
    bytes_free(&version);
    cl_device_id device = NULL;
    if (!found.base || settings.command_buffers == COMMAND_BUFFERS_LATEST || below(platform)->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) {
        return found;
    }
    struct bytes list = ask(platform, device, CL_DEVICE_EXTENSIONS_WITH_VERSION);
    for (size_t i = 0; i < COUNT(struct versioned, list); i++) {
        const struct versioned *v = &ITEMS(struct versioned, list)[i];
        found.base = strcmp(v->name, base_name) == 0 ? v->version : found.base;
        found.updates = strcmp(v->name, updates_name) == 0 ? v->version : found.updates;
    }
    bytes_free(&list);
    return found.base < REVISION(0) || found.base >= SECOND_MAJOR || found.updates >= SECOND_MAJOR ? (struct revisions){0} : found;
}

// is_replaced is also true for the extensions that build on the driver's own command buffers.
static bool is_replaced(const char *extension) { return strstr(extension, "_command_buffer"); }

static struct bytes with_names(struct bytes said) {
    struct bytes list = {0};
    for (char *rest = said.data; rest;) {
        const char *name = strsep(&rest, " ");
        if (*name && !is_replaced(name)) {
            bytes_append(&list, name, strlen(name));
            bytes_append(&list, " ", 1);
        }
    }
    bytes_append(&list, base_name, strlen(base_name));
    bytes_append(&list, " ", 1);
    bytes_append(&list, updates_name, sizeof updates_name);
    return list;
}

static struct bytes with_versions(struct bytes said, struct revisions r) {
    struct bytes list = {0};
    for (size_t i = 0; i < COUNT(struct versioned, said); i++) {
        if (!is_replaced(ITEMS(struct versioned, said)[i].name)) {
            bytes_append(&list, &ITEMS(struct versioned, said)[i], sizeof(struct versioned));
        }
    }
    struct versioned own[] = {{.version = r.base}, {.version = r.updates}};
    memcpy(own[0].name, base_name, sizeof base_name);
    memcpy(own[1].name, updates_name, sizeof updates_name);
    bytes_append(&list, own, sizeof own);
    return list;
}

static cl_int list_extensions(struct bytes said, bool versions, struct revisions r, size_t room, void *into, size_t *size) {
    struct bytes list = versions ? with_versions(said, r) : with_names(said);
    cl_int status = driver_answer(list.data, list.size, room, into, size);
    bytes_free(&said);
    bytes_free(&list);
    return status;
}

static cl_int CL_API_CALL get_platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *into, size_t *size) {
    bool versions = name == CL_PLATFORM_EXTENSIONS_WITH_VERSION;
    struct revisions r = revisions_of(versions || name == CL_PLATFORM_EXTENSIONS ? platform : NULL);
    return r.base ? list_extensions(ask(platform, NULL, name), versions, r, room, into, size) : below(platform)->clGetPlatformInfo(platform, name, room, into, size);
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t room, void *into, size_t *size) {
    const cl_icd_dispatch *driver = below(device);
    bool versions = name == CL_DEVICE_EXTENSIONS_WITH_VERSION, lists = versions || name == CL_DEVICE_EXTENSIONS;
    bool of_graphs = lists || name == CAPABILITIES || name == SUPPORTED_PROPERTIES || name == REQUIRED_PROPERTIES || name == UPDATE_CAPABILITIES;
    cl_platform_id platform = of_graphs ? platform_of(device) : NULL;
    struct revisions r = revisions_of(platform);
    if (!r.base || name == SUPPORTED_PROPERTIES) {
        return driver->clGetDeviceInfo(device, r.base ? CL_DEVICE_QUEUE_ON_HOST_PROPERTIES : name, room, into, size);
    }
    if (lists) {
        return list_extensions(ask(platform, device, name), versions, r, room, into, size);
    }
    const cl_ulong can = CAN_PRINT | CAN_ENQUEUE | CAN_OVERLAP | (r.base < REVISION(6) ? CAN_BE_OUT_OF_ORDER : 0);
    return driver_answer(&(cl_ulong){name == CAPABILITIES ? can : name == UPDATE_CAPABILITIES ? ALL_FIELDS : 0}, sizeof can, room, into, size);
}

void device_intercept(cl_icd_dispatch *table) {
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceInfo = get_device_info;
}
