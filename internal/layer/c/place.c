#include "place.h"

#include "pointer.h"
#include "usm.h"

struct memory *place_hold(struct place *p) {
    if (!p->address) {
        return p->handle ? memory_hold(p->handle) : NULL;
    }
    struct memory *m = pointer_hold(p->address);
    p->at = m ? (size_t)((const char *)p->address - m->host) : 0;
    return m;
}

cl_int place_set(cl_kernel kernel, cl_uint index, struct place p) {
    if (!p.address) {
        return below(kernel)->clSetKernelArg(kernel, index, sizeof(cl_mem), (const void *)&p.handle);
    }
    return (p.usm ? p.usm->set_argument : below(kernel)->clSetKernelArgSVMPointer)(kernel, index, p.address);
}

cl_int place_copy(cl_command_queue queue, struct place to, struct place from, size_t size, cl_uint count, const cl_event *waits, cl_event *event) {
    if (!to.address) {
        return below(queue)->clEnqueueCopyBuffer(queue, from.handle, to.handle, from.at, to.at, size, count, waits, event);
    }
    return usm_copier(to.usm, queue)(queue, CL_FALSE, (void *)to.address, from.address, size, count, waits, event);
}

cl_int place_fill(cl_command_queue queue, struct place to, const void *pattern, size_t pattern_size, size_t size, cl_uint count, const cl_event *waits,
                  cl_event *event) {
    if (!to.address) {
        return below(queue)->clEnqueueFillBuffer(queue, to.handle, pattern, pattern_size, to.at, size, count, waits, event);
    }
    return usm_filler(to.usm, queue)(queue, (void *)to.address, pattern, pattern_size, size, count, waits, event);
}

cl_int place_read(cl_command_queue queue, void *to, struct place from, size_t size) {
    if (!from.address) {
        return below(queue)->clEnqueueReadBuffer(queue, from.handle, CL_TRUE, from.at, size, to, 0, NULL, NULL);
    }
    return usm_copier(from.usm, queue)(queue, CL_TRUE, to, from.address, size, 0, NULL, NULL);
}
