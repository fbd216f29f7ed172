#include "queue.h"

#include "debt.h"
#include "event.h"
#include "lock.h"
#include "mark.h"
#include "plan.h"
#include "process.h"
#include "program.h"
#include "settings.h"
#include "shape.h"
#include "table.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

// Holding costs time, and keeps the device waiting. So each window that does not gain adds doubt to its first kernel, and
// a window that would start with a kernel in enough doubt is not held. That takes one off, so some still are.
enum { DOUBT_ENOUGH = 128, DOUBT_OF_NO_GAIN = 32, DOUBT_OF_NEW = 1, DOUBT_AFTER_GAIN = -4096 };
enum { SLOW_TICK_MS = 100, DRAIN_MS = 2000 };

static struct table handles;
static struct bytes all;
static bool aside;
static atomic_bool any_passing;

// NOLINTNEXTLINE(bugprone-macro-parentheses): q is declared
#define EACH_QUEUE(q) for (struct queue *q = NULL, **at_ = NULL; (q = next_queue(&at_));)

static struct queue *next_queue(struct queue ***at) {
    *at = *at ? *at + 1 : ITEMS(struct queue *, all);
    return *at && (char *)*at < all.data + all.size ? **at : NULL;
}

struct queue *queue_find(cl_command_queue handle) { return table_get(&handles, handle); }

// follow orders a queue's next commands after all that another has.
static void follow(const struct queue *q, const struct queue *other) {
    const cl_icd_dispatch *driver = below(q->handle);
    cl_event end = NULL;
    if (driver->clEnqueueMarkerWithWaitList(other->handle, 0, NULL, &end) == CL_SUCCESS) {
        driver->clFlush(other->handle);
        driver->clEnqueueBarrierWithWaitList(q->handle, 1, &end, NULL);
        driver->clReleaseEvent(end);
    }
}

struct queue *queue_use(cl_command_queue handle) {
    struct queue *q = queue_find(handle);
    if (!q || q->used || queue_rehearses(q)) {
        return q;
    }
    bool accompanied = q->accompanied;
    EACH_QUEUE(other) {
        if (other->context == q->context && other->used) {
            accompanied = true;
            if (other->ran_a_plan && !other->accompanied && !events_pending()) {
                follow(q, other);
            }
        }
    }
    EACH_QUEUE(other) { other->accompanied |= accompanied && other->context == q->context; }
    q->used = true;
    return q;
}

enum tally queue_refusal(const struct queue *q) {
    if (!q || q->failure || aside || order_nested() || process_exiting() || (settings.never && !*settings.record)) {
        return TALLY_ASIDE;
    }
    return events_pending() ? TALLY_USER_EVENT : TALLY_NONE;
}

bool queue_skips(struct queue *q, struct code *code) {
    if (q->replay) {
        return false;
    }
    if (q->passing == 0 && window_length(&q->window) == 0 && code && code->doubt >= DOUBT_ENOUGH) {
        code->doubt--;
        q->passing = WINDOW_COMMANDS;
        any_passing = true;
    }
    if (q->passing == 0) {
        return false;
    }
    q->passing--;
    return true;
}

static void learn(struct code *first, enum tally result) {
    if (!first || settings.sync || *settings.record) {
        return;
    }
    if (result == TALLY_FUSED) {
        first->doubt = DOUBT_AFTER_GAIN;
    } else if (result == TALLY_COMPILING) {
        first->doubt = first->doubt < 0 ? first->doubt : 0;
    } else {
        first->doubt += result == TALLY_NEW && first->doubt + 1 < DOUBT_ENOUGH ? DOUBT_OF_NEW : DOUBT_OF_NO_GAIN;
    }
}

static void let_go(const struct window *w) {
    for (size_t i = 0; i < window_roots(w); i++) {
        window_root(w, i)->holder = NULL;
    }
}

void queue_send(struct queue *q, enum tally why) {
    struct window *w = &q->window;
    q->passing = 0;
    if (window_length(w) == 0 || order_nested()) {
        return;
    }
    struct verdict v = {.result = why};
    if (w->launches > 1 || *settings.record) {
        v = shape_judge(q);
        v.result = w->launches > 1 ? v.result : why;
    }
    if (queue_rehearses(q)) {
        let_go(w);
        window_clear(w);
        return;
    }
    for (size_t i = 0; i < window_roots(w); i++) {
        struct memory *root = window_root(w, i);
        bool writes = !v.plan || plan_writes(v.plan, i);
        debts_guard(q, root, writes);
        if (writes) {
            mark_written(root);
        }
        if (v.hash && !memory_used(root)) {
            memory_watch(root, v.hash + i);
        } else {
            memory_use(root);
        }
    }
    let_go(w);
    learn(q->replay ? NULL : window_command(w, 0)->code, v.result);
    size_t launches = w->launches;
    if (v.result == TALLY_FUSED && !plan_run(v.plan, q)) {
        v.result = TALLY_NO_GAIN;
    }
    if (v.result != TALLY_FUSED) {
        window_send(w, q);
    }
    tally_add(v.result, launches);
}

void queue_send_others(const struct queue *but, enum tally why) {
    EACH_QUEUE(q) {
        if (q != but) {
            queue_send(q, why);
        }
    }
}

static size_t queues_of(cl_context context) {
    size_t count = 0;
    EACH_QUEUE(q) { count += q->context == context; }
    return count;
}

bool queue_alone(const struct queue *q) { return !q->out_of_order && queues_of(q->context) == 1; }

void queue_fail(struct queue *q, cl_int status, const char *what) {
    q->failure = q->failure ? q->failure : status;
    tally_note("late-error", "the driver refused %s with error %d after its enqueue had returned; its event and the queue's next call have the error", what,
               status);
}

bool queue_free_pools(struct queue *q) {
    bool any = q->pools.size > 0;
    for (size_t i = 0; i < COUNT(struct pool, q->pools); i++) {
        cl_mem handle = ITEMS(struct pool, q->pools)[i].handle;
        if (handle) {
            below(handle)->clReleaseMemObject(handle);
        }
    }
    bytes_free(&q->pools);
    return any;
}

void queues_send_all(void) {
    order_lock();
    queue_send_others(NULL, TALLY_INTERRUPTED);
    order_unlock();
}

// await_briefly does not wait for good, since a program may exit with work that never ends.
static void await_briefly(void *event) {
    const struct timespec millisecond = {.tv_nsec = 1000000};
    for (unsigned waited = 0; waited < DRAIN_MS; waited++) {
        cl_int status = CL_COMPLETE;
        below(event)->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
        if (status <= CL_COMPLETE) {
            break;
        }
        nanosleep(&millisecond, NULL);
    }
    below(event)->clReleaseEvent(event);
}

void queues_drain(void) {
    order_lock();
    EACH_QUEUE(q) {
        if (window_length(&q->window) == 0 || order_nested()) {
            continue;
        }
        queue_send(q, TALLY_INTERRUPTED);
        cl_event end = NULL;
        if (below(q->handle)->clEnqueueMarkerWithWaitList(q->handle, 0, NULL, &end) == CL_SUCCESS) {
            below(q->handle)->clFlush(q->handle);
            order_after(await_briefly, end);
        }
    }
    order_unlock();
}

static void finish_and_release(void *handle) {
    below(handle)->clFinish(handle);
    below(handle)->clReleaseCommandQueue(handle);
}

static void catch_up(struct queue *q) {
    queue_send(q, TALLY_INTERRUPTED);
    debts_pay(q);
    if (q->overtaken && !order_nested()) {
        q->overtaken = false;
        below(q->handle)->clRetainCommandQueue(q->handle);
        order_after(finish_and_release, q->handle);
    }
}

void queues_catch_up(void) {
    order_lock();
    EACH_QUEUE(q) { catch_up(q); }
    order_unlock();
}

void queues_make_room(void) {
    order_lock();
    EACH_QUEUE(q) {
        catch_up(q);
        if (!order_nested()) {
            queue_free_pools(q);
        }
    }
    order_unlock();
}

void queues_stand_aside(const char *why) {
    order_lock();
    bool first = !aside;
    aside = true;
    order_unlock();
    if (first) {
        queues_catch_up();
        events_mirror();
        tally_note("stood-aside", "nothing was fused from the time that %s", why);
    }
}

void queues_waited(void) {
    if (!any_passing) {
        return;
    }
    order_lock();
    any_passing = false;
    EACH_QUEUE(q) { q->passing = 0; }
    order_unlock();
}

bool queues_exist(void) {
    order_lock();
    bool any = all.size > 0;
    order_unlock();
    return any;
}

bool queues_aside(void) {
    order_lock();
    bool is = aside;
    order_unlock();
    return is;
}

unsigned queues_tick(unsigned elapsed_ms) {
    const unsigned patience = settings.sync ? SYNC_IDLE_MS : IDLE_MS;
    unsigned next = 0;
    EACH_QUEUE(q) {
        q->idle_ms = q->grew ? 0 : q->idle_ms < POOL_MS ? q->idle_ms + elapsed_ms : POOL_MS;
        q->grew = false;
        if (q->idle_ms >= patience && window_length(&q->window) > 0) {
            queue_send(q, TALLY_IDLE);
            below(q->handle)->clFlush(q->handle);
        }
        debts_cancel(q);
        if (q->idle_ms >= POOL_MS) {
            queue_free_pools(q);
        }
        if (q->idle_ms < SLOW_TICK_MS) { // to be woken for each window would cost the program more than ticks do
            next = IDLE_MS;
        } else if (next == 0 && (q->pools.size > 0 || q->debts.size > 0)) {
            next = SLOW_TICK_MS;
        }
    }
    return next;
}

void queues_forget(void) {
    handles = (struct table){0};
    all = (struct bytes){0};
}

// add records a new queue, if the driver has made one for the host.
static cl_command_queue add(cl_command_queue handle, cl_context context, cl_device_id device) {
    const cl_icd_dispatch *driver = below(context);
    cl_command_queue_properties properties = 0;
    if (!handle || driver->clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL) != CL_SUCCESS) {
        return handle;
    }
    if (properties & CL_QUEUE_ON_DEVICE) {
        queues_stand_aside("the program made a queue on the device");
        return handle;
    }
    struct queue *q = allocate(sizeof *q);
    *q = (struct queue){.handle = handle, .context = context, .device = device, .references = 1, .idle_ms = POOL_MS,
                        .out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, .profiled = properties & CL_QUEUE_PROFILING_ENABLE};
    driver->clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof q->max_local, q->max_local, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof q->local_bytes, &q->local_bytes, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof q->memory_bytes, &q->memory_bytes, NULL);
    order_lock();
    EACH_QUEUE(other) {
        if (other->context == context && queue_alone(other)) {
            catch_up(other);
        }
        q->accompanied |= other->context == context && other->accompanied;
    }
    if (!order_nested()) { // or a loop over the queues may be under way
        table_put(&handles, handle, q);
        bytes_append(&all, &q, sizeof(struct queue *));
        q = NULL;
    }
    order_unlock();
    free(q);
    return handle;
}

static cl_command_queue CL_API_CALL create(cl_context context, cl_device_id device, cl_command_queue_properties properties, cl_int *status) {
    return add(below(context)->clCreateCommandQueue(context, device, properties, status), context, device);
}

static cl_command_queue CL_API_CALL create_with_properties(cl_context context, cl_device_id device, const cl_queue_properties *properties,
                                                           cl_int *status) {
    return add(below(context)->clCreateCommandQueueWithProperties(context, device, properties, status), context, device);
}

static cl_int CL_API_CALL set_property(cl_command_queue handle, cl_command_queue_properties properties, cl_bool on, cl_command_queue_properties *old) {
    queues_stand_aside("the program changed the properties of a queue");
    return below(handle)->clSetCommandQueueProperty(handle, properties, on, old);
}

// send_and_tell ends a queue's window, and returns the failure that the program has not yet been told of.
static cl_int send_and_tell(cl_command_queue handle, enum tally why) {
    cl_int failure = CL_SUCCESS;
    order_lock();
    struct queue *q = queue_find(handle);
    if (q) {
        queue_send(q, why);
        failure = q->failure;
        q->failure = CL_SUCCESS;
    }
    order_unlock();
    return failure;
}

static cl_int CL_API_CALL flush(cl_command_queue handle) {
    cl_int failure = send_and_tell(handle, TALLY_FLUSH), status = below(handle)->clFlush(handle);
    return failure ? failure : status;
}

static cl_int CL_API_CALL finish(cl_command_queue handle) {
    cl_int failure = send_and_tell(handle, TALLY_WAIT), status = below(handle)->clFinish(handle);
    return failure ? failure : status;
}

static cl_int CL_API_CALL retain(cl_command_queue handle) {
    order_lock();
    struct queue *q = queue_find(handle);
    if (q) {
        q->references++;
    }
    order_unlock();
    return below(handle)->clRetainCommandQueue(handle);
}

static void destroy(struct queue *q) {
    catch_up(q);
    queue_free_pools(q);
    table_remove(&handles, q->handle);
    struct queue **list = ITEMS(struct queue *, all);
    while (*list != q) {
        list++;
    }
    *list = ITEMS(struct queue *, all)[COUNT(struct queue *, all) - 1];
    all.size -= sizeof(struct queue *);
    if (q->context_released && queues_of(q->context) == 0) {
        shapes_forget(q->context);
    }
    window_free(&q->window);
    bytes_free(&q->debts);
    free(q);
}

static cl_int CL_API_CALL release(cl_command_queue handle);

static void release_later(void *handle) { release(handle); }

// release is a flush too. For any reference but the last that is left to the next tick, since wrappers copy queues all the time.
static cl_int CL_API_CALL release(cl_command_queue handle) {
    order_lock();
    if (order_nested()) {
        order_after(release_later, handle);
        order_unlock();
        return CL_SUCCESS;
    }
    struct queue *q = queue_find(handle);
    if (q && --q->references == 0) {
        destroy(q);
    }
    order_unlock();
    return below(handle)->clReleaseCommandQueue(handle);
}

// release_context drops the plans, which keep a context alive, once the program has released it and has no queue in it.
static cl_int CL_API_CALL release_context(cl_context context) {
    order_lock();
    EACH_QUEUE(q) { q->context_released |= q->context == context; }
    if (queues_of(context) == 0 && !order_nested()) {
        shapes_forget(context);
    }
    order_unlock();
    return below(context)->clReleaseContext(context);
}

void queue_intercept(cl_icd_dispatch *table) {
    table->clCreateCommandQueue = create;
    table->clCreateCommandQueueWithProperties = create_with_properties;
    table->clSetCommandQueueProperty = set_property;
    table->clFlush = flush;
    table->clFinish = finish;
    table->clRetainCommandQueue = retain;
    table->clReleaseCommandQueue = release;
    table->clReleaseContext = release_context;
}
