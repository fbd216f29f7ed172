#include "process.h"

#include "compiler.h"
#include "lock.h"
#include "queue.h"
#include "settings.h"
#include "shape.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum { NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

static bool started, dozing, exiting;
static sem_t alarm_bell;

bool process_exiting(void) { return exiting; }

// rest sleeps for some time, or with 0 for good, and returns how much of it passed before the thread was woken.
static unsigned rest(unsigned ms) {
    if (ms == 0) {
        sem_wait(&alarm_bell);
        return 0;
    }
    struct timespec until = {0};
    clock_gettime(CLOCK_REALTIME, &until);
    long ns = until.tv_nsec + (long)ms * NS_PER_MS;
    until = (struct timespec){.tv_sec = until.tv_sec + ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND};
    return sem_timedwait(&alarm_bell, &until) == 0 ? 0 : ms;
}

static void *tick(void *unused) {
    for (unsigned elapsed = 0;;) {
        order_lock();
        bool done = exiting;
        unsigned next = done ? 0 : queues_tick(elapsed);
        dozing = next != IDLE_MS;
        order_unlock();
        if (done) {
            return unused;
        }
        elapsed = rest(next);
    }
}

// stop keeps the thread out of a driver that is being torn down, and leaves nothing held. A static destructor may yet finish or
// release a queue; drivers allow for that after their own teardown, but not for the enqueues that it would cause.
static void stop(void) {
    order_lock();
    exiting = true;
    order_unlock();
    queues_drain();
}

static bool start(void) {
    sigset_t every, before;
    pthread_t thread;
    sigfillset(&every);
    sem_init(&alarm_bell, 0, 0);
    pthread_sigmask(SIG_SETMASK, &every, &before); // signals are for the program's own threads
    // Registered this late, stop runs before the handlers of the driver.
    bool running = atexit(stop) == 0 && pthread_create(&thread, NULL, tick, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return running && pthread_detach(thread) == 0;
}

bool process_wake(void) {
    if (!started) {
        started = start();
    } else if (dozing) {
        dozing = false;
        sem_post(&alarm_bell);
    }
    return started;
}

static void in_child(void) {
    state_unlock();
    order_forget();
    compiler_forget();
    queues_forget();
    shapes_abandon();
    started = dozing = false;
}

// process_watch does not take the order lock for a fork: a driver forks while it compiles, and a window may wait for that.
void process_watch(void) { pthread_atfork(state_lock, state_unlock, in_child); }
