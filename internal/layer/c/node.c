// A graph's commands, and the objects that they keep.
#include "graph.h"
#include "kernel.h"
#include "lock.h"
#include "program.h"
#include "table.h"

#include <stdlib.h>

static struct table launches; // that the program has a handle of

bool node_find(const struct node *n) { return n && table_get(&launches, n); }

void node_publish(struct node *n) { table_put(&launches, n, n); }

static void add_place(struct bytes *list, struct place place) {
    struct memory *m = place_hold(&place);
    if (m) {
        bytes_append(list, (const void *)&m, sizeof(struct memory *));
    }
}

struct bytes node_memory(const struct node *n) {
    struct bytes list = {0};
    add_place(&list, n->to);
    add_place(&list, n->from);
    const struct kernel *k = n->launch.kernel ? kernel_find(n->launch.kernel) : NULL;
    for (cl_uint i = 0; k && i < k->code->parameters; i++) {
        const struct setting *s = &k->settings[i];
        add_place(&list, (struct place){.handle = s->kind == SETTING_MEMORY ? s->memory : NULL, .address = s->kind == SETTING_POINTER ? s->address : NULL});
        for (size_t j = 0; s->kind == SETTING_VALUE && j < COUNT(void *, s->value); j++) {
            add_place(&list, (struct place){.address = ITEMS(void *, s->value)[j]});
        }
    }
    return list;
}

static void release_all(struct bytes *handles) {
    for (size_t i = 0; i < COUNT(cl_mem, *handles); i++) {
        layer()->clReleaseMemObject(ITEMS(cl_mem, *handles)[i]);
    }
    bytes_free(handles);
}

void node_retain(struct node *n) {
    struct bytes named = node_memory(n), before = n->retained;
    n->retained = (struct bytes){0};
    for (size_t i = 0; i < COUNT(struct memory *, named); i++) {
        struct memory *m = ITEMS(struct memory *, named)[i];
        if (m->handle) {
            layer()->clRetainMemObject(m->handle);
            bytes_append(&n->retained, (const void *)&m->handle, sizeof(cl_mem));
        }
        memory_drop(m);
    }
    bytes_free(&named);
    release_all(&before);
}

void node_free(struct node *n) {
    order_lock();
    table_remove(&launches, n);
    order_unlock();
    if (n->launch.kernel) {
        layer()->clReleaseKernel(n->launch.kernel);
    }
    if (n->original) {
        layer()->clReleaseKernel(n->original);
    }
    release_all(&n->retained);
    bytes_free(&n->properties);
    bytes_free(&n->pattern);
    free(n);
}

cl_int launch_check(const struct launch *l, cl_device_id device) {
    const cl_icd_dispatch *driver = below(device);
    size_t required[3] = {0}, most[3] = {0}, max_group = 0, group = 1;
    cl_bool uneven = CL_FALSE;
    driver->clGetKernelWorkGroupInfo(l->kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof most, most, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof max_group, &max_group, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, sizeof uneven, &uneven, NULL);
    const struct range *r = &l->range;
    for (cl_uint d = 0; r->local[0] > 0 && d < r->dims; d++) {
        group *= r->local[d];
        if (r->local[d] == 0 || group > max_group || (required[0] > 0 && required[d] != r->local[d]) || (!uneven && r->global[d] % r->local[d] != 0)) {
            return CL_INVALID_WORK_GROUP_SIZE;
        }
        if (r->local[d] > most[d]) {
            return CL_INVALID_WORK_ITEM_SIZE;
        }
    }
    return CL_SUCCESS;
}

bool launch_complete(const struct launch *l) {
    const struct kernel *k = l->kernel ? kernel_find(l->kernel) : NULL;
    for (cl_uint i = 0; k && i < k->code->parameters; i++) {
        if (!k->settings[i].given) {
            return false;
        }
    }
    return true;
}
