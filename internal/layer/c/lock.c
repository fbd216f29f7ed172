#include "lock.h"

#include "bytes.h"

#include <pthread.h>

struct errand {
    void (*run)(void *);
    void *argument;
};

static pthread_mutex_t state = PTHREAD_MUTEX_INITIALIZER, order = PTHREAD_MUTEX_INITIALIZER;
static struct bytes errands; // of the thread that holds the order lock
static _Thread_local unsigned depth, batches;

void state_lock(void) { pthread_mutex_lock(&state); }

void state_unlock(void) { pthread_mutex_unlock(&state); }

void order_lock(void) {
    if (depth++ == 0) {
        pthread_mutex_lock(&order);
    }
}

void order_unlock(void) {
    if (--depth > 0) {
        return;
    }
    struct bytes mine = errands;
    errands = (struct bytes){0};
    pthread_mutex_unlock(&order);
    for (size_t i = 0; i < COUNT(struct errand, mine); i++) {
        ITEMS(struct errand, mine)[i].run(ITEMS(struct errand, mine)[i].argument);
    }
    bytes_free(&mine);
}

void order_begin_batch(void) {
    order_lock();
    batches++;
}

void order_end_batch(void) {
    batches--;
    order_unlock();
}

bool order_nested(void) { return depth > batches + 1; }

void order_after(void (*run)(void *), void *argument) {
    if (depth == 0) {
        run(argument);
    } else {
        bytes_append(&errands, &(struct errand){run, argument}, sizeof(struct errand));
    }
}

void order_forget(void) {
    if (depth == 0) {
        pthread_mutex_init(&order, NULL);
        errands = (struct bytes){0};
    }
}
