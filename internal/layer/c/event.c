#include "event.h"

#include "bytes.h"
#include "lock.h"
#include "queue.h"
#include "table.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef void(CL_CALLBACK *notify_function)(cl_event, cl_int, void *);

// A callback holds its stand-in until it has been called.
struct callback {
    struct stand_in *event;
    cl_int status;
    notify_function notify;
    void *data;
    struct callback *next;
};

struct stand_in {
    cl_event handle;
    cl_command_queue queue;
    cl_command_type type;
    // Under the state lock; holder and outcome change only under both.
    unsigned references, holds;
    struct queue *holder;
    struct outcome outcome;
    bool presumed;
    struct callback *callbacks; // that wait for the command to be sent
};

// A user event of the program's, until it is set.
struct user_event {
    unsigned references;
};

static struct table stand_ins, user_events;
static atomic_size_t pending;

bool events_pending(void) { return pending > 0; }

struct stand_in *event_new(struct queue *q, cl_command_type type, cl_event *handle) {
    cl_event made = below(q->context)->clCreateUserEvent(q->context, NULL);
    if (!made) {
        return NULL;
    }
    struct stand_in *s = allocate(sizeof *s);
    *s = (struct stand_in){.handle = made, .queue = q->handle, .type = type, .references = 1, .holds = 1, .holder = q};
    state_lock();
    table_put(&stand_ins, made, s);
    state_unlock();
    *handle = made;
    return s;
}

static struct stand_in *find(cl_event handle) {
    state_lock();
    struct stand_in *s = table_get(&stand_ins, handle);
    state_unlock();
    return s;
}

// unlock_and_collect unlocks the state, and ends a stand-in that nothing needs.
static void unlock_and_collect(struct stand_in *s) {
    bool unused = s->references == 0 && s->holds == 0;
    if (unused) {
        table_remove(&stand_ins, s->handle);
    }
    state_unlock();
    if (!unused) {
        return;
    }
    const cl_icd_dispatch *driver = below(s->handle);
    if (s->outcome.last) {
        driver->clReleaseEvent(s->outcome.last);
    }
    if (s->outcome.first != s->outcome.last) {
        driver->clReleaseEvent(s->outcome.first);
    }
    driver->clSetUserEventStatus(s->handle, CL_COMPLETE); // a driver may keep one that is never set
    driver->clReleaseEvent(s->handle);
    free(s);
}

static void drop(struct stand_in *s) {
    state_lock();
    s->holds--;
    unlock_and_collect(s);
}

bool event_wanted(const struct stand_in *s) {
    state_lock();
    bool wanted = s->references > 0 || s->holds > 1;
    state_unlock();
    return wanted;
}

void event_presume(struct stand_in *s) {
    state_lock();
    s->presumed = true;
    state_unlock();
}

// real returns the event that tells how a command fares. That of one which the driver refused is the handle itself.
static cl_event real(const struct stand_in *s) { return s->outcome.last ? s->outcome.last : s->handle; }

static void CL_CALLBACK call_back(cl_event event, cl_int status, void *data) {
    (void)event;
    struct callback *c = data;
    state_lock(); // so that all that was written before the callback was set is seen, whatever the driver does
    struct callback own = *c;
    state_unlock();
    own.notify(own.event->handle, status, own.data);
    free(c);
    drop(own.event);
}

// arm gives the driver a list of callbacks for a command that has been sent.
static void arm(void *list) {
    for (struct callback *c = list, *next; c; c = next) {
        state_lock();
        next = c->next;
        cl_event event = real(c->event);
        cl_int wanted = c->status, failure = c->event->outcome.failure;
        state_unlock();
        if (!failure) {
            failure = below(event)->clSetEventCallback(event, wanted, call_back, c);
        }
        if (failure) {
            call_back(event, failure, c);
        }
    }
}

void event_sent(struct stand_in *s, struct outcome outcome) {
    const cl_icd_dispatch *driver = below(s->handle);
    if (outcome.last) {
        driver->clRetainEvent(outcome.last);
    }
    if (outcome.first != outcome.last) {
        driver->clRetainEvent(outcome.first);
    }
    if (outcome.failure) {
        driver->clSetUserEventStatus(s->handle, outcome.failure);
    }
    state_lock();
    struct callback *callbacks = s->callbacks;
    s->holder = NULL;
    s->outcome = outcome;
    s->callbacks = NULL;
    s->holds--;
    unlock_and_collect(s);
    if (callbacks) {
        order_after(arm, callbacks);
    }
}

struct queue *event_holder(cl_event handle) {
    state_lock();
    const struct stand_in *s = table_get(&stand_ins, handle);
    struct queue *holder = s ? s->holder : NULL;
    state_unlock();
    return holder;
}

cl_event event_real(cl_event handle) {
    state_lock();
    const struct stand_in *s = table_get(&stand_ins, handle);
    cl_event event = s ? real(s) : handle;
    state_unlock();
    return event;
}

void event_hold(cl_event handle) {
    state_lock();
    struct stand_in *s = table_get(&stand_ins, handle);
    if (s) {
        s->holds++;
    }
    state_unlock();
    if (!s) {
        below(handle)->clRetainEvent(handle);
    }
}

void event_drop(cl_event handle) {
    struct stand_in *s = find(handle);
    if (s) {
        drop(s);
    } else {
        below(handle)->clReleaseEvent(handle);
    }
}

// send has the driver get an event's command, if that is held.
static void send(cl_event handle) {
    if (!event_holder(handle)) {
        return;
    }
    order_lock();
    struct queue *holder = event_holder(handle);
    if (holder) {
        queue_send(holder, TALLY_WAIT);
    }
    order_unlock();
}

void waits_translate(struct waits *w, cl_uint count, const cl_event *events) {
    w->events = events;
    w->many = NULL;
    if (count == 0 || !events) {
        return;
    }
    if (count > sizeof w->few / sizeof(cl_event)) {
        w->many = allocate(count * sizeof(cl_event));
    }
    cl_event *own = w->many ? w->many : w->few;
    for (cl_uint i = 0; i < count; i++) {
        send(events[i]);
        own[i] = event_real(events[i]);
    }
    w->events = own;
}

void waits_free(struct waits *w) { free(w->many); }

static cl_int CL_API_CALL set_callback(cl_event handle, cl_int status, notify_function notify, void *data) {
    struct stand_in *s = find(handle);
    if (!s || !notify || status < CL_COMPLETE || status > CL_SUBMITTED) {
        return below(handle)->clSetEventCallback(handle, status, notify, data);
    }
    struct callback *c = duplicate(&(struct callback){s, status, notify, data, NULL}, sizeof *c);
    state_lock();
    s->holds++;
    bool held = s->holder;
    if (held) {
        c->next = s->callbacks;
        s->callbacks = c;
    }
    state_unlock();
    if (!held) {
        arm(c);
    }
    return CL_SUCCESS;
}

static void CL_CALLBACK mirror(cl_event handle, cl_int status, void *data) {
    (void)data;
    below(handle)->clSetUserEventStatus(handle, status);
}

void events_mirror(void) {
    struct bytes all = {0};
    state_lock();
    for (size_t i = 0; i < stand_ins.room; i++) {
        struct stand_in *s = stand_ins.slots[i].value;
        if (s && s->references > 0) {
            s->holds++;
            bytes_append(&all, &s->handle, sizeof(cl_event));
        }
    }
    state_unlock();
    for (size_t i = 0; i < COUNT(cl_event, all); i++) {
        cl_event handle = ITEMS(cl_event, all)[i];
        set_callback(handle, CL_COMPLETE, mirror, NULL);
        event_drop(handle);
    }
    bytes_free(&all);
}

cl_event event_span(struct queue *q, cl_command_type type, cl_event first, cl_event last) {
    const struct stand_in *from = find(first), *to = find(last);
    struct outcome whole = {.first = from ? from->outcome.first : first, .last = to ? to->outcome.last : last, .count = 1};
    if (!whole.first || !whole.last) {
        whole = (struct outcome){.failure = to && to->outcome.failure ? to->outcome.failure : CL_OUT_OF_RESOURCES};
    }
    cl_event handle = NULL;
    struct stand_in *s = event_new(q, type, &handle);
    if (s) {
        event_sent(s, whole);
    }
    if (s && queues_aside()) {
        set_callback(handle, CL_COMPLETE, mirror, NULL);
    }
    return handle;
}

static cl_int CL_API_CALL wait_for(cl_uint count, const cl_event *events) {
    struct waits w;
    queues_waited();
    waits_translate(&w, count, events);
    cl_int status = below(count && events ? events[0] : NULL)->clWaitForEvents(count, w.events);
    waits_free(&w);
    return status;
}

// observe returns the outcome of a stand-in's command, for a question about how far that has come.
static struct outcome observe(const struct stand_in *s) {
    send(s->handle);
    state_lock();
    struct outcome outcome = s->outcome;
    bool presumed = s->presumed;
    state_unlock();
    if (presumed && outcome.last) {
        below(outcome.last)->clWaitForEvents(1, &outcome.last);
    }
    return outcome;
}

static cl_int CL_API_CALL get_info(cl_event handle, cl_event_info name, size_t room, void *into, size_t *size) {
    const struct stand_in *s = find(handle);
    if (s && name == CL_EVENT_COMMAND_QUEUE) {
        return driver_answer(&s->queue, sizeof(cl_command_queue), room, into, size);
    }
    if (s && name == CL_EVENT_COMMAND_TYPE) {
        return driver_answer(&s->type, sizeof s->type, room, into, size);
    }
    if (s && name == CL_EVENT_REFERENCE_COUNT) {
        state_lock();
        cl_uint references = s->references;
        state_unlock();
        return driver_answer(&references, sizeof references, room, into, size);
    }
    if (s && name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
        observe(s);
        handle = event_real(handle);
    }
    return below(handle)->clGetEventInfo(handle, name, room, into, size);
}

// get_profile shares the time of a fused window evenly among its commands, so that they follow each other and add up.
static cl_int CL_API_CALL get_profile(cl_event handle, cl_profiling_info name, size_t room, void *into, size_t *size) {
    const cl_icd_dispatch *driver = below(handle);
    const struct stand_in *s = find(handle);
    struct outcome o = s ? observe(s) : (struct outcome){0};
    if ((o.count <= 1 && o.first == o.last) || !o.last) {
        return driver->clGetEventProfilingInfo(o.last ? o.last : handle, name, room, into, size);
    }
    cl_ulong start = 0, end = 0;
    cl_int status = driver->clGetEventProfilingInfo(o.last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    if (status == CL_SUCCESS) {
        status = driver->clGetEventProfilingInfo(o.first, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    }
    if (status != CL_SUCCESS) {
        return status;
    }
    if (name != CL_PROFILING_COMMAND_START && name != CL_PROFILING_COMMAND_END && name != CL_PROFILING_COMMAND_COMPLETE) {
        return driver->clGetEventProfilingInfo(o.first, name, room, into, size);
    }
    cl_ulong time = start + (end > start ? end - start : 0) * (o.place + (name != CL_PROFILING_COMMAND_START)) / o.count;
    return driver_answer(&time, sizeof time, room, into, size);
}

static cl_event CL_API_CALL create_user_event(cl_context context, cl_int *status) {
    cl_event handle = below(context)->clCreateUserEvent(context, status);
    if (handle) {
        state_lock();
        table_put(&user_events, handle, duplicate(&(struct user_event){1}, sizeof(struct user_event)));
        pending = user_events.count;
        state_unlock();
        queues_catch_up();
    }
    return handle;
}

// forget_user_event ends the record of one, if there is one. The state is locked.
static void forget_user_event(cl_event handle) {
    free(table_get(&user_events, handle));
    table_remove(&user_events, handle);
    pending = user_events.count;
}

static cl_int CL_API_CALL set_user_event(cl_event handle, cl_int status) {
    if (find(handle)) {
        return CL_INVALID_EVENT;
    }
    if (handle && status < 0) { // the failure spreads to some commands and not to others, which must so stay apart
        queues_stand_aside("the program has made a user event fail");
    }
    if (status <= CL_COMPLETE) { // before the driver is told, since another thread may then release the event
        state_lock();
        forget_user_event(handle);
        state_unlock();
    }
    return below(handle)->clSetUserEventStatus(handle, status);
}

static cl_int CL_API_CALL retain(cl_event handle) {
    state_lock();
    struct stand_in *s = table_get(&stand_ins, handle);
    struct user_event *user = table_get(&user_events, handle);
    if (s) {
        s->references++;
    } else if (user) {
        user->references++;
    }
    state_unlock();
    return s ? CL_SUCCESS : below(handle)->clRetainEvent(handle);
}

static cl_int CL_API_CALL release(cl_event handle) {
    state_lock();
    struct stand_in *s = table_get(&stand_ins, handle);
    if (s && s->references == 0) {
        state_unlock();
        return CL_INVALID_EVENT;
    }
    if (s) {
        s->references--;
        unlock_and_collect(s);
        return CL_SUCCESS;
    }
    struct user_event *user = table_get(&user_events, handle);
    if (user && user->references == 1) {
        forget_user_event(handle);
    } else if (user) {
        user->references--;
    }
    state_unlock();
    return below(handle)->clReleaseEvent(handle);
}

void event_intercept(cl_icd_dispatch *table) {
    table->clWaitForEvents = wait_for;
    table->clGetEventInfo = get_info;
    table->clGetEventProfilingInfo = get_profile;
    table->clSetEventCallback = set_callback;
    table->clCreateUserEvent = create_user_event;
    table->clSetUserEventStatus = set_user_event;
    table->clRetainEvent = retain;
    table->clReleaseEvent = release;
}
