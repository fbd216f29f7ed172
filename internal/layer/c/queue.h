// The program's queues, and when their windows end. All is under the order lock, which the queues_ functions take.
#pragma once

#include "tally.h"
#include "window.h"

struct pool {
    cl_mem handle;
    size_t size;
};

// A replay is a command buffer on its way through a queue, with the order locked throughout.
struct replay {
    size_t next;                // the number of the command that is being enqueued
    const struct bytes *claims; // see mark.h
    bool updatable;
    bool rehearsal; // its windows are to get their plans now, and not to run
};

struct queue {
    cl_command_queue handle;
    cl_context context;
    cl_device_id device;
    bool out_of_order, profiled;
    size_t max_local[3];
    cl_ulong local_bytes, memory_bytes;
    unsigned references;
    bool context_released;
    bool used, ran_a_plan;
    // Two of its context's queues have been used, so that a plan must not store back bytes that its window leaves alone.
    bool accompanied;
    const struct replay *replay;

    struct window window;
    bool grew;             // since the last tick
    unsigned idle_ms;      // since it last did
    size_t passing;        // so many more commands go straight to the driver, unless their window ends
    bool overtaken;        // the program has reason to think commands complete that may not be
    cl_int failure;        // of a held command, until the program is told
    struct bytes pools;    // the scratch memory of plans
    struct bytes debts;
};

// queue_find returns the record of a handle, or NULL.
struct queue *queue_find(cl_command_queue handle);
// queue_use is queue_find for a queue that is given a command.
struct queue *queue_use(cl_command_queue handle);
static inline bool queue_rehearses(const struct queue *q) { return q->replay && q->replay->rehearsal; }
// queue_refusal returns why a queue holds nothing now, or TALLY_NONE.
enum tally queue_refusal(const struct queue *q);
// queue_skips reports whether a command had better not be held, since windows like its own have not gained.
bool queue_skips(struct queue *q, struct code *code);
// queue_send ends a queue's window, for a reason.
void queue_send(struct queue *q, enum tally why);
// queue_send_others does so for all queues but one, which may be NULL.
void queue_send_others(const struct queue *but, enum tally why);
// queue_alone reports whether a queue is in order and its context's only one, so that it orders all that can see its work.
bool queue_alone(const struct queue *q);
// queue_fail keeps the driver's refusal of a held command for the program's next call on the queue.
void queue_fail(struct queue *q, cl_int status, const char *what);
// queue_free_pools reports whether there were any.
bool queue_free_pools(struct queue *q);

void queues_send_all(void);
// queues_drain sends what is held, and gives it a little time to end.
void queues_drain(void);
// queues_catch_up makes true all that the program may believe: the driver has every command, and is done with any that
// the program has reason to think complete.
void queues_catch_up(void);
// queues_make_room gives up all device memory that only the layer keeps.
void queues_make_room(void);
// queues_stand_aside ends all holding, for good.
void queues_stand_aside(const char *why);
// queues_waited notes a wait for events, which would have ended any window.
void queues_waited(void);
bool queues_exist(void);
bool queues_aside(void);
// queues_tick does what is due after some time, and returns how long it may be until the next tick, or 0 for no limit.
unsigned queues_tick(unsigned elapsed_ms);
// queues_forget drops the queues in the child of a fork, where their commands are not to run a second time.
void queues_forget(void);
