#include "pointer.h"

#include "lock.h"
#include "pass.h"
#include "queue.h"

#include <stdatomic.h>
#include <string.h>

enum { ALIGNMENT = 128 };

static struct bytes allocations; // by their addresses, under the state lock
static atomic_bool any;

bool pointers_exist(void) { return any; }

cl_uint pointer_alignment(cl_uint asked) { return asked > 0 && ALIGNMENT % asked == 0 ? ALIGNMENT : asked; }

size_t pointer_margin(size_t size) { return size > 0 && size % ALIGNMENT == 0; }

static struct memory **list(void) { return ITEMS(struct memory *, allocations); }

// up_to returns how many allocations start at or before an address.
static size_t up_to(const void *address) {
    size_t low = 0;
    for (size_t high = COUNT(struct memory *, allocations); low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)list()[middle]->host <= (uintptr_t)address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct memory *pointer_hold(const void *address) {
    state_lock();
    size_t before = up_to(address);
    struct memory *m = before > 0 ? list()[before - 1] : NULL;
    if (m && (uintptr_t)address - (uintptr_t)m->host <= m->size) {
        m->holds++;
    } else {
        m = NULL;
    }
    state_unlock();
    return m;
}

const struct usm *pointer_usm(const void *address) {
    struct memory *m = pointer_hold(address);
    const struct usm *usm = m ? m->usm : NULL;
    if (m) {
        memory_drop(m);
    }
    return usm;
}

// take_out removes the last allocation that starts from one address up to another, and reports whether there was one.
static bool take_out(const char *from, const char *to) {
    state_lock();
    size_t before = up_to(to);
    struct memory *m = before > 0 && (uintptr_t)list()[before - 1]->host >= (uintptr_t)from ? list()[before - 1] : NULL;
    if (m) {
        memmove((void *)&list()[before - 1], (void *)&list()[before], allocations.size - before * sizeof(struct memory *));
        allocations.size -= sizeof(struct memory *);
    }
    state_unlock();
    if (m) {
        memory_disown(m);
    }
    return m;
}

void *pointer_add(struct memory described) {
    if (!described.host) {
        return NULL;
    }
    if (!atomic_exchange(&any, true)) {
        queues_catch_up();
    }
    while (take_out(described.host, described.host + described.size - 1)) { // one that ended with its context
    }
    described.plain &= (uintptr_t)described.host % ALIGNMENT == 0;
    described.visible = described.used = true;
    struct memory *m = memory_new(described);
    state_lock();
    size_t before = up_to(m->host);
    bytes_extend(&allocations, sizeof(struct memory *));
    memmove((void *)&list()[before + 1], (void *)&list()[before], allocations.size - (before + 1) * sizeof(struct memory *));
    list()[before] = m;
    state_unlock();
    return described.host;
}

void pointer_forget(const void *address) {
    queues_send_all();
    take_out(address, address);
}

static void *CL_API_CALL svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    void *address = below(context)->clSVMAlloc(context, flags, size + pointer_margin(size), pointer_alignment(alignment));
    address = address ? address : below(context)->clSVMAlloc(context, flags, size, pointer_alignment(alignment));
    return pointer_add((struct memory){.host = address, .context = context, .size = size, .flags = flags, .plain = !(flags & CL_MEM_SVM_ATOMICS),
                                       .host_may_write = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER});
}

static void CL_API_CALL svm_free(cl_context context, void *address) {
    pointer_forget(address);
    below(context)->clSVMFree(context, address);
}

// svm_free_later leaves it to a function of the program's, if there is one, to free the memory or not.
static cl_int CL_API_CALL svm_free_later(cl_command_queue queue, cl_uint length, void **addresses,
                                         void(CL_CALLBACK *function)(cl_command_queue, cl_uint, void **, void *), void *data, WAITS) {
    for (cl_uint i = 0; !function && addresses && i < length; i++) {
        pointer_forget(addresses[i]);
    }
    PASS_TO(ANYTHING, below(queue)->clEnqueueSVMFree, length, addresses, function, data);
    return status;
}

void pointer_intercept(cl_icd_dispatch *table) {
    table->clSVMAlloc = svm_allocate;
    table->clSVMFree = svm_free;
    table->clEnqueueSVMFree = svm_free_later;
}
